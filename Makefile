PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

# With it, every run would compile memd and the tests again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install setup run test test-panel test-hosts test-install test-crashes fuzz demo bench load lint docs lock

install:
	sh install.sh

setup: $(READY)

run: $(READY)
	$(BIN)/memd serve

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal

test-panel: $(READY)
	$(BIN)/pytest -n 2 tests/panel/browser

test-hosts: $(READY)
	PYTHON=$(PYTHON) tests/hosts/install.sh
	tests/hosts/offline.sh $(BIN)/pytest -n 2 --dist worksteal -m "not alone" tests/hosts
	tests/hosts/offline.sh $(BIN)/pytest -m alone tests/hosts

# Takes the oldest and the newest Python on PATH, or of MEMD_TEST_PYTHONS (paths with : between them).
test-install: $(READY) | $(BIN)/uv
	$(BIN)/pytest -n 2 --dist loadgroup tests/install

test-crashes: $(READY)
	$(BIN)/pytest -n 2 tests/faults/test_crashes.py --kills 204

fuzz: $(READY)
	$(BIN)/pytest -n 2 tests/fuzz --hypothesis-profile long
	$(BIN)/python -m tests.bench.hostile

demo: $(READY)
	@PYTHON=$(PYTHON) tests/hosts/install.sh
	@tests/hosts/offline.sh $(BIN)/python -m tests.hosts.demo

# DATA names a folder of retrieval sets: see docs/figures.md.
bench: $(READY)
	$(BIN)/python -m tests.bench $(if $(DATA),--data $(DATA)) $(BENCH_FLAGS)

load: $(READY)
	$(BIN)/python -m tests.bench.load

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/python -m memd.api.reference > $(VENV)/page.md && mv $(VENV)/page.md docs/api.md
	$(BIN)/python -m memd.store.settings_reference > $(VENV)/page.md && mv $(VENV)/page.md docs/settings.md
	$(BIN)/python -c 'from memd.api.tools import tool_list; print(tool_list().model_dump_json(indent=2))' > $(VENV)/page.md && mv $(VENV)/page.md clients/tools.json
	$(BIN)/python -c 'import json; from memd.hosts.table import outlines; print(json.dumps(outlines(), indent=2))' > $(VENV)/page.md && mv $(VENV)/page.md clients/hosts.json

# Keeps the versions that are locked. `make lock LOCK_FLAGS=--upgrade` takes the newest.
lock: | $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --quiet --universal --all-extras --python-version 3.11 \
		--custom-compile-command "make lock" --output-file requirements.lock $(LOCK_FLAGS)

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("memd needs Python 3.11 or later: set PYTHON.")'
	$(PYTHON) -m venv $(VENV)

$(READY): requirements.lock pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
