"""Reads a roster, from whichever system it comes."""

from pathlib import Path

from grader import sheets
from grader.lms import canvas, moodle
from grader.lms.roster import Roster
from grader.records.lab_summary import LabSummary


def read(file: Path, lab: LabSummary) -> Roster:
    expected = "Moodle's grading worksheet or Canvas's gradebook"
    sheet = sheets.read(file, lambda cells: canvas.is_header(cells) or moodle.is_header(cells), expected)
    if canvas.is_header(sheet.header.cells):
        return canvas.Gradebook(file, None, lab, for_grades=False)
    return moodle.Worksheet(file, None)
