"""Turns a check's findings into points, charging each mistake once."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field

from grader.records.results import Check, CheckStatus, Flag
from grader.rubric.findings import Finding, Note, Right, Scores, Wrong
from grader.rubric.scheme import Step


@dataclass
class Mark:
    check: Step
    rights: list[Right] = field(default_factory=list)
    wrongs: list[Wrong] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    scores: Scores | None = None
    blocked: bool = False

    @classmethod
    def of(cls, check: Step, findings: list[Finding], task: str, charged: dict[Hashable, str]) -> "Mark":
        """Adds the mistakes that it charges to `charged`."""
        mark = cls(check)
        for finding in findings:
            match finding:
                case Right():
                    mark.rights.append(finding)
                case Wrong(once=key) if key in charged:
                    if all(each.once != key for each in mark.wrongs):
                        mark.notes.append(
                            f"{finding.message} That cost points in {charged[key]}, and not again."
                        )
                case Wrong():
                    mark.wrongs.append(finding)
                    charged |= {} if finding.once is None else {finding.once: task}
                case Note():
                    mark.notes.append(finding.message)
                case Flag():
                    mark.flags.append(finding)
                case Scores():
                    mark.scores = finding
        return mark

    @classmethod
    def missing(cls, check: Step, message: str, first: bool) -> "Mark":
        return cls(check, wrongs=[Wrong(message if first else "")], blocked=not first)

    @property
    def share(self) -> float:
        return max(0, 1 - sum(each.cost for each in self.wrongs))

    @property
    def points(self) -> float:
        return self.share * self.check.points

    def record(self, scale: float) -> Check:
        said: list[Right | Wrong] = [*(self.wrongs or self.rights)]
        status: CheckStatus = "passed" if self.share == 1 else "partial" if self.share else "failed"
        return Check(
            id=self.check.name,
            title=self.check.text,
            status="blocked" if self.blocked else status,
            points=round(scale * self.points, 2),
            max_points=round(scale * self.check.points, 2),
            message=_sentences([each.message for each in said]),
            advice=_joined(" ", [each.advice for each in self.wrongs]),
            found=_joined(", ", [each.found for each in said]),
            expected=_joined(", ", [each.expected for each in said]),
            cell=next((each.cell for each in said if each.cell), None),
            notes=tuple(dict.fromkeys(self.notes)),
            grid=self.scores.make() if self.scores else None,
        )


def _sentences(texts: list[str]) -> str:
    """Names a cell once, and then calls it "it"."""
    first, *rest = list(dict.fromkeys(filter(None, texts))) or [""]
    if cell := re.match(r"Cell \d+ ", first):
        rest = [f"It {text[cell.end() :]}" if text.startswith(cell[0]) else text for text in rest]
    return " ".join([first, *rest])


def _joined(separator: str, texts: list[str]) -> str:
    return separator.join(dict.fromkeys(filter(None, texts)))
