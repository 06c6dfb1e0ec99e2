PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= .venv-lowest

.PHONY: chat test quick lowest lint parser agents install

chat: install
	$(BIN)/mea chat --demo loans $(ARGS)

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

quick: install
	$(BIN)/pytest --numprocesses 2 -m "not slow" $(ARGS)

# The quick tests, on the oldest version of each dependency that pyproject.toml allows.
# The test tools have no lower bounds, so they come second, and may not move the rest.
lowest: install
	$(BIN)/uv venv --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct -r pyproject.toml --extra mcp
	$(BIN)/uv pip freeze --python $(LOWEST) > $(LOWEST)/versions.txt
	$(BIN)/uv pip install --python $(LOWEST) --constraint $(LOWEST)/versions.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest -m "not slow" $(ARGS)

parser: install
	$(BIN)/python -m mea.parser.training $(ARGS)

# The adapter of llm="local", in two rounds. Run again, it goes on where it stopped.
ROUND := $(BIN)/mea train --made-up --items 12 --warm-up 120 --test-items 0
agents: install
	$(ROUND) --backbone HuggingFaceTB/SmolLM2-135M-Instruct --rank 8 --warm-up-questions 6 \
		--steps 16 --questions 3 --learning-rate 2e-4 --out runs/first-round
	$(ROUND) --backbone runs/first-round --seed 1 --warm-up-rate 1e-3 \
		--steps 36 --questions 6 --out runs/agents $(ARGS)
	install -m 644 runs/agents/adapter_* runs/agents/agents.json mea/backbones/adapter

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("MEA needs Python 3.11 to 3.13. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
