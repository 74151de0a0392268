PYTHON ?= python3
DEVICE ?= cpu
WHEELS ?= wheels
# The Python of the machine that gpu-check will run on.
GPU_PYTHON_VERSION ?= 3.12
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo lint test test-gpu gpu-wheels gpu-check bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock --constraint requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/analysis demo --out demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --doctest-modules tests analysis corpora parser reports

test-gpu: install
	$(BIN)/pytest -m gpu tests/parser

gpu-wheels:
	rm -f $(WHEELS)/*.whl
	$(PYTHON) -m pip download --quiet --no-deps --only-binary :all: --dest $(WHEELS) \
		--python-version $(GPU_PYTHON_VERSION) --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
		--constraint requirements.lock --requirement benchmarks/gpu/requirements.txt

# This uses the machine's own Python and torch. DEVICE=cpu rehearses it.
gpu-check: DEVICE = cuda
gpu-check:
	$(PYTHON) -m benchmarks.gpu --device $(DEVICE) --wheels $(WHEELS)

bench: install
	$(BIN)/python -m benchmarks --device $(DEVICE)
