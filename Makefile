PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready .venv/kernels

TYPESCRIPT := clients/typescript
NODE_READY := $(TYPESCRIPT)/node_modules/.package-lock.json
NODE_BIN := $(TYPESCRIPT)/node_modules/.bin
# Without npm or Mono, the tests of that client are skipped, and say so.
CLIENTS := $(if $(shell command -v npm),dist/laurels.tgz) $(if $(shell command -v mcs),dist/Laurels.dll)

.PHONY: demo test real soak lint lint-clients client-types bench cluster lock

demo: $(READY)
	$(BIN)/laurels serve --demo

# Waiting for the disk is much of a small test's time, so use memory where there is room. `make real` does not.
IN_MEMORY = $(shell findmnt -bno AVAIL,OPTIONS /dev/shm 2>/dev/null | awk '$$1 > 4e9 && !/noexec/ {print "TMPDIR=/dev/shm"; exit}')
test: $(READY) $(CLIENTS)
	$(BIN)/python -m compileall -q src  # Or, under PYTHONDONTWRITEBYTECODE, every process that a test starts would.
	$(IN_MEMORY) $(BIN)/pytest -n 2 -o tmp_path_retention_policy=failed

# The promises and how-tos at real sizes, through an installed wheel. See docs/explanation/testing.md.
real: $(READY) $(CLIENTS)
	$(BIN)/pytest tests/real -n 2 --dist worksteal --timeout 1800 -o tmp_path_retention_policy=failed $(ARGS)

# The simulation with faults, for some hours. SEEDS is one seed, or FIRST:STOP. KIND chooses one simulation.
SEEDS ?= 0:100000
soak: $(READY)
	$(BIN)/python -m tests.model.soak $(SEEDS) $(if $(KIND),--kind $(KIND))

lint: $(READY) lint-clients
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Building each client checks its types. Needs npm, and Debian's mono-devel and gendarme.
lint-clients: .venv/ready dist/laurels.tgz dist/Laurels.dll
	$(BIN)/python -m scripts.client_types --check
	cd $(TYPESCRIPT) && node_modules/.bin/biome check --error-on-warnings
	$(BIN)/python -c 'import json, laurels.server.openapi as api; print(json.dumps(api.document()))' >dist/openapi.json
	$(NODE_BIN)/openapi-typescript dist/openapi.json --output dist/openapi.d.ts
	$(NODE_BIN)/tsc --project $(TYPESCRIPT)/test
	$(MCS) -sdk:4.6.1 -warn:4 -warnaserror -out:dist/Laurels.net461.dll
	gendarme --config clients/gendarme.xml --severity medium+ --confidence normal+ --quiet dist/Laurels.net461.dll

# Run after changing anything in src/laurels/api.
client-types: .venv/ready
	$(BIN)/python -m scripts.client_types

dist/laurels.tgz: $(NODE_READY) $(wildcard $(TYPESCRIPT)/*.json $(TYPESCRIPT)/*.md) $(shell find $(TYPESCRIPT)/src)
	mkdir -p dist
	rm -rf $(TYPESCRIPT)/dist
	cd $(TYPESCRIPT) && npm pack --loglevel error --pack-destination ../../dist
	mv dist/laurels-*.tgz $@

$(NODE_READY): $(TYPESCRIPT)/package-lock.json
	npm ci --loglevel error --prefix $(TYPESCRIPT)

MCS := mcs -langversion:7 -target:library -r:System.Net.Http -recurse:'clients/csharp/Runtime/*.cs'
dist/Laurels.dll: $(shell find clients/csharp/Runtime)
	mkdir -p dist
	$(MCS) -optimize -out:$@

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
