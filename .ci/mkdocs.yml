# mkdocs build --strict -f .ci/mkdocs.yml
site_name: riata
site_description: Robust sparse regression and variable selection
docs_dir: ../docs
site_dir: ../site
exclude_docs: "*.py\n__pycache__/"

theme:
  name: material
  font: false
  features: [content.code.copy]

nav:
  - index.md
  - getting-started.md
  - choosing-a-method.md
  - methods.md
  - tables.md
  - scikit-learn.md
  - coming-from-r.md
  - comparing-methods.md
  - multach-2021.md
  - fdr-control.md
  - writing-a-plugin.md
  - parity.md
  - performance.md
  - limits.md
  - architecture.md
  - api.md

validation:
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../src, ../plugins]
          options:
            heading_level: 3
            members_order: source
            show_root_heading: true
            show_source: false
