PYTHON ?= python3
BIN := .venv/bin
LABELS ?= ../shared/data/labels/drug-label-sample.json.zip

.PHONY: demo consult serve test lint bench

demo: .venv/base.installed
	@$(BIN)/athena-r1 demo

consult: .venv/embedded.installed
	@$(BIN)/athena-r1 demo --backend embedded $(if $(MODEL),--model "$(MODEL)")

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
	@$(BIN)/python benchmarks/consult.py "$(LABELS)" $(if $(DRUGS),--drugs $(DRUGS)) $(if $(SEED),--seed $(SEED)) $(OPTIONS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/embedded.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[embedded]"
	@touch $@

.venv/web.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[web]"
	@touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,web]"
	@touch $@
