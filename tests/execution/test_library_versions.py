"""The versions that pyproject.toml allows work, and any other is refused before a notebook runs."""

import os
import pkgutil
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from engine import notebook_of
from packaging.requirements import Requirement

from grader.cli import main
from grader.errors import UserError
from grader.execution import library_versions
from grader.execution.library_versions import PRIVATE_NAMES

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs/example"


@pytest.fixture
def pretend_installed(tmp_path, monkeypatch):
    """Worker processes inherit the import path, so they see this version too."""

    def pretend(library, version):
        folder = tmp_path / "site" / f"{library.replace('-', '_')}-{version}.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text(f"Name: {library}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(folder.parent)

    return pretend


@pytest.mark.parametrize("library", PRIVATE_NAMES)
def test_each_private_name_exists(library, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    for name in PRIVATE_NAMES[library]:
        pkgutil.resolve_name(name)


@pytest.mark.parametrize("version", ["0.0.1", "99.0"])
@pytest.mark.parametrize("library", PRIVATE_NAMES)
def test_a_version_outside_the_range_is_refused(library, version, pretend_installed):
    pretend_installed(library, version)
    with pytest.raises(UserError, match=f'with {library} {version}, .* pip install "{library}[<>~]'):
        library_versions.require_supported(notebook_of("from tensorflow import keras"))


def test_keras_matters_only_to_a_notebook_that_imports_it(pretend_installed):
    pretend_installed("keras", "99.0")
    library_versions.require_supported(notebook_of("import numpy  # not keras"))
    with pytest.raises(UserError):
        library_versions.require_supported(notebook_of("import numpy, keras"))


@pytest.mark.parametrize("command", ["verify", "grade"])
def test_a_command_refuses_in_one_sentence(command, pretend_installed, tmp_path, monkeypatch, capsys):
    pretend_installed("joblib", "99.0")
    monkeypatch.setenv("GRADER_CACHE_DIR", str(tmp_path / "cache"))
    start = "verify" if command == "verify" else str(EXAMPLE / "solutions/diabetes/solution.ipynb")
    assert main([start, "--lab", str(EXAMPLE), "--out", str(tmp_path / "out"), "--jobs", "1"]) != 0
    error = capsys.readouterr().err
    assert "does not work with joblib 99.0" in error and "Traceback" not in error


def oldest_pins():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = []
    for requirement in map(Requirement, project["dependencies"]):
        (lowest,) = [bound.version for bound in requirement.specifier if bound.operator == ">="]
        pins.append(f"{requirement.name}=={lowest}")
    return pins


@pytest.mark.slow
@pytest.mark.parametrize("end", ["oldest", "newest"])
def test_a_lab_verifies_at_both_ends_of_the_allowed_versions(end, tmp_path):
    def run(*command):
        environment = os.environ | {"GRADER_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    run(sys.executable, "-m", "venv", "venv")
    pins = oldest_pins() if end == "oldest" else []
    run("venv/bin/pip", "install", "--quiet", "--no-compile", "./source", *pins)
    assert "claims hold" in run("venv/bin/grade", "verify", "--lab", "source/docs/example")
