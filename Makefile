PYTHON ?= python3
BIN := .venv/bin
UV = $(shell command -v uv || echo $(BIN)/uv)

.PHONY: run test test-end-to-end test-install bench rehearsal screenshots lint install constraints classifier

run: install
	$(BIN)/kebivo serve $(ARGS)

# One worker more than cores, as the tests with servers also wait. Each takes whole files, so that a file's server starts once.
WORKERS ?= $(shell expr $$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN) + 1)
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest -n $(WORKERS) --maxprocesses 12 --dist loadfile --no-loadscope-reorder
SLOW := tests/end_to_end tests/releases/test_stored_data.py tests/releases/test_queued_work.py

test: .venv/.dev
	$(PYTEST) $(addprefix --ignore=,$(SLOW)) $(ARGS)

test-end-to-end: .venv/.dev
	$(PYTEST) $(SLOW) $(ARGS)

test-install: .venv/.dev
	$(BIN)/pytest tests/install/test_install.py

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

rehearsal: .venv/.dev
	$(BIN)/python -m tests.rehearsal $(ARGS)

screenshots: .venv/.dev
	$(BIN)/python -m tests.screenshots

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/django-admin makemigrations --check --dry-run --settings tests.settings --pythonpath .

install: .venv/.installed

constraints: | $(BIN)/python
	$(UV) pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o constraints.txt

# In an environment of its own, since nothing else needs PyTorch.
classifier: TRAINING ?= .venv/training
classifier:
	$(PYTHON) -m venv $(TRAINING)
	$(TRAINING)/bin/pip install --quiet -r tests/training/requirements.txt
	$(TRAINING)/bin/python -m tests.training $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv
	command -v uv >/dev/null || $(BIN)/python -m pip install --quiet uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@
