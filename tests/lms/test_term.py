"""Plays whole terms at random against a simple model. Every view of a total must be the model's."""

import random
import re
from dataclasses import dataclass, field, replace

import pytest
from lms_sites import Moodle, Person
from report_samples import Parsed
from term import DAMAGED, work

from grader.report.republish import republish

NAMES = ["Zoë Sample", "Zoë Sample", "Bo O'Test", "样本"]
ANSWERS = ["They overfit.", "They are slow.", "No idea."]
DELAYS = {"": 0, "3 hours 2 mins": 1, "1 day 5 hours": 2, "6 days": 6}
PER_DAY, CAP = 10, 40


@dataclass(frozen=True)
class Work:
    points: int
    answer: str
    cell: int = 1

    @property
    def file(self):
        return work(self.points, self.answer, self.cell)


@dataclass(frozen=True)
class Marking:
    """`typed` is the points, and the worth of the comments that the answer had then."""

    typed: tuple | None = None
    comments: tuple = ()
    since: tuple = ()
    note: str = ""
    answer: str | None = None


@dataclass
class Student:
    id: str
    graded: Work | None = None
    # The upload as it was last downloaded, and the one that a mailed notebook stands in for.
    downloaded: bytes | None = None
    replaced: bytes | None = None
    # An undo takes the last one off.
    markings: list = field(default_factory=lambda: [Marking()])
    # The points, and what the check earned then.
    override: tuple | None = None
    given: float | None = None
    days: int = 0
    extension: int = 0
    waived: bool = False


def within(points):
    return min(max(points, 0), 4)


