PYTHON ?= python3
BIN := .venv/bin
PYTEST := -q -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# Modules are compiled when first used, which is quicker than compiling them all on installing.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-oldest lint bench

demo: .venv/.base
	$(BIN)/eesim run quickstart --out output/demo --rerun all
	$(BIN)/eesim report output/demo

test: .venv/.test
	$(BIN)/pytest $(PYTEST)

# Old libraries warn that they use what their own newest dependencies deprecate.
test-oldest:
	uv venv --clear --seed --python 3.11 output/oldest
	uv pip install --python output/oldest --resolution lowest-direct --editable '.[test]'
	PYTEST_ADDOPTS='-W ignore::DeprecationWarning' output/oldest/bin/pytest $(PYTEST)

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/mkdocs build --strict

bench: .venv/.base
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The version is in __init__.py.
.venv/.base .venv/.test .venv/.lint: .venv/.%: pyproject.toml eesim/__init__.py | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
