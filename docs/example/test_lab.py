"""Runs `grade verify` on this folder's lab, under pytest."""

from grader.testing import test_lab  # noqa: F401
