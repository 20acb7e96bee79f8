PYTHON ?= python3
VENV := .venv
READY := $(VENV)/.installed

.PHONY: run test lint check benchmarks

run: $(READY)  ## train both agents on the default line; ARGS="..." passes settings on
	$(VENV)/bin/python -m assembly_sim.train $(ARGS)

test: $(READY)
	$(VENV)/bin/python -m pytest -n 2 --maxschedchunk 1

lint: $(READY)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

check: $(READY)  ## trains on four small lines, beside the best figures so far
	$(VENV)/bin/python benchmarks/check.py

benchmarks: $(READY)  ## rewrites every figure and picture; ARGS=--resume goes on after a stop
	$(VENV)/bin/pip install -c constraints.txt -e '.[benchmarks]'
	$(VENV)/bin/python benchmarks/everything.py $(ARGS)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install -c constraints.txt -e '.[dev]'
	touch $@
