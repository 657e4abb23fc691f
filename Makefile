PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
GAZEBO ?= $(CURDIR)/.gazebo
# For pytest: make test ARGS="-k codec"
ARGS ?=

.PHONY: install install-gazebo demo test test-gazebo lint

install: $(VENV)/.installed

$(VENV)/.installed: setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -e ".[ros,test]"
	touch $@

$(VENV)/.linters: $(VENV)/.installed
	$(BIN)/python -m pip install -e ".[lint]"
	touch $@

demo: install
	$(BIN)/active-localization sim --fast --flat --set source_place=other_room --seed 2 \
		--duration 70 --out demo --overwrite

test: install
	$(BIN)/python -m pytest -n logical --maxprocesses 4 --dist worksteal $(ARGS)

lint: $(VENV)/.linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-gazebo: $(GAZEBO)/.installed

# Gazebo's Python transport is built for conda's Python, so this test has an environment of its own.
$(GAZEBO)/.installed: setup.py
	micromamba create -y -q -p $(GAZEBO) -c conda-forge python=3.11 pip gz-sim9 gz-transport14-python
	$(GAZEBO)/bin/python -m pip install -q -e ".[ros]" hypothesis pytest
	touch $@

test-gazebo: install-gazebo
	micromamba run -p $(GAZEBO) python -m pytest test/gazebo
