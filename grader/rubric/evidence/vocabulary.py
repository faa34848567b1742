"""What the words beside a number call it. They only tell readings apart, so unknown words do no harm."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

# In this order, and each takes its words out of the label: a "mean squared error" is no error rate.
_METRICS = {
    "time": r"(score|fit) time|\b(times?|elapsed|took|duration|seconds|secs?|tempo|tiempo|zeit)\b",
    "spread": r"\b(std|stdev|deviation)\b.*|(±|\+/?-)\W*$",
    "RMSE": r"(root|sqrt)\W*(of\W+(the\W+)?)?(mse|mean squared?( error)?)|\brms[ed]?\b",
    "MSE": r"mean squared?( error)?|\bmse\b",
    "MAE": r"mean abs\w*+(?! percent)( error)?|\bmae\b",
    "R²": r"\br(\W{0,2}2(?![\d.])|²|\W?sq\w*)|determination",
    "F1": r"\bf\W?1\b",
    "AUC": r"\bauc\b",
    "recall": r"\brecall\b",
    "precision": r"\bprecision\b",
    "error": r"\berr|error|misclassif|mistake|inaccura|fehler|sbagli|\bfout|błąd|ошиб|\bhata"
    r"|[误誤]差|错误|오차",
    "accuracy": r"accura|\baccs?\b|genauig|exactitud|acurác|dokładno|точност|doğruluk|准确|正解率|정확",
    "loss": r"loss",
    "score": r"score|punteggi|performance",
}
_SPLITS = {
    "training": r"train(?!ed|able)|addestr|entrena|entraîn|treino|\btr\b|обуч|训练|訓練|훈련",
    "validation": r"valid|\bval\b|\bdev\b|валид|验证|検証",
    "test": r"(?<!la)(?<!bes)test|held|verific|prueba|generali[sz]|unseen|тест|测试|テスト",
}
_BEST = r"best|\b(top|max(imum)?)\b(?!.(iter|epoch|depth|feat|leaf))|winn|optim[au]"
_BEST += r"|highest|lowest|chosen|selected|miglior|mejor|meilleur|melhor|лучш|最佳|最良"
_SETTING = r"(rate|init|\b(lr|eta|alpha|gamma|tol|c|momentum|version))\W*$"
# These describe the model or the formula, and not the number.
_ASIDES = (
    r"\d\W*train\w*|(after|while|when|of|more|done|finished)\W+training(?!\W*(set|data))|\b1\s*-\s*[a-z]\w*"
)
# Words that say nothing about which figure a number is. So do those of up to three letters.
_NEUTRAL = (
    r"model|network|neural|tree|forest|logistic|regression|linear|ridge|classifier|machine|vector|support"
)
_NEUTRAL += r"|result|final|rows|data|sample|image|with|mean|small|large|param|found|this|that|\bsets?\b"
# A vaguer word that may be used for each metric.
_VAGUE = {"score": {"*"}, "loss": {"error", "MSE", "RMSE", "MAE"}, "error": {"MSE", "RMSE", "MAE"}}


@dataclass(frozen=True)
class Label:
    """The metrics and splits that are named nearest to a number. If there are several, it could be any."""

    text: str = ""
    metrics: frozenset[str] = frozenset()
    splits: frozenset[str] = frozenset()
    best: bool = False

    def allows(self, metric: str, split: str = "") -> bool:
        """Whether nothing in it says that the number is something else."""
        if split and self.splits and (split == "training") not in {s == "training" for s in self.splits}:
            return False
        if self.metrics and not self.is_result:
            return not metric
        return not metric or not self.metrics or self.hints(metric)

    def hints(self, metric: str) -> bool:
        """Whether it names this metric, if only vaguely."""
        return metric in self.metrics or any({metric, "*"} & _VAGUE.get(m, set()) for m in self.metrics)

    @property
    def is_result(self) -> bool:
        return bool(self.metrics - {"time", "spread", "setting"})

    @property
    def is_understood(self) -> bool:
        """Whether the grader knows every word that could change its meaning."""
        return all(map(is_known, words(self.text)))


def label(own: str, *around: str) -> Label:
    """`around` is text farther and farther away, which counts for what `own` leaves unsaid."""
    texts = [_plain(text) for text in (own, *around)]
    found = _first(map(metrics, texts))
    if not metrics(texts[0]) and re.search(_SETTING, texts[0]):
        found = frozenset(["setting"])
    # "Training time" says nothing about an error later in the line, and nor does another error's label.
    about_rows = [texts[0], *(text for text in texts[1:] if not metrics(text) & {"time", *metrics(texts[0])})]
    best = any(map(says_best, texts))
    return Label(next(filter(words, texts), ""), found, _first(map(splits, about_rows)), best)


@functools.lru_cache(maxsize=4096)
def metrics(text: str) -> frozenset[str]:
    found, text = set(), re.sub(r"\b1\s*-\s*[a-z]\w*", " ", _plain(text))
    for name, pattern in _METRICS.items():
        text, count = re.subn(pattern, " ", text)
        if count:
            found.add(name)
    # An "accuracy score" is an accuracy, and the "error at this time" an error.
    return frozenset(found - {"score", "time"} or found - {"time"} or found)


@functools.lru_cache(maxsize=4096)
def splits(text: str) -> frozenset[str]:
    text = re.sub(_ASIDES, " ", _plain(text))
    return frozenset(name for name, pattern in _SPLITS.items() if re.search(pattern, text))


@functools.lru_cache(maxsize=4096)
def says_best(text: str) -> bool:
    return bool(re.search(_BEST, _plain(text)))


@functools.lru_cache(maxsize=4096)
def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_][^\W_]*", _plain(text)))


@functools.lru_cache(maxsize=4096)
def is_known(word: str) -> bool:
    short = len(word) <= 3 and word.isascii()
    return bool(short or metrics(word) or splits(word) or says_best(word) or re.search(_NEUTRAL, word))


def _plain(text: str) -> str:
    return text.lower().replace("_", " ")


def _first(found: Iterable[frozenset[str]]) -> frozenset[str]:
    return next(filter(None, found), frozenset())
