"""`requirements` in lab.toml."""

import zipfile
from importlib import metadata

import example_lab
import pytest
import tiny_lab

from grader.cli import release
from grader.errors import UserError
from grader.grading import whole_class
from grader.labs.lab import Lab


def needing(folder, *requirements):
    lab = tiny_lab.write(folder / "lab")
    settings = lab.public / "lab.toml"
    settings.write_text(f"requirements = {list(requirements)}\n{settings.read_text()}")
    tiny_lab.write_data(folder / "data")
    return Lab(lab.root, lab.name)


def test_what_is_missing_or_too_old_stops_the_run_with_the_command_that_installs_it(tmp_path):
    lab = needing(tmp_path, "numpy", "absent", "pytest>=999", 'other; python_version < "3"')
    (tmp_path / "a.ipynb").write_bytes(tiny_lab.notebook(lab, 11))
    with pytest.raises(UserError, match=r"nobody was graded.* -m pip install absent 'pytest>=999'$"):
        whole_class.grade(tmp_path / "a.ipynb", lab, tmp_path / "out", whole_class.Options(sandbox=False))
    assert not list(tmp_path.glob("out/students/*"))


def test_a_malformed_one_is_named(tmp_path):
    with pytest.raises(UserError, match=r"(?s)lab\.toml.*torch 2"):
        _ = needing(tmp_path, "torch 2").settings


def test_the_handout_pins_them_and_what_they_need(tmp_path, monkeypatch):
    example_lab.grade_inline(monkeypatch)
    release.build_handout(needing(tmp_path, "pytest"), tmp_path / "data", tmp_path / "lab.zip")
    pins = zipfile.ZipFile(tmp_path / "lab.zip").read("requirements.txt").decode().split()
    assert {f"{name}=={metadata.version(name)}" for name in ("pytest", "pluggy")} <= set(pins)
