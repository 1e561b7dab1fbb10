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
  - Fitting:
      - getting-started.md
      - choosing-a-method.md
      - responses.md
      - families.md
      - groups.md
      - tables.md
      - files.md
      - scikit-learn.md
  - Trusting:
      - inference.md
      - fdr-control.md
      - comparing-methods.md
  - From R:
      - coming-from-r.md
      - r-reference.md
      - parity.md
  - Examples:
      - examples/applied-analysis.md
      - examples/from-an-r-script.md
      - examples/new-adaptation.md
      - multach-2021.md
  - Extending:
      - writing-a-plugin.md
      - architecture.md
  - Reference:
      - methods.md
      - api.md
      - performance.md
      - benchmarks.md
      - limits.md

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
