PYTHON ?= python3
BIN := .venv/bin
PYTEST := -m pytest -q -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-lowest test-plain-numba lint docs parity benchmark stress

demo: .venv/installed
	$(BIN)/riata demo

test: .venv/installed-test
	$(BIN)/python $(PYTEST)

# What users meet, with every dependency at the lower bound that pyproject.toml states.
USER_TESTS := tests/interface tests/stored tests/compiled tests/study tests/kit tests/r \
	tests/test_docs.py tests/test_every_method.py tests/engine/test_registry.py

test-lowest: .venv-lowest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-lowest/cache .venv-lowest/bin/python $(PYTEST) $(USER_TESTS)

# The engine as it compiles under a numba that is newer than compiled/guard.py knows.
test-plain-numba: .venv/installed-test
	RIATA_NUMBA_INTERNALS=0 $(BIN)/python $(PYTEST) tests/engine tests/compiled

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict --config-file .ci/mkdocs.yml

parity: .venv/installed-test
	PYTHON=$(BIN)/python sh parity/live.sh

# adelie pins NumPy below 2, but runs on it.
benchmark: .venv/installed-peers
	$(BIN)/pip install --quiet --no-deps adelie
	$(BIN)/pip install --quiet ipython
	R_HOME=$${RENV:-$$PWD/.renv}/lib/R RPY2_PYTHON=$${RENV:-$$PWD/.renv}/bin/python \
		$(BIN)/python -m parity.benchmarks $(NAMES) $(if $(DATA),--data '$(DATA)')

stress: .venv/installed-test
	$(BIN)/python -m tests.engine.hostile 10000
	$(BIN)/python -m tests.proximal.hostile 300
	$(BIN)/python -m tests.families.hostile 1000
	$(BIN)/python -m tests.hostile_methods 100
	RIATA_FORCE_COORDINATE=1 $(BIN)/python -m tests.engine.hostile 10000
	RIATA_FORCE_COORDINATE=1 $(BIN)/python -m tests.hostile_methods 100

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "riata needs Python 3.11 or later; set PYTHON")'
	$(PYTHON) -m venv .venv

.venv-lowest/installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-lowest
	grep -oE '"[a-z0-9-]+>=[0-9.]+"' $< | tr -d '"' | sed 's/>=/==/' > .venv-lowest/bounds.txt
	.venv-lowest/bin/pip install --quiet --constraint .venv-lowest/bounds.txt --editable '.[test]'
	touch $@

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
