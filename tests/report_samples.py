"""Small records for the report tests. Keyword arguments replace fields."""

import base64
import struct
import zlib
from html.parser import HTMLParser

from msgspec.structs import replace

from grader.records.briefing import Briefing, QuestionBrief, TaskBrief
from grader.records.notebook import Cell, Incident, Output
from grader.records.results import Check, Flag, Grid, GridRow, Question, Result, Task
from grader.report.student import student_page


def png(width=4, height=3):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(bytes((width + 1) * height)))
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND")).decode()


def check(**fields):
    passed = Check(id="search", title="Searches", status="passed", points=3, max_points=3, message="Good.")
    return replace(passed, **fields)


def task(*checks, number=1, **fields):
    checks = checks or (check(),)
    return Task(
        id=f"todo{number}",
        label=f"TODO {number}",
        title="Choose an architecture",
        points=sum(each.points for each in checks),
        max_points=sum(each.max_points for each in checks),
        checks=checks,
        **fields,
    )


def question(**fields):
    return replace(Question(id="q1", label="Question 1", answer="It overfits.", max_points=4), **fields)


def result(*tasks, **fields):
    tasks = tasks or (task(),)
    graded = Result(
        student="s01",
        status="graded",
        points=sum(each.points for each in tasks),
        max_points=sum(each.max_points for each in tasks) + 4,
        tasks=tasks,
        questions=(question(),),
    )
    return replace(graded, **fields)


def ungraded(**fields):
    return replace(Result(student="s02", status="unreadable", max_points=7, reason="Not JSON."), **fields)


def briefing(figures=(), **fields):
    lab = Briefing(
        name="lab",
        title="Neural networks",
        tasks=(TaskBrief(id="todo1", label="TODO 1", title="Choose", points=3, figures=figures),),
        questions=(QuestionBrief(id="q1", label="Question 1", points=4, prompt="Why?", guide="THE GUIDE"),),
        data_credit="Drawn by a script.",
    )
    return replace(lab, **fields)


def result_full_of(text):
    """A result with `text` wherever a student can have a say."""
    grid = Grid(text, (GridRow(text, 0.5, None),))
    texts = dict.fromkeys(("message", "advice", "found", "expected"), text)
    failed = check(status="failed", points=0, cell=2, notes=(text,), grid=grid, **texts)
    return result(
        task(failed, figures=((2, 0),)),
        student=text,
        file=text,
        questions=(question(answer=text),),
        flags=(Flag(text, text),),
    )


def page_full_of(text):
    kinds = ("png", "stdout", "stderr", "text", "html", "markdown", "error")
    outputs = tuple(Output(kind, text) for kind in kinds)
    cells = [Cell(1, "markdown", text), Cell(2, "code", text, outputs, Incident("crash", text))]
    return student_page(result_full_of(text), cells, briefing())


class Parsed(HTMLParser):
    """A page's start tags, and the words that a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.tags = []
        self._texts = []
        self.feed(html)
        self.close()
        self.text = " ".join("".join(self._texts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.cdata_elem != "style":
            self._texts.append(data)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)
