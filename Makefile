PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint format test-slow test-oldest test-clients test-install test-model soak bench screenshots reference

demo: .venv-demo/.installed
	.venv-demo/bin/xreview demo

test: $(INSTALLED)
	$(BIN)/pytest -q -n logical --dist worksteal

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

test-slow: $(INSTALLED)
	$(BIN)/pytest -q -n logical --dist worksteal -m slow

# Each dependency at the lower bound that pyproject.toml gives it.
test-oldest: .venv-oldest/.installed
	.venv-oldest/bin/pytest -q -n logical --dist worksteal -m 'not clients and not model and not install'

# The real reviewer CLIs, at the versions in tests/rig/clients/package.json, against a scripted model.
test-clients: $(INSTALLED) .clients/.installed
	$(BIN)/pytest -q -n logical -m clients

test-install: $(INSTALLED)
	$(BIN)/pytest -q -m install

test-model: .venv-model/.installed
	.venv-model/bin/pytest -q -m model tests/insights

soak: $(INSTALLED)
	$(BIN)/python -m tests.soak

bench: $(INSTALLED) .clients/.installed
	$(BIN)/python -m benchmarks

screenshots: $(INSTALLED)
	$(BIN)/python -m tests.screenshots

reference: $(INSTALLED)
	$(BIN)/python -m tests.reference

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e ".[dev]"
	touch $@

.venv-demo/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -q -e .
	touch $@

.venv-oldest/.installed: pyproject.toml
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/pip install -q uv
	.venv-oldest/bin/uv pip compile -q --python .venv-oldest --resolution lowest-direct --extra mcp \
		pyproject.toml -o .venv-oldest/oldest.txt
	.venv-oldest/bin/pip install -q -c .venv-oldest/oldest.txt -e ".[test]"
	touch $@

.venv-model/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-model
	.venv-model/bin/pip install -q torch==2.13.0
	.venv-model/bin/pip install -q -e ".[dev,allocator]"
	touch $@

.clients/.installed: tests/rig/clients/package.json tests/rig/clients/install.sh
	tests/rig/clients/install.sh .clients
	touch $@
