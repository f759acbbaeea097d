PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := ZERO_HOME=.demo $(BIN)/zero

.PHONY: install demo test lint

install: $(VENV)/.installed

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

demo: install
	$(DEMO) train connect4 --for 45s
	$(DEMO) arena connect4 --pool latest:5
	$(DEMO) ls
	$(DEMO) export -o .demo

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n 2

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
