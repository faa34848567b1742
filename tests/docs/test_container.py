"""Keeps the Dockerfile, and the docs' commands for it, in step with the project. It needs no Docker."""

import re
import shlex
import tomllib
from pathlib import Path

from grader.cli import app

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
GUIDE = (ROOT / "docs/safety.md").read_text().replace("\\\n", " ")


def test_the_build_gets_what_the_package_is_made_from_and_nothing_else():
    rules = re.findall(r"^[^#\n].*", (ROOT / ".dockerignore").read_text(), re.M)
    allowed = {rule.removeprefix("!") for rule in rules if rule.startswith("!")}
    folders = PYPROJECT["tool"]["setuptools"]["package-dir"].values()
    assert rules[0] == "*"
    assert allowed == {
        "pyproject.toml",
        "constraints.txt",
        "LICENSE",
        PYPROJECT["project"]["readme"],
        *folders,
    }


def test_the_image_has_the_python_and_the_pins_that_are_tested():
    tested = (ROOT / ".python-version").read_text().strip()
    assert set(re.findall(r"^FROM python:([\d.]+)", DOCKERFILE, re.M)) == {tested}
    assert "--constraint /source/constraints.txt" in DOCKERFILE
    assert re.search(r'ENTRYPOINT \["(\w+)"\]', DOCKERFILE)[1] in PYPROJECT["project"]["scripts"]


def test_the_documented_extras_exist():
    extras = set(re.findall(r"--build-arg EXTRAS=(\w+)", GUIDE))
    assert extras and extras <= PYPROJECT["project"]["optional-dependencies"].keys()


def test_the_documented_commands_parse_and_only_review_has_a_network():
    runs = re.findall(r"^docker run (.*) grader (.*)", GUIDE, re.M)
    assert runs
    for options, arguments in runs:
        assert app.parse_args(shlex.split(arguments), exit_on_error=False)
        assert ("--network host" if arguments.startswith("review") else "--network none") in options
