PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready .venv/kernels

.PHONY: demo test real soak lint bench cluster lock

demo: $(READY)
	$(BIN)/laurels serve --demo

test: $(READY)
	$(BIN)/pytest -n 2

# The promises and how-tos at real sizes, through an installed wheel. See docs/explanation/testing.md.
real: $(READY)
	$(BIN)/pytest tests/real -n 2 --dist worksteal --timeout 1800 -o tmp_path_retention_policy=failed $(ARGS)

# The simulation with faults, for some hours. SEEDS is one seed, or FIRST:STOP.
SEEDS ?= 0:100000
soak: $(READY)
	$(BIN)/python -m tests.model.soak $(SEEDS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(READY)
	$(BIN)/python -m benchmarks $(ARGS)

# Needs PostgreSQL, and Valkey or Redis.
cluster: $(READY)
	$(BIN)/python -m scripts.cluster

# Run after changing the dependencies in pyproject.toml. Needs uv.
lock:
	uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--all-extras --group dev --group bench pyproject.toml -o requirements.lock

# Numba notices a change to a kernel's own file, but not to the files of those that it calls.
.venv/kernels: .venv/ready $(shell grep -rl --include='*.py' numba src) $(shell grep -rl --include='*.py' rules.kernels src)
	find src -name '*.nb[ic]' -delete
	touch $@

.venv/ready: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@
