PYTHON ?= python3
VENV ?= .venv
PYTHON_313 ?= python3.13
FLOOR := jax==0.7.2 jaxlib==0.7.2
BIN := $(VENV)/bin
DEMO := ZERO_HOME=.demo $(BIN)/zero

.PHONY: install install-tests install-floor demo demo-colab demo-newest test test-slow test-floor lint reference

install: $(VENV)/.installed

install-tests: $(VENV)/.installed-test

install-floor:
	$(MAKE) .venv-floor/.installed-test VENV=.venv-floor PINS="$(FLOOR)"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable . $(PINS)
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]" $(PINS)
	touch $@

demo: install
	$(DEMO) train connect4 --for 45s
	$(DEMO) arena connect4 --pool latest:5
	$(DEMO) ls
	$(DEMO) export -o .demo

demo-colab:
	$(MAKE) demo PYTHON=$(PYTHON_313) VENV=.venv-colab PINS="$(FLOOR)"

demo-newest:
	rm -f .venv-newest/.installed
	$(MAKE) demo PYTHON=$(PYTHON_313) VENV=.venv-newest PINS="--upgrade jax"

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m "not slow"

test-slow: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m slow

# With the oldest JAX that zero allows: the slow tests, and the quick ones of what leans most on JAX.
test-floor:
	$(MAKE) test-slow VENV=.venv-floor PINS="$(FLOOR)"
	.venv-floor/bin/python -m pytest -q -n 2 --dist worksteal -m "not slow" tests/search

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python docs/reference.py
