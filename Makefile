# Each target sets up what it needs in .venv. It takes Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint benchmark schema

demo: .venv/installed
	$(BIN)/glasstree fit examples/penguins.csv --target species

test: .venv/installed-dev
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

test-slow: .venv/installed-dev
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 -m slow -rP --show-capture=stdout

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-peers
	$(BIN)/python -m benchmarks

schema: .venv/installed
	$(BIN)/python -m glasstree.export.format > docs/model-file.schema.json

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
