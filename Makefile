PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --no-compile
PYTEST := -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# Modules are compiled when first used, which is quicker than compiling them all on installing.
unexport PYTHONDONTWRITEBYTECODE

# Idle BLAS threads sleep at once. By default they spin, and take a core from another test process.
test test-oldest: export OPENBLAS_THREAD_TIMEOUT = 4

.PHONY: demo test test-home test-oldest lint bench figures

demo: $(VENV)/.base
	$(BIN)/eesim run quickstart --out output/demo --rerun all
	$(BIN)/eesim report output/demo

test: $(VENV)/.test
	$(BIN)/pytest $(PYTEST)

test-home: $(VENV)/.test
	$(BIN)/python tests/home_assistant/real.py output/home-assistant
	EESIM_HOME_ASSISTANT=output/home-assistant $(BIN)/pytest -q tests/home_assistant

# Old libraries warn that they use what their own newest dependencies deprecate.
test-oldest:
	uv venv --clear --seed --python 3.11 output/oldest
	uv pip install --python output/oldest --resolution lowest-direct --editable '.[test]'
	PYTEST_ADDOPTS='-W ignore::DeprecationWarning' output/oldest/bin/pytest $(PYTEST)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --strict

bench: $(VENV)/.base
	$(BIN)/python benchmarks/speed.py

figures: $(VENV)/.test
	$(BIN)/python -m studies $(if $(DATA),--data "$(DATA)")

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

# The version is in __init__.py.
$(VENV)/.base $(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml eesim/__init__.py | $(BIN)/pip
	$(INSTALL) --quiet --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
