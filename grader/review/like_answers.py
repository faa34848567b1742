"""Which answers to one question are alike: their order, their groups, and the marks to offer."""

import re
from collections.abc import Hashable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from grader.intake.outline.answers import is_placeholder
from grader.records.codec import Array, digest
from grader.records.results import Question
from grader.report.html.pictures import without_pasted

BLANK, PLACEHOLDER = "blank", "placeholder"
# A number, a Chinese or Japanese character, or a word, of which the start stands for all its forms.
_TOKEN = re.compile(r"(\d)[\d.,]*|([\u3040-\u30ff\u4e00-\u9fff])|([^\W\d_]{1,5})[^\W\d_]*")
_LONGEST = 5_000
# How much of two answers' likeness is their length, the rest being their wording.
_LENGTH = 0.25
# The marked answers that an offer is worked out from. More would slow the page and add little.
_NEIGHBOURS = 100
_RIDGE = 0.3


class Outcome(NamedTuple):
    """What a marker gave an answer."""

    points: float
    comments: frozenset[str]


class LikeAnswers:
    """The answers to one question, each under a name of the caller's choosing."""

    def __init__(self, answers: Mapping[str, Question]) -> None:
        self._index = {name: at for at, name in enumerate(answers)}
        self.groups = {name: _group(name, question) for name, question in answers.items()}
        self._matrix = _similarities([_tokens(question) for question in answers.values()])
        self.order = self._ordered()

    def _ordered(self) -> list[str]:
        """Blanks, placeholders, the most typical answer, and then always the one most like the last."""
        members: dict[Hashable, list[str]] = {BLANK: [], PLACEHOLDER: []}
        for name, group in self.groups.items():
            members.setdefault(group, []).append(name)
        order = [*members.pop(BLANK), *members.pop(PLACEHOLDER)]
        groups = list(members.values())
        firsts = np.array([self._index[group[0]] for group in groups], int)
        left, row = np.ones(len(groups), bool), self._matrix[np.ix_(firsts, firsts)].sum(axis=0)
        while left.any():
            at = int(np.where(left, row, -np.inf).argmax())
            order += groups[at]
            left[at], row = False, self._matrix[firsts[at], firsts]
        return order

    def offers(self, name: str, marked: Mapping[str, Outcome]) -> list[str]:
        """Marked answers whose mark may suit this one, the likeliest first, and one for each distinct mark.

        One neighbour says little, so ridge regression over many predicts the points and each comment.
        """
        group = self.groups[name]
        twins = [other for other in marked if other != name and self.groups[other] == group]
        if twins or group in (BLANK, PLACEHOLDER):
            return _distinct(twins, marked)
        written = [
            other for other in marked if other != name and self.groups[other] not in (BLANK, PLACEHOLDER)
        ]
        if not written:
            return []
        row = self._matrix[self._index[name]]
        near = sorted(written, key=lambda other: -row[self._index[other]])[:_NEIGHBOURS]
        at = [self._index[other] for other in near]
        given = _vectors([marked[other] for other in near])
        weights = np.linalg.solve(self._matrix[np.ix_(at, at)] + _RIDGE * np.eye(len(at)), row[at])
        predicted = given.mean(axis=0) + weights @ (given - given.mean(axis=0))
        ranks = np.argsort(((given - predicted) ** 2).sum(axis=1), kind="stable")
        return _distinct([near[rank] for rank in ranks], marked)


def _group(name: str, question: Question) -> Hashable:
    """The same code may have other outputs for another student, so an answer with code stands alone."""
    text = " ".join((question.answer or "").split())
    if question.cells:
        return ("alone", name)
    if not text or is_placeholder(text):
        return PLACEHOLDER if text else BLANK
    # The same words may quote one student's results, and not another's.
    return digest(text), tuple(quote.meaning for quote in question.quotes)


def _tokens(question: Question) -> list[str]:
    text = without_pasted(question.answer or "")[:_LONGEST].casefold()
    return ["0" if digit else character or stem for digit, character, stem in _TOKEN.findall(text)]


def _similarities(texts: list[list[str]]) -> Array:
    # Imported late, as it takes a second.
    from sklearn.feature_extraction.text import TfidfVectorizer

    if not any(texts):
        return np.ones((len(texts), len(texts)), "f4")
    terms = [[*words, *map(" ".join, pairwise(words))] for words in texts]
    vectors = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32).fit_transform(terms)
    lengths = np.log1p(np.array([len(words) for words in texts], "f4"))
    by_length = np.exp(-(np.subtract.outer(lengths, lengths) ** 2))
    matrix: Array = (1 - _LENGTH) * (vectors @ vectors.T).toarray() + _LENGTH * by_length
    return matrix


def _vectors(marks: list[Outcome]) -> Array:
    """The points in units of their spread, and a 0 or 1 for each comment."""
    comments = sorted(frozenset[str]().union(*(mark.comments for mark in marks)))
    points = np.array([mark.points for mark in marks], float)
    held = [[comment in mark.comments for comment in comments] for mark in marks]
    return np.column_stack([points / (points.std() or 1), np.array(held, float)])


def _distinct(names: list[str], marked: Mapping[str, Outcome]) -> list[str]:
    firsts: dict[Outcome, str] = {}
    for name in names:
        firsts.setdefault(marked[name], name)
    return list(firsts.values())