class Play:
    def __init__(self, term, seed):
        self.term, self.random = term, random.Random(seed)
        self.site = Moodle({number: Person(name) for number, name in enumerate(NAMES, 1)})
        self.students, self.works, self.comments, self.steps = {}, {}, {}, []
        for number in (1, 2, 3):
            self.hand_in(number, self.new_work())
        term.grade(
            self.site.download(), "--roster", self.site.sheet(), "--late-per-day", PER_DAY, "--late-cap", CAP
        )
        self.students = {int(student.rpartition("_")[2][0]): Student(student) for student in term.rows()}
        self.download()
        self.marker = term.marker

    # The model

    def written(self, student):
        marking = student.markings[-1]

        def worth(names):
            return sum(self.comments.get(name, 0) for name in names)

        if marking.typed:
            points, included = marking.typed
            earlier = [name for name in marking.comments if name not in marking.since]
            return within(within(points - included + worth(earlier)) + worth(marking.since))
        pointed = [self.comments[name] for name in marking.comments if self.comments.get(name)]
        return within((4 if pointed[0] < 0 else 0) + sum(pointed)) if pointed else None

    def total(self, student):
        if student.given is not None or student.graded is None:
            return student.given
        days = 0 if student.waived else max(student.days - student.extension, 0)
        tree = student.override[0] if student.override else student.graded.points
        earned = tree + 2 + (self.written(student) or 0)
        return round(max(earned - 9 * min(days * PER_DAY, CAP) / 100, 0), 2)

    def is_stale(self, student):
        return self.written(student) is not None and student.markings[-1].answer != student.graded.answer

    def undecided(self, student):
        if student.graded is None:
            return 0
        overruled = bool(student.override) and student.override[1] != student.graded.points
        return (
            (self.written(student) is None or self.is_stale(student))
            + overruled
            + (student.given is not None)
        )

    def remark(self, student, **changes):
        old, new = student.markings[-1], replace(student.markings[-1], **changes)
        if not (new.typed or new.comments or new.note):
            new = Marking()
        elif new.answer is None:
            new = replace(new, answer=student.graded.answer)
        if self._stored(new) != self._stored(old):
            student.markings.append(new)

    @staticmethod
    def _stored(marking):
        return replace(marking, typed=marking.typed and (marking.typed[0] - marking.typed[1],))

    # What students do

    def new_work(self):
        return Work(self.random.randint(0, 3), self.random.choice(ANSWERS), self.random.randint(1, 3))

    def hand_in(self, number, new):
        self.site.uploads[number] = new.file if new else DAMAGED
        self.works[self.site.uploads[number]] = new
        self.site.people[number].late = self.random.choice(list(DELAYS))

    def resubmit(self, number, student):
        self.hand_in(number, self.random.choice([self.new_work(), self.new_work(), None]))
        self.download()

    def rename(self, number, student):
        self.site.people[number].name = self.random.choice([*NAMES, "Émile Other"])
        self.download()

    def mail(self, number, student):
        student.graded, student.replaced = self.new_work(), student.downloaded
        self.term.mail(student.id, student.graded.file)

    # What staff do

    def download(self, *_):
        said = self.term.grade(self.site.download(), "--roster", self.site.sheet())
        for number, upload in self.site.uploads.items():
            student, new = self.students[number], self.works[upload]
            student.downloaded = upload
            if upload == student.replaced:
                student.days = DELAYS[self.site.people[number].late]
            elif new or not student.graded:
                student.graded, student.replaced = new, None
                student.days = DELAYS[self.site.people[number].late]
        for student in self.students.values():
            shown = re.search(rf"(?m)^ *{re.escape(student.id)} +(?:([\d.]+) / (\d+)|[a-z]+)", said)
            assert (shown[1] and float(shown[1])) == self.total(student)
            assert shown[2] in (None, "5" if student.graded and self.written(student) is None else "9")

    def export(self, *_):
        self.download()
        unfinished = any(map(self.undecided, self.students.values()))
        self.term.export(self.site, status=int(unfinished))
        for person in self.site.people.values():
            person.grade, person.reports = None, []
        self.term.export(self.site, "--partial")
        for number, student in self.students.items():
            person, total = self.site.people[number], self.total(student)
            assert person.grade == (None if total is None else round(10 * total, 2))
            assert total is None or person.reports == [self.term.store.report(student.id).read_text()]

    def page(self, student):
        return self.marker.open(f"/questions/why/{self.marker.session.alias(student.id)}")

    def send(self, tab, do, having=(), **typed):
        """Sends a form twice, as a double click or a retry may."""
        assert tab.copy().send(do, having, **typed).status == 200
        tab.send(do, having, **typed)

    def type_points(self, number, student):
        points, marking = self.random.randint(0, 8) / 2, student.markings[-1]
        self.send(self.page(student), "points", points=str(points))
        included = sum(self.comments.get(name, 0) for name in marking.comments)
        self.remark(student, typed=(points, included), since=(), answer=student.graded.answer)

    def comment(self, number, student):
        marking = student.markings[-1]
        if not self.comments or self.random.random() < 0.2:
            worth = self.random.choice([-2, -1, 0, 1])
            self.send(self.page(student), "create", text="Hm.", points=str(worth))
            [name] = self.marker.session.comments().keys() - self.comments.keys()
            self.comments[name] = worth
        elif (name := self.random.choice(list(self.comments))) in marking.comments:
            self.send(self.page(student), "take_back", [("comment", name)])
            without = {
                part: tuple(n for n in getattr(marking, part) if n != name) for part in ("comments", "since")
            }
            return self.remark(student, **without)
        else:
            self.send(self.page(student), "give", [("comment", name)])
        answer = (
            marking.answer if self.is_stale(student) and not self.comments[name] else student.graded.answer
        )
        since = (*marking.since, name) if marking.typed else ()
        return self.remark(student, comments=(*marking.comments, name), since=since, answer=answer)

    def edit_comment(self, number, student):
        if not self.comments:
            return
        name, worth = self.random.choice(list(self.comments)), self.random.choice([-3, -1, 0, 2, None])
        if worth is None:
            self.send(self.page(student), "delete", [("item", name)])
            del self.comments[name]
        else:
            self.send(self.page(student), "rewrite", [("item", name)], text="Hm!", points=str(worth))
            self.comments[name] = worth

    def note(self, number, student):
        note = self.random.choice(["See me.", "Good.", ""])
        self.send(self.page(student), "note", note=note)
        self.remark(student, note=note)

    def clear(self, number, student):
        self.send(self.page(student), "clear")
        self.remark(student, typed=None, comments=(), since=(), answer=student.graded.answer)

    def undo(self, number, student):
        tab = self.page(student)
        assert ('value="undo"' in tab.html) == (len(student.markings) > 1)
        if len(student.markings) > 1:
            self.send(tab, "undo")
            student.markings.pop()

    def override(self, number, student):
        points = self.random.randint(0, 3)
        self.send(self.marker.student(student.id), "override", points=str(points), reason="So.")
        student.override = points, student.graded.points

    def excuse(self, number, student):
        tab = self.marker.student(student.id)
        if self.random.random() < 0.5:
            student.extension = self.random.randint(0, 3)
            self.send(tab, "extend", days=str(student.extension))
        else:
            student.waived = not student.waived
            self.send(tab, "lateness", [("late", "no" if student.waived else "")])

    def by_hand(self, number, student):
        tab = self.marker.student(student.id)
        if student.given is not None:
            self.send(tab, "withdraw_total")
            student.given = None
        elif student.graded is None:
            student.given = self.random.randint(0, 9)
            self.send(tab, "give_total", points=str(student.given), reason="Shown in class.")

    def step(self):
        number, student = self.random.choice(list(self.students.items()))
        actions = [self.resubmit, self.rename, self.mail, self.export, self.excuse, self.by_hand]
        if student.graded:
            actions += [self.type_points, self.comment, self.undo] * 3
            actions += [self.edit_comment, self.note, self.clear, self.override]
        action = self.random.choice(actions)
        self.steps.append(f"{action.__name__} {student.id}")
        action(number, student)

    def check(self):
        republish(self.term.store)
        rows = self.term.rows()
        assert sorted(rows) == sorted(student.id for student in self.students.values())
        for student in self.students.values():
            screen = self.marker.student(student.id).html
            report = self.term.store.report(student.id).read_text()
            shown = [found and float(found[1]) for found in (_TOTAL.search(screen), _TOTAL.search(report))]
            points = rows[student.id]["points"]
            assert [*shown, float(points) if points else None] == [self.total(student)] * 3, self.steps
            assert int(rows[student.id]["pending_answers"] or 0) == self.undecided(student), self.steps
            if student.graded and (note := student.markings[-1].note):
                assert note in Parsed(report).text, self.steps


_TOTAL = re.compile(r'<p class="total"[^>]*><b>([\d.]+)</b>')


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 30))]
)
def test_every_view_agrees_with_the_model_all_term(term, seed):
    play = Play(term, seed)
    for _ in range(60):
        play.step()
        play.check()
    play.export()
