PYTHON ?= python3
VENV ?= .venv
PYTHON_313 ?= python3.13
FLOOR := jax==0.7.2 jaxlib==0.7.2
FLOOR_TESTS := tests/search/test_tree.py tests/search/test_gumbel.py tests/trainer/test_alphazero.py \
	tests/trainer/test_multi_host.py tests/learners/test_shared_loop.py::test_it_lowers_for_tpu_and_cuda \
	tests/adapters/test_host.py::test_the_python_example_and_its_jax_twin_agree \
	tests/sharing/test_onnx.py::test_a_trained_agent_answers_in_onnxruntime_as_it_does_here tests/test_stored_formats.py \
	tests/sharing/test_program.py
FIREFOX_TESTS := tests/playing/test_page.py tests/sharing/test_standalone.py::test_it_plays_from_disk_and_its_note_stays_text
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install
DEMO := ZERO_HOME=.demo $(BIN)/zero

.PHONY: install install-tests install-floor demo demo-colab demo-newest test test-slow test-firefox test-floor lint reference

install: $(VENV)/.installed

install-tests: $(VENV)/.installed-test

install-floor:
	$(MAKE) .venv-floor/.installed-test VENV=.venv-floor PINS="$(FLOOR)"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable . $(PINS)
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(INSTALL) --quiet --editable ".[$*]" $(PINS)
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

test-firefox: $(VENV)/.installed-test
	$(BIN)/python -m pytest -q -n 2 --dist worksteal --browser firefox $(FIREFOX_TESTS)

# With the oldest JAX that zero allows, which is the one on Colab: the tests that lean most on JAX.
test-floor: install-floor
	.venv-floor/bin/python -m pytest -q -n 2 --dist worksteal $(FLOOR_TESTS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python docs/reference.py
