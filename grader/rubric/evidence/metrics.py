"""A regression's metrics: what labels call them, and what they come to."""

import math
import re
from typing import Literal

import numpy as np

from grader.records.codec import Array

Metric = Literal["MSE", "RMSE", "MAE", "R²"]

# In this order, as the words for RMSE hold those for MSE.
_WORDS: dict[Metric, re.Pattern[str]] = {
    "RMSE": re.compile(r"(root|sqrt)\W*_?(of\W+(the\W+)?)?(mse|mean.?squared?)|(?<![a-z])rms[ed]?(?![a-z])"),
    "MSE": re.compile(r"mean.?squared?|(?<![a-z])mse(?![a-z])"),
    "MAE": re.compile(r"mean.?abs(?!\w*.percent)|(?<![a-z])mae(?![a-z])"),
    "R²": re.compile(r"(?<![a-z])r(\W{0,2}2(?![\d.])|²|.?sq)|determination"),
}


def named(label: str) -> list[Metric]:
    found, label = [], label.lower()
    for name, pattern in _WORDS.items():
        label, count = pattern.subn(" ", label)
        found += [name] * bool(count)
    return found


def value(metric: Metric, truth: Array, answers: Array) -> float:
    return of_errors(metric, np.asarray(truth, float) - answers, float(np.var(truth)))


def of_errors(metric: Metric, errors: Array, variance: float) -> float:
    if metric == "MAE":
        return float(np.mean(np.abs(errors)))
    squared = float(np.mean(errors**2))
    if metric == "R²":
        return 1 - squared / variance if variance else math.nan
    return math.sqrt(squared) if metric == "RMSE" else squared
