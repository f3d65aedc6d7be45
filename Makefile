PYTHON ?= python3
BIN := .venv/bin
LABELS ?= ../shared/data/labels/drug-label-sample.json.zip

.PHONY: demo serve test lint bench

demo: .venv/base.installed
	@$(BIN)/athena-r1 demo

serve: .venv/web.installed
	$(BIN)/athena-r1 serve --labels demo --open

test: .venv/dev.installed
	$(BIN)/pytest -q -n auto

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev.installed
	@$(BIN)/python benchmarks/consult.py "$(LABELS)" $(if $(DRUGS),--drugs $(DRUGS)) $(OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/web.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[web]"
	@touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,web]"
	@touch $@
