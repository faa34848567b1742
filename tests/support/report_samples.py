"""Small records for the report tests. Keyword arguments replace fields."""

import base64
import struct
import zlib
from html.parser import HTMLParser

from msgspec.structs import replace

from grader.records.lab_summary import LabSummary, QuestionSummary, TaskSummary
from grader.records.notebook import Cell, Incident, Output
from grader.records.results import Check, Flag, Grid, GridRow, Hold, Question, StudentResult, TaskResult
from grader.report.class_page import class_page
from grader.report.student_page import student_page


def png(width=4, height=3):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(bytes((width + 1) * height)))
    return base64.b64encode(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND")).decode()


def check(**fields):
    passed = Check(id="search", title="Searches", status="passed", points=3, max_points=3, message="Good.")
    return replace(passed, **fields)


def held(cause="Fails only here", least=0, most=3, code="", **fields):
    waiting = check(status="needs_review", points=0, message="Cell 1 fails here.", cell=1)
    return replace(waiting, hold=Hold(cause, least, most, code), **fields)


def task(*checks, number=1, **fields):
    checks = checks or (check(),)
    return TaskResult(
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
    graded = StudentResult(
        student="s01",
        status="graded",
        points=sum(each.points for each in tasks),
        max_points=sum(each.max_points for each in tasks) + 4,
        tasks=tasks,
        questions=(question(),),
    )
    return replace(graded, **fields)


def ungraded(**fields):
    return replace(
        StudentResult(student="s02", status="unreadable", max_points=7, reason="Not JSON."), **fields
    )


def lab_summary(figures=(), **fields):
    lab = LabSummary(
        name="lab",
        title="Neural networks",
        tasks=(TaskSummary(id="todo1", label="TODO 1", title="Choose", points=3, figures=figures),),
        questions=(QuestionSummary(id="q1", label="Question 1", points=4, prompt="Why?", guide="THE GUIDE"),),
        data_credit="Drawn by a script.",
    )
    return replace(lab, **fields)


def result_full_of(text):
    """A result with `text` wherever a student can have a say."""
    grid = Grid(text, (GridRow(text, 0.5, None),))
    texts = dict.fromkeys(("message", "advice", "found", "expected"), text)
    failed = check(status="failed", points=0, cell=2, notes=(text,), grid=grid, **texts)
    return result(
        task(failed, held(text, id="held", **texts), figures=((2, 0),)),
        student=text,
        file=text,
        questions=(question(answer=text),),
        flags=(Flag(text, text),),
    )


def page_full_of(text):
    kinds = ("png", "stdout", "stderr", "text", "html", "markdown", "error")
    outputs = tuple(Output(kind, text) for kind in kinds)
    cells = [Cell(1, "markdown", text), Cell(2, "code", text, outputs, Incident("crash", text))]
    return student_page(result_full_of(text), cells, lab_summary())


def class_full_of(text):
    return class_page([result_full_of(text), ungraded(student=text, reason=text)], lab_summary())


def ungraded_full_of(text):
    return student_page(ungraded(student=text, file=text, reason=text), (), lab_summary())


def markup(address):
    """Ways to run a script, load from `address`, or restyle the page."""
    run = "window.ran=1"
    return [
        f"<script>{run}</script>",
        f'<script src="{address}/script"></script>',
        f'<img src="{address}/img" onerror="{run}">',
        f'<svg onload="{run}"><image href="{address}/svg"/></svg>',
        f'<iframe src="{address}/frame"></iframe><object data="{address}/object"></object>',
        f'<link rel="stylesheet" href="{address}/css"><link rel="preconnect" href="{address}">',
        f'<style>@import "{address}/import"; body {{ display: none }}</style>',
        f'<p style="background: url({address}/style)" id="answers" class="total" onclick="{run}">words</p>',
        f'<table background="{address}/table"><tr><td onmouseover="{run}">1</td></tr></table>',
        f'<video poster="{address}/poster" src="{address}/video" autoplay></video>',
        f'<form action="{address}/form"><input autofocus onfocus="{run}"></form>',
        f'<a href="javascript:{run}">a</a> <a href="{address}/link">b</a>',
        f"[a](javascript:{run}) [b]({address}/link) ![c]({address}/image) <{address}/auto>",
        f"$\\href{{{address}/href}}{{x}}$ $\\text{{<img src=x onerror={run}>}}$ $\\style{{color:red}}{{x}}$",
        f'<math><mtext><table><mglyph><style><img src="{address}/mutated" onerror="{run}">',
        f'<scr<script></script>ipt>{run}</scr<!-- -->ipt><img src="{address}/split" alt=">">',
        f'`<b onclick="{run}">` "><img src=x onerror={run}> \' onfocus=\'{run}',
        f"</title></pre></code></div></article></section></details></main><script>{run}</script>",
        f'<base href="{address}/"><meta http-equiv="refresh" content="0; url={address}/refresh">',
        "{{ 7 * 7 }} {% raw %} <plaintext> <!--",
    ]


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
        if self.cdata_elem not in ("style", "script"):
            self._texts.append(data)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)
