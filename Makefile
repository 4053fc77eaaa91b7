PYTHON ?= python3
# make run EXTRAS=all, or EXTRAS=neural,pm4py
EXTRAS ?=
BIN := .venv/bin
LOWEST := .venv/lowest
INPUTS := pyproject.toml constraints.txt event_logs/machine_shop.csv event_logs/textbook.txt

.PHONY: run test test-slow lowest lint generated bench

run: .venv/core$(EXTRAS:%=-%)
	$(BIN)/workbench serve

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "not slow"

test-slow: .venv/dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m slow

# The tests on the oldest version of each dependency that pyproject.toml allows.
lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet uv
	$(LOWEST)/bin/uv pip compile --python $(LOWEST) --resolution lowest-direct --extra all pyproject.toml > $(LOWEST)/versions.txt
	$(LOWEST)/bin/uv pip install --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generated: .venv/dev
	$(BIN)/workbench reference > docs/reference.md
	$(BIN)/python -c 'from workbench.authoring.stub import as_stub; print(as_stub(), end="")' > workbench/__init__.pyi

bench: .venv/dev
	$(BIN)/python benchmarks/everything.py
	$(BIN)/python benchmarks/read_xes.py
	$(BIN)/python benchmarks/discover.py
	$(BIN)/python benchmarks/read_csv.py
	$(BIN)/python benchmarks/diagnose.py
	$(BIN)/python benchmarks/drift.py
	$(BIN)/python benchmarks/conform.py
	$(BIN)/python benchmarks/solve.py
	$(BIN)/python benchmarks/plan.py
	$(BIN)/python benchmarks/limits.py
	$(BIN)/python benchmarks/anomalies.py
	$(BIN)/python benchmarks/learning.py
	$(BIN)/python benchmarks/server.py
	$(BIN)/python benchmarks/cluster.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/core: $(INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/core-%: $(INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@

.venv/dev: $(INPUTS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/core
