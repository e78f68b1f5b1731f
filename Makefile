PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.base
	$(BIN)/eesim run quickstart --out output/demo --rerun all
	$(BIN)/eesim report output/demo

test: .venv/.test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.base
	$(BIN)/python benchmarks/step_speed.py
	$(BIN)/python benchmarks/kg_memory.py

# The version is in __init__.py.
.venv/.base: pyproject.toml eesim/__init__.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@
