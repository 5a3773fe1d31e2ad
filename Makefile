# The targets set up .venv themselves. `make test VENV=DIR` uses an environment as it is instead.
PYTHON = python3
VENV = .venv
BIN = $(VENV)/bin

ifeq ($(VENV),.venv)
INSTALLED = .venv/installed
INSTALLED_DEV = .venv/installed-dev
endif

.PHONY: demo test lint lit pytest docs bench

demo: $(INSTALLED)
	$(BIN)/ge-opt examples/train.mlir --remarks \
	  --variable-prepare --transpose-transdata --resource-pair-add-control \
	  --replace-with-empty-const --subgraph-io-mapping

test: lint lit pytest

lint: $(INSTALLED_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python

lit: $(INSTALLED_DEV)
	$(BIN)/lit -v tests/filecheck

pytest: $(INSTALLED_DEV)
	$(BIN)/pytest -n auto

docs: $(INSTALLED)
	$(BIN)/python docs/generate_ops.py > docs/reference/ops.md
	$(BIN)/python docs/generate_passes.py > docs/reference/passes.md

# For example: make bench ARGS="--only four-passes --sizes 1000"
bench: $(INSTALLED)
	$(BIN)/python benchmarks/run.py $(ARGS)

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | .venv/bin/pip
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
