PYTHON ?= python3
BIN := .venv/bin

.PHONY: book pdf lab test engines test-engines test-windows test-colab test-container record-draws lint format lock setup

# Build the site in _build/html.
book: setup
	$(BIN)/bayeslabs build

# Build the site, and print it as _build/bayes-labs.pdf. It needs Chromium, Chrome or Edge.
pdf: setup
	$(BIN)/bayeslabs build --pdf

# Open JupyterLab on your own copy of the labs. While it is open, a spare core compiles their
# models, unless WARM=0.
lab: setup
	$(BIN)/bayeslabs start my-labs
	@if [ "$(WARM)" != 0 ]; then \
		nice $(BIN)/bayeslabs warm >/dev/null 2>&1 & trap "kill $$! 2>/dev/null" EXIT INT TERM; \
	fi; $(BIN)/jupyter lab --allow-root --LabApp.extension_manager=readonly my-labs

# The notebooks go first, because the tests of the site use the outputs that they leave.
test: lint
	$(BIN)/pytest -q -n 2 --dist loadfile --no-loadscope-reorder chapters solutions
	$(BIN)/pytest -q -n 2 --dist loadfile tests

# Install JAGS and CmdStan. Nothing above needs them.
engines: setup
	$(BIN)/python scripts/install_engines.py

test-engines: engines
	$(BIN)/pytest -q -n 2 --dist loadfile --engines tests/engines solutions/engines.md
	$(BIN)/pytest -q --engines tests/checks/test_catalogue.py -k engines

# From a new clone to a graded class, on Windows Python under Wine. See docs/building.md.
test-windows: setup
	$(BIN)/python scripts/install_wine.py
	BAYESLABS_WINE=1 $(BIN)/pytest -v -m journey tests/test_journey.py

# A downloaded notebook, among Colab's own versions of Python and the libraries.
test-colab: setup
	$(BIN)/pytest -v -m colab tests/test_colab.py

# Grading in containers, with Debian's Podman, as root. See docs/building.md.
test-container: setup
	$(BIN)/python scripts/install_podman.py
	BAYESLABS_STAND_IN=1 $(BIN)/pytest -v -m container tests/grading/test_grading_container.py

# Rewrite data/draws, the output of JAGS and Stan that lab 5 shows.
record-draws: engines
	$(BIN)/python scripts/record_draws.py

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/python scripts/lint_notebooks.py
	$(BIN)/mypy
	$(BIN)/bayeslabs exercises --check

format: setup
	$(BIN)/ruff format
	$(BIN)/python scripts/lint_notebooks.py --fix

# Rewrite the lock after a change to pyproject.toml. UPGRADE=--upgrade takes the newest versions.
lock: setup
	$(BIN)/uv pip compile -q --universal --python-version 3.13 --extra dev \
		--no-header --no-annotate $(UPGRADE) pyproject.toml -o requirements.txt

setup:
	@$(PYTHON) scripts/bootstrap.py
