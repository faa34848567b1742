"""What the words beside a number say that it is. Words that could mean either of two things mean neither."""

import re
from typing import Literal

Quantity = Literal["error", "accuracy", "score", "loss", "time", "setting"]
Split = Literal["training", "test"]

_QUANTITIES: dict[Quantity, re.Pattern[str]] = {
    "error": re.compile(r"(?<![a-z])err|error|misclassif|mistake|fehler|sbagli"),
    "accuracy": re.compile(r"accura|(?<![a-z])accs?(?![a-z])"),
    "score": re.compile(r"score|punteggi|performance"),
    "loss": re.compile(r"loss"),
}
_TIME = re.compile(r"time|elapsed|took|duration|second|tempo")
_SETTING = re.compile(
    r"(rate|_init|(?<![a-z])(lr|eta|alpha|gamma|tol|c|momentum|std|version))\W*$|(±|\+/?-)\W*$"
)
_SPLITS: dict[Split, re.Pattern[str]] = {
    "training": re.compile(r"train(?!ed|able)|addestr|entrena|(?<![a-z])tr(?![a-z])"),
    "test": re.compile(r"test|held|valid|verific|prueba|generali[sz]|unseen"),
}
# These describe the model or the formula, and not the number.
_ASIDES = re.compile(
    r"\d\W*train\w*|(after|while|when|of|more|done|finished)\W+training(?!\W*(set|data))|1\s*-\s*\w+"
)
_BEST = re.compile(
    r"best|(?<![a-z])(top|max(imum)?)(?![a-z_]|.(iter|epoch))|winn|optim[au]|highest|chosen|selected|miglior|mejor"
)


def quantities(label: str) -> list[Quantity]:
    label = _ASIDES.sub(" ", label.lower()) if re.search(r"1\s*-\s*[a-z]", label.lower()) else label.lower()
    found = [name for name, pattern in _QUANTITIES.items() if pattern.search(label)]
    # An "accuracy score" is an accuracy.
    if "score" in found and {"error", "accuracy"} & {*found}:
        found.remove("score")
    return found or (["time"] if _TIME.search(label) else [])


def is_setting(label: str) -> bool:
    return bool(_SETTING.search(label.lower()))


def splits(label: str) -> list[Split]:
    label = _ASIDES.sub(" ", label.lower())
    return [name for name, pattern in _SPLITS.items() if pattern.search(label)]


def split_of(label: str) -> Split | None:
    return found[0] if len(found := splits(label)) == 1 else None


def says_best(label: str) -> bool:
    return bool(_BEST.search(label.lower()))
