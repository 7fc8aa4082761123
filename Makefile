# Needs only Python 3.11 or later, git and make: every target installs what it uses.
PYTHON ?= python3
VENV ?= .venv
# Tests mostly wait for a cluster, so more workers than cores pay off.
WORKERS ?= 6

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --generate-hashes \
	--custom-compile-command "make lock" $(ARGS)

.PHONY: help setup demo test test-full lint clients e2e soak bench lock clean

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.* ## /\1|/p' Makefile | awk -F'|' '{ printf "make %-9s %s\n", $$1, $$2 }'

setup: $(INSTALLED) ## Install ciwait and the development tools in .venv

$(INSTALLED): pyproject.toml requirements/dev.txt
	@sh .ci/setup "$(PYTHON)" "$(VENV)"
	@touch $@

demo: setup ## Gate a good, a miswired and a crashing release on a throwaway cluster
	@$(BIN)/python -m tests.support.demo

test: setup ## Run the tests, some against a throwaway cluster (ARGS go to pytest)
	@$(BIN)/python -m tests.support.binaries
	$(PYTEST) -m "not full" $(ARGS)

test-full: setup ## Run the rest: every kind, outage and narrow role on a real API server
	@$(BIN)/python -m tests.support.binaries
	$(PYTEST) -m full $(ARGS)

lint: setup ## Check style, types, layers and workflows
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --extend-exclude '*.md' .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m tests.support.binaries actionlint

clients: setup ## Run the runner action, the GitLab template and the cloud logins, on loopback only
	@$(BIN)/python -m tests.support.loopback_only true
	@$(BIN)/python -m tests.clients.tools
	$(BIN)/python -m tests.support.loopback_only $(BIN)/pytest tests/clients $(ARGS)

e2e: setup ## Run real deploys on the cluster that E2E_KUBECONFIG names
	@test -n "$$E2E_KUBECONFIG" || { echo "Set E2E_KUBECONFIG to the kubeconfig of a disposable cluster that runs pods, such as kind." >&2; exit 2; }
	$(BIN)/pytest tests/e2e $(ARGS)

soak: setup ## Run seeded deploys under random connection faults
	$(BIN)/python -m benchmarks.soak $(ARGS)

bench: setup ## Measure ciwait beside kubectl
	$(BIN)/python -m benchmarks.speed $(ARGS)

lock: setup ## Regenerate requirements/*.txt (ARGS=--upgrade takes new versions)
	$(COMPILE) pyproject.toml --extra cel -o requirements/runtime.txt
	$(COMPILE) pyproject.toml --all-extras -c requirements/runtime.txt -o requirements/image.txt
	$(COMPILE) requirements/build.in -o requirements/build.txt
	$(COMPILE) requirements/uv.in -o requirements/uv.txt
	$(COMPILE) requirements/dev.in -o requirements/dev.txt

clean: ## Remove the virtual environment and the demo's reports
	rm -rf "$(VENV)" reports
