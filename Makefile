PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install -q --python .venv --compile-bytecode -c constraints.txt
# Mirrors can be slow to start a reply.
export UV_HTTP_TIMEOUT ?= 180
# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench reader stubs pins

ASK = @printf '\n> %s\n' "$(2)"; $(BIN)/jev-graph explore "$(2)" --graph sample:$(1) --quiet

demo: .venv/installed
	$(call ASK,makers,Where did the founder of the company that makes the Kestrel Drone study?)
	$(call ASK,shop,Revenue by month in 2025)
	$(call ASK,shop,Who is our best customer?)

test: .venv/ready
	$(BIN)/pytest -q -n 2

lint: .venv/training
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint

# ONLY names some of the benchmarks, such as ONLY="peers hubs". The release that is timed beside us needs snowballstemmer.
bench: .venv/ready
	@test -n "$(DATA)" || { echo "Give DATA=FOLDER, which holds metaqa/: see docs/speed.md" >&2; exit 2; }
	$(INSTALL) -e '.[bench]' snowballstemmer
	$(BIN)/python -m tests.benchmarks "$(DATA)" $(ONLY)

# Trains the reader in WORK. OPTIONS=--ship replaces the shipped weights. Page faults take a third of the time unless memory is kept.
reader: .venv/training
	@test -n "$(DATA)" -a -n "$(WORK)" || { echo "Give DATA=FOLDER and WORK=FOLDER: see training/README.md" >&2; exit 2; }
	GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=1000000000:glibc.malloc.trim_threshold=4000000000 \
		OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 \
		ONEDNN_PRIMITIVE_CACHE_CAPACITY=2000 LRU_CACHE_CAPACITY=2000 $(BIN)/python -m training "$(DATA)" "$(WORK)" $(OPTIONS)

stubs: .venv/ready
	scripts/stubs

# Renews constraints.txt, keeping the pins that still fit. UPGRADE=--upgrade takes the newest.
pins: .venv/ready
	$(BIN)/uv pip compile -q pyproject.toml --all-extras --group agents --universal --python-version 3.11 \
		--no-header --no-annotate $(UPGRADE) -o constraints.txt

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "jev-graph needs Python 3.11 or later: set PYTHON")'
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install -q -c constraints.txt uv; }
	$(INSTALL) -e .
	touch $@

.venv/ready: .venv/installed
	$(INSTALL) -e '.[dev]' --group agents
	touch $@

.venv/training: .venv/ready
	$(INSTALL) --group train
	touch $@
