# Each target sets up what it needs in .venv. It takes Python 3.11 or later.
PYTHON ?= python3
BIN := .venv/bin
PYTEST_OPTIONS := --quiet --numprocesses auto --maxprocesses 4
# Most of what pip would byte-compile is never imported. Python compiles the rest once, at its first import.
export PIP_COMPILE := false
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-programs test-slow test-lowest lint benchmark reference messages

demo: .venv/installed
	$(BIN)/glasstree fit examples/penguins.csv --target species

test: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_OPTIONS) -m 'not slow and not programs'

test-programs: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_OPTIONS) -m 'not slow and programs'

test-slow: .venv/installed-dev
	$(BIN)/pytest $(PYTEST_OPTIONS) -m slow -rP --show-capture=stdout

# With each dependency at the lowest version that pyproject.toml allows. Old ones use what their own have deprecated.
test-lowest:
	$(PYTHON) -m venv .venv/lowest
	sed -nE '/^dependencies/,/^all/p' pyproject.toml | grep -oE '"[^"]+>=[^"]+"' | sed -E 's/"|\[.*\]//g; s/>=/==/' > .venv/lowest/pins
	.venv/lowest/bin/pip install --quiet --constraint .venv/lowest/pins --editable '.[test]'
	NUMBA_CACHE_DIR=$(CURDIR)/.venv/lowest/cache .venv/lowest/bin/pytest $(PYTEST_OPTIONS) -W ignore::DeprecationWarning

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2 check --error-on-warnings
	npx --yes --package typescript@5 tsc

benchmark: .venv/installed-peers
	$(BIN)/python -m benchmarks

# The parts of the manual that are generated from the code.
reference: .venv/installed-dev
	$(BIN)/python docs/make_reference.py
	$(BIN)/python -m glasstree.model_file.format > docs/model-file.schema.json

# Adds new messages to each catalogue, untranslated, and drops those that are gone.
messages: .venv/installed
	cd src/glasstree && ../../$(BIN)/pybabel --quiet extract --mapping ../../pyproject.toml --no-default-keywords \
		--keywords 'tr tr_noop tr_plural:1,2 tr_context:1c,2' --add-location file --project glasstree \
		--output ../../.venv/messages.pot .
	for catalogue in src/glasstree/locales/*.po; do \
		$(BIN)/pybabel --quiet update --input-file .venv/messages.pot --output-file $$catalogue \
			--locale $$(basename $$catalogue .po) --width 120 --no-fuzzy-matching --ignore-obsolete \
			--ignore-pot-creation-date --init-missing || exit; \
	done

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# Installing uses only one core, so the kernels compile meanwhile. Any that fails is left for the tests to find.
.venv/installed-%: .venv/installed
	$(BIN)/glasstree warm-up & $(BIN)/pip install --quiet --editable '.[$*]' && wait
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
