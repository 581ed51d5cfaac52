# `make demo` and `make test` set up all that they need in .venv. Only `make lint` and `make format`
# need Node and npm.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
NODE_BIN = node_modules/.bin
LAYERS = application bot cli domain importers ledger projections web
LAYOUT = build/layout

.PHONY: demo test lint format installed-layout docs

demo: $(VENV)/.ready
	$(BIN)/rollbook demo

# One test needs axe-core, and is skipped where there is no npm to fetch it.
test: $(VENV)/.ready-test $(if $(shell command -v npm),node_modules/.ready)
	$(BIN)/pytest -n auto --dist loadfile $(ONLY)

lint: $(VENV)/.ready-test $(VENV)/.ready-lint node_modules/.ready installed-layout
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	MYPYPATH=$(LAYOUT) $(BIN)/mypy --strict
	PYTHONPATH=$(LAYOUT) $(BIN)/lint-imports
	$(NODE_BIN)/biome ci --error-on-warnings
	$(NODE_BIN)/tsc

format: $(VENV)/.ready-lint node_modules/.ready
	$(BIN)/ruff format .
	$(NODE_BIN)/biome check --write

# Links to the directories as they are installed: type checkers cannot follow an editable install.
installed-layout:
	rm -rf $(LAYOUT)
	mkdir -p $(LAYOUT)/rollbook
	ln -s $(abspath $(wildcard api/*.py api/py.typed) $(LAYERS)) $(LAYOUT)/rollbook

docs: $(VENV)/.ready-test
	$(BIN)/cog -r -I . docs/commands.md
	$(BIN)/python -m rollbook.projections.pages.checker docs/verify.html

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.ready-test: $(VENV)/.ready
	$(BIN)/pip install --quiet --editable '.[test,discord,postgres]'
	touch $@

$(VENV)/.ready-lint: $(VENV)/.ready
	$(BIN)/pip install --quiet --editable '.[lint]'
	touch $@

node_modules/.ready: package.json package-lock.json
	npm ci --ignore-scripts
	touch $@
