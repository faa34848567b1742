"""Finds submissions and reads them, without running anything."""

# Lab authors import it from here, as docs/submissions.md shows.
from grader.intake.outline import sentences

__all__ = ["sentences"]
