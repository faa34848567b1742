"""Turns a check's findings into a verdict: right, wrong, or held for a person."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace

from grader.records.results import Check, CheckStatus, Flag, Hold
from grader.rubric.findings import Finding, Held, Missing, Note, Right, Scores, Wrong
from grader.rubric.scheme import Step


@dataclass(eq=False)
class Verdict:
    check: Step
    # The label of its task, and the points that it is worth in the lab.
    task: str
    points: float
    rights: list[Right] = field(default_factory=list)
    wrongs: list[Wrong] = field(default_factory=list)
    holds: list[Held] = field(default_factory=list)
    # Mistakes that an earlier check has charged for.
    repeats: list[Wrong] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    scores: Scores | None = None
    # The name of the check that says why this one cannot be made.
    blocked_by: str = ""

    def add(self, findings: Iterable[Finding], charged: dict[Hashable, Verdict]) -> None:
        """Notes in `charged` the mistakes that it charges for."""
        for finding in findings:
            match finding:
                case Right():
                    self.rights.append(finding)
                case Wrong(once=key) if key in charged:
                    if charged[key] is not self:
                        self.repeats.append(finding)
                        self.notes.append(
                            f"{finding.message} That cost points in {charged[key].task}, and not again."
                        )
                case Wrong():
                    self.wrongs.append(finding)
                    if finding.once is not None:
                        charged[finding.once] = self
                case Held():
                    self.holds.append(finding)
                case Note():
                    self.notes.append(finding.message)
                case Flag():
                    self.flags.append(finding)
                case Scores():
                    self.scores = finding

    def charge_at_least(self, key: Hashable, points: float) -> None:
        """A mistake costs what it costs where it matters most, or making it earlier too would pay."""
        for position, wrong in enumerate(self.wrongs):
            if wrong.once == key and points > wrong.cost * self.points > 0:
                self.wrongs[position] = replace(wrong, cost=min(points / self.points, 1))

    def doubt(self, reason: Held) -> None:
        """Leaves all that it would take away to a person."""
        seen = [
            Held(
                "" if isinstance(w, Missing) else w.message,
                cell=w.cell,
                found=w.found,
                expected=w.expected,
                cost=w.cost,
            )
            for w in self.wrongs
        ]
        self.holds = [replace(reason, cost=0), *seen, *self.holds]
        self.wrongs, self.blocked_by = [], ""

    @property
    def most(self) -> float:
        """The share that it earns if every doubt is decided for the student."""
        return max(0, 1 - sum(wrong.cost for wrong in self.wrongs))

    @property
    def least(self) -> float:
        return max(0, self.most - sum(held.cost for held in self.holds))

    @property
    def lacks_work(self) -> bool:
        return bool(self.wrongs) and all(isinstance(wrong, Missing) for wrong in self.wrongs)

    @property
    def status(self) -> CheckStatus:
        if self.least < self.most:
            return "needs_review"
        if self.blocked_by:
            return "blocked"
        return "passed" if self.most == 1 else "partial" if self.most else "failed"

    @property
    def earned(self) -> float:
        return 0 if self.status == "needs_review" else self.most * self.points

    def record(self, digits: int) -> Check:
        said: list[Right | Wrong | Held] = [*(self.wrongs or self.rights)]
        hold = None
        if self.status == "needs_review":
            said = [*self.holds, *self.wrongs]
            cause = self.holds[0].cause or f"{self.task}: {self.check.text}"
            hold = Hold(
                cause, round(self.least * self.points, digits), round(self.most * self.points, digits)
            )
        return Check(
            id=self.check.name,
            title=self.check.text,
            status=self.status,
            points=round(self.earned, digits),
            max_points=round(self.points, digits),
            message=_sentences([finding.message for finding in said]),
            advice=_joined(" ", [wrong.advice for wrong in self.wrongs]),
            found=_joined(", ", [finding.found for finding in said]),
            expected=_joined(", ", [finding.expected for finding in said]),
            cell=next((finding.cell for finding in said if finding.cell), None),
            notes=tuple(dict.fromkeys(self.notes)),
            grid=self.scores.make() if self.scores else None,
            hold=hold,
            blocked_by=self.blocked_by,
        )


def _sentences(texts: list[str]) -> str:
    """Names a cell once, and then calls it "it"."""
    first, *rest = list(dict.fromkeys(filter(None, texts))) or [""]
    if cell := re.match(r"Cell \d+ ", first):
        rest = [f"It {text[cell.end() :]}" if text.startswith(cell[0]) else text for text in rest]
    return " ".join([first, *rest])


def _joined(separator: str, texts: list[str]) -> str:
    return separator.join(dict.fromkeys(filter(None, texts)))
