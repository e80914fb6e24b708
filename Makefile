PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint install

demo: .venv/demo
	$(BIN)/stylejax train --workdir=runs/demo $(ARGS)

test: .venv/test
	$(BIN)/pytest -q --numprocesses=auto --maxprocesses=4 --dist=loadfile $(ARGS)

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/demo

# requirements.txt fixes the versions; the extra says which of its packages are needed.
.venv/demo .venv/test: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable ".[demo,$(@F)]"
	touch $@
