# Needs only make and Python 3.15 or later. Each target first sets up the virtual environment.
PYTHON ?= python3
VENV ?= .venv
PIP_FLAGS ?=
BIN := $(VENV)/bin

.PHONY: demo paper extended find lab test lint bench screenshot

demo paper: $(VENV)/.has-base
	$(BIN)/repro reproduce --profile $@

extended: $(VENV)/.has-deep $(VENV)/.has-rivals
	$(BIN)/repro reproduce --profile $@

find: $(VENV)/.has-base
	$(BIN)/repro find

lab: $(VENV)/.has-base
	$(BIN)/jupyter lab notebooks

# Two processes fill two cores, and BLAS threads on top of them make some tests several times as slow.
# The page gives up on a server that is silent for a second, so its tests get the machine to themselves.
test: $(VENV)/.has-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --ignore tests/browser --numprocesses 2 --dist loadfile
	$(BIN)/pytest tests/browser

lint: $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.has-bench $(VENV)/.has-deep $(VENV)/.has-test
	$(BIN)/python -m benchmarks --write

screenshot: $(VENV)/.has-test
	$(BIN)/python docs/screenshot.py

$(VENV)/.has-base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install $(PIP_FLAGS) -e .
	touch $@

$(VENV)/.has-%: $(VENV)/.has-base
	$(BIN)/pip install $(PIP_FLAGS) -e ".[$*]"
	touch $@
