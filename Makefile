# Every target sets up what it needs, from only Python and make.
PYTHON ?= python3
DATA ?= $(or $(TEMPNET_DATA),../shared/data)
export TEMPNET_DATA := $(abspath $(DATA))

BIN := .venv/bin
TEMPNET := $(BIN)/tempnet
INSTALLED := .venv/installed
SOURCES := $(shell find tempnet_cli -name '*.py' -o -name '*.npz')

.PHONY: demo test lint fuzz bench reproduce calibrate train sample-data api-reference dist test-lowest clean
.DELETE_ON_ERROR:

demo: $(INSTALLED)
	mkdir -p results
	$(TEMPNET) backbone sample_data/contacts.csv --control 5 -o results/backbone.csv --plot results/backbone.png
	head -n 4 results/backbone.csv
	$(TEMPNET) compare backbones results/backbone.csv --truth sample_data/planted.csv

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fuzz: $(INSTALLED)
	TEMPNET_FUZZ_ROUNDS=5000 $(BIN)/pytest -n 2 tests/io/test_fuzz.py tests/io/test_random_layouts.py

# An installed package has its bytecode, so the checkout gets it too before it is timed.
bench: $(INSTALLED) .peers/temporal/installed .peers/netbone/installed .peers/paninipy/installed
	$(BIN)/python -m compileall -q tempnet_cli
	$(BIN)/python -m benchmarks $(SUITES)

calibrate: $(INSTALLED)
	$(BIN)/python -m calibration

train: $(INSTALLED)
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/python -m calibration.train

sample-data: $(INSTALLED)
	$(TEMPNET) synth --nodes 60 --steps 1500 --intervals 6 --min-activity 0.03 --preponderance 0.03 \
	  --backbone-fraction 0.02 -o sample_data/contacts.csv --truth sample_data/planted.csv
	$(TEMPNET) backbone sample_data/contacts.csv -o /dev/null --plot docs/backbone.png

api-reference: $(INSTALLED)
	$(BIN)/python docs/generate_api.py

dist: $(INSTALLED)
	$(BIN)/pip install -q build
	$(BIN)/python -m build

# The tests again, with each dependency at the lower bound that pyproject.toml gives it.
test-lowest:
	$(PYTHON) -m venv --clear build/lowest
	sed -n '/^dependencies/,/^cluster/s/[^"]*"\([a-z]*\)[^"]*>=\([0-9.]*\)".*/\1==\2/p' pyproject.toml > build/lowest/bounds.txt
	build/lowest/bin/pip install -q -c build/lowest/bounds.txt -e '.[cluster,test]'
	NUMBA_CACHE_DIR=$(abspath build/lowest/kernels) build/lowest/bin/pytest -n 2 --dist loadfile

clean:
	rm -rf .venv .peers build dist results

$(INSTALLED): pyproject.toml requirements/pinned.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c requirements/pinned.txt -e '.[cluster,test,lint]'
	touch $@

.peers/%/installed: requirements/peers-%.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install -q -r $<
	touch $@

include reproduce/papers.mk
include reproduce/calibrated.mk
include reproduce/structure.mk
