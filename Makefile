PYTHON ?= python3
DEVICE ?= cpu
WHEELS ?= wheels
# The Python of the machine that gpu-check will run on.
GPU_PYTHON_VERSION ?= 3.12
# The address of one of PyTorch's own indexes, for a CPU build or another CUDA.
TORCH_INDEX ?=
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo lint test test-gpu gpu-wheels gpu-check bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock requirements-torch.lock
	$(PYTHON) -m venv .venv
ifdef TORCH_INDEX
	$(BIN)/pip install --no-deps --index-url $(TORCH_INDEX) --constraint requirements.lock torch
else
	@echo "On Linux, torch's default build brings about 3 GB of CUDA. For a CPU build, see docs/install.md."
endif
	$(BIN)/pip install --requirement requirements.lock --constraint requirements.lock --constraint requirements-torch.lock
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
	$(BIN)/python -m benchmarks --device $(DEVICE) $(if $(filter cpu,$(DEVICE)),--out results/benchmarks.json)
