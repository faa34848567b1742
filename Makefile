# The Keras labs need the Python in .python-version, as h5py has no wheel for a newer one.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable
LABS := $(notdir $(patsubst %/,%,$(wildcard solutions/*/)))

.PHONY: demo test test-slow lint other-tools

demo: .venv/installed
	$(BIN)/grade demo

test: lint
	$(BIN)/pytest -n 2

# Status 5 means only that no test is marked slow.
test-slow: .venv/installed-dev other-tools
	$(BIN)/pytest -n 2 -m slow || [ $$? -eq 5 ]

other-tools: .venv/other-tools/installed

# Labs share module names, such as `checks`, so mypy takes one lab at a time.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy grader benchmarks
	$(foreach lab,$(LABS),$(call check_lab,$(wildcard assignment/$(lab)/*.py solutions/$(lab)/*.py)))
	$(BIN)/lint-imports

# The blank line makes each lab a command of its own.
define check_lab
$(if $1,$(BIN)/mypy $1)

endef

$(BIN)/python:
	$(PYTHON) -m venv .venv || { rm -f $@; exit 1; }

# The slow tests compare our scores with these tools'. They are kept apart, so that we grade without them.
.venv/other-tools/installed: constraints.txt | $(BIN)/python
	$(BIN)/python -m venv $(@D)
	$(@D)/bin/python -m pip install --disable-pip-version-check nbgrader==0.9.6 otter-grader==7.0.0 \
		$(shell grep -E '^(ipykernel|matplotlib|numpy|pandas|scikit-learn|scipy)==' constraints.txt)
	touch $@

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[cluster,dev,keras]'
	touch $@ .venv/installed
