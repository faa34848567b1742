"""Options that several commands share."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token, validators

from grader.errors import UserError

LabName = Annotated[
    str | None, Parameter(help="A bundled lab's name, a lab's folder, or a notebook with test cells.")
]
Out = Annotated[Path, Parameter(help="Where the reports and grades go.")]
Jobs = Annotated[
    int | None,
    Parameter(
        help="Notebooks to run at once. By default, as many as cores and memory allow.",
        validator=validators.Number(gte=1),
    ),
]
Seconds = Annotated[float | None, Parameter(validator=validators.Number(gt=0, lte=10**6))]
Seed = Annotated[int | None, Parameter(validator=validators.Number(gte=0, lt=2**32))]


def _percent(_: object, tokens: Sequence[Token]) -> float:
    if not (found := re.fullmatch(r"(\d*[.,]?\d+) ?%?", tokens[0].value, re.ASCII)):
        raise ValueError("Give a percentage from 0 to 100, such as 10 or 7.5.")
    return float(found[1].replace(",", "."))


Percent = Annotated[float | None, Parameter(converter=_percent, validator=validators.Number(gte=0, lte=100))]


def with_days(option: str, text: str) -> tuple[str, float]:
    """Splits ID=DAYS."""
    from grader.report.late_penalty import MOST_DAYS

    found = re.fullmatch(r"(.+?) *= *(\d{1,9}(?:[.,]\d+)?)", text.strip(), re.ASCII)
    if found is None or (days := float(found[2].replace(",", "."))) > MOST_DAYS:
        raise UserError(
            f"{option} takes ID=DAYS, such as leeann_42=2, with at most {MOST_DAYS} days. Not {text!r}."
        )
    return found[1], days


def memory_bytes(text: str) -> int:
    size = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([MG])(?:i?B)?", text.strip(), re.IGNORECASE)
    if size is None:
        raise UserError(f"--memory takes a size such as 4G or 1500M, not {text!r}.")
    amount = int(float(size[1]) * 2 ** (30 if size[2] in "Gg" else 20))
    if amount < 256 * 2**20:
        raise UserError(f"--memory {text} is too little to start a notebook. Give at least 256M.")
    return amount
