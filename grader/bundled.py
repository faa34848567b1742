"""Locates the labs and templates: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_ROOT = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent

ASSIGNMENTS = _ROOT / "assignment"
SOLUTIONS = _ROOT / "solutions"
TEMPLATES = _ROOT / "templates"
