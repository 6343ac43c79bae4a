PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest -q --numprocesses=auto --maxprocesses=4 --dist=worksteal

.PHONY: run test lint bench chaos lock

run: $(VENV)/.has-run
	@exec $(BIN)/python manage.py serve $(ARGS)

test: $(VENV)/.has-test
	$(PYTEST)
	$(PYTEST) --database=postgres -m database

lint: $(VENV)/.has-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/.has-bench
	$(BIN)/python -m tests.benchmarks $(ARGS)

chaos: $(VENV)/.has-test
	$(BIN)/python -m tests.chaos $(ARGS)

lock:
	uv pip compile pyproject.toml --quiet --universal --all-extras --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock $(ARGS)

$(VENV)/.has-test: EXTRAS := [dev]
$(VENV)/.has-bench: EXTRAS := [dev,bench]
$(VENV)/.has-%: requirements.lock pyproject.toml
ifeq ($(wildcard $(VENV)/.self-managed),)
	@echo "Installing the dependencies into $(VENV)"
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@$(BIN)/pip install --quiet --disable-pip-version-check --constraint requirements.lock --editable '.$(EXTRAS)'
endif
	@touch $@
