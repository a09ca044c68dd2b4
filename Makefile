PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode
NPM_INSTALL := npm install --no-package-lock --no-audit --no-fund --loglevel=error

.PHONY: example test lint conformance bench

example: .venv/example.done
	$(BIN)/mcpgen generate generated_example/mcp.yaml
	$(BIN)/python generated_example/demo.py

test: lint tests/node/node_modules
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

conformance: .venv/dev.done tests/conformance/node_modules
	$(BIN)/python -m tests.conformance.client
	$(BIN)/python -m tests.conformance.server

bench: .venv/dev.done
	$(BIN)/python -m benchmarks

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/%.done: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[$*]'
	touch $@

%/node_modules: %/package.json
	@if command -v npm >/dev/null; then cd $* && $(NPM_INSTALL) && touch node_modules; \
	else echo "npm is not installed, so what needs Node will be skipped"; fi
