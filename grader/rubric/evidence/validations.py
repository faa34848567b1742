"""Cross-validations of one model each, such as `cross_val_score` makes."""

from itertools import groupby

from grader.records.codec import dumps
from grader.rubric.evidence import searches
from grader.rubric.evidence.searches import Search
from grader.rubric.evidence.work import Work


def cross_validations(work: Work, *kinds: str) -> list[Search]:
    """Those made here, of any model or of these scikit-learn classes. Each is a search of one trial."""
    folds = [each for each in work.run.attempt.trace.folds if each.at in work.places and each.search is None]
    groups = groupby(folds, lambda fold: (fold.at, dumps(fold.recipe), fold.scoring))
    found = [Search(work, "", "cross-validation", [searches._trial(work, list(each))]) for _, each in groups]
    return [each for each in found if each.kind in kinds or not kinds]
