"""Judges what a notebook did. These names are the API that a lab's rubric is written in."""

from grader.records.dataset import Rows
from grader.records.results import Flag
from grader.records.trace import Design, File
from grader.rubric import expect
from grader.rubric.evidence.comparisons import cross_validations
from grader.rubric.evidence.functions import Probe
from grader.rubric.evidence.models import Model, Result
from grader.rubric.evidence.networks import Network
from grader.rubric.evidence.plots import Plot
from grader.rubric.evidence.searches import Search, Sweep
from grader.rubric.evidence.work import Work
from grader.rubric.expect.scores import Split
from grader.rubric.findings import Findings, Held, Missing, Note, Right, Wrong
from grader.rubric.scheme import Task

__all__ = [
    "Design",
    "File",
    "Findings",
    "Flag",
    "Held",
    "Missing",
    "Model",
    "Network",
    "Note",
    "Plot",
    "Probe",
    "Result",
    "Right",
    "Rows",
    "Search",
    "Split",
    "Sweep",
    "Task",
    "Work",
    "Wrong",
    "cross_validations",
    "expect",
]
