"""What a notebook did. Fits, predictions and folds are as the grader recomputed them.

Figures, calls, tests, files and Keras models are the kernel's word, though rows are recognised outside it.
"""

from typing import Any, Literal, NamedTuple

from msgspec import Struct

from grader.records.cell_tests import Trial
from grader.records.codec import Array
from grader.records.dataset import Rows
from grader.records.figures import Axes
from grader.records.networks import Blueprint, History
from grader.records.notebook import Cell
from grader.records.recoding import Recoding
from grader.records.results import Flag

TaskKind = Literal["classification", "regression", "clustering", "transformation"]


class At(NamedTuple):
    """A top-level statement of a cell."""

    cell: int
    step: int


class Fit(Struct, frozen=True, eq=False, kw_only=True):
    """One trained model. `rows` and the like are positions in the trace's tables."""

    at: At
    # Names the trained model in the cache.
    key: str
    spec: Any
    rows: int
    # The true label that each of the model's own labels stands for; None if it learnt wrong ones.
    meanings: dict[str, float] | None
    task: TaskKind = "classification"
    # The labels that it was given, as the data set's. Kept only if equal rows of that have unequal labels.
    targets: Array | None = None
    recoding: Recoding | None = None
    # Describes the table that a clustering was fitted on, whose content is in the cache.
    table: Any = None
    loss_curve: tuple[float, ...] = ()
    parameter_count: int = 0
    # The fit that this one carried on from, with `partial_fit` or `warm_start`.
    after: int | None = None
    search: int | None = None
    in_fold: bool = False


class Prediction(Struct, frozen=True, eq=False, kw_only=True):
    at: At
    fit: int
    rows: int
    # In the data set's own labels; NaN where the answer is none of them.
    values: Array
    # Its probabilities or decision function, if the notebook asked for those, with classes in sorted order.
    scores: Array | None = None


class Fold(Struct, frozen=True, eq=False, kw_only=True):
    """One score of a cross-validation. `fit` is None, and `score` NaN, if training failed."""

    at: At
    spec: Any
    fit: int | None
    training: int
    validation: int
    scoring: str
    score: float
    search: int | None = None
    # The folds of one cross-validation share it.
    call: int = 0


class SearchCall(Struct, frozen=True, kw_only=True):
    at: At
    kind: str
    splitter: str


class Figure(Struct, frozen=True, eq=False, kw_only=True):
    at: At
    title: str
    axes: tuple[Axes, ...]


class Design(Struct, frozen=True, eq=False, kw_only=True):
    """A Keras model, when it was built, compiled or about to be trained."""

    at: At
    model: str
    blueprint: Blueprint

    @property
    def places(self) -> list[At]:
        return [self.at]


class Training(Struct, frozen=True, eq=False, kw_only=True):
    at: At
    design: int
    # All the steps that the model has taken by the end.
    until: int
    rows: int
    # Whether the rows came with their own labels.
    labelled: bool
    progress: History


class Evaluation(Struct, frozen=True, eq=False, kw_only=True):
    """A Keras model's answers on some rows, or the metrics that it got there, after `step` steps."""

    at: At
    design: int
    step: int
    rows: int
    # Classes as integers, or the raw floats of a model with one output.
    answers: Array | None = None
    metrics: dict[str, float] = {}
    labelled: bool = True


class Call(Struct, frozen=True, eq=False, kw_only=True):
    """One of the notebook's functions, defined at `at`, on the rubric's inputs with this digest."""

    at: At
    function: str
    inputs: str
    # The numbers that it returned; several if it returned a tuple.
    outputs: tuple[Array, ...] = ()
    error: str = ""
    # The forbidden names that it called: True if the notebook's code did, and False if only a library did.
    forbidden: dict[str, bool] = {}


class File(Struct, frozen=True, eq=False, kw_only=True):
    at: At
    name: str
    content: bytes

    @property
    def places(self) -> list[At]:
        return [self.at]


class Gap(Struct, frozen=True):
    """Something that a statement did and that the trace does not hold. The message follows "Cell 3"."""

    at: At
    message: str


class Trace(Struct, kw_only=True):
    cells: tuple[Cell, ...] = ()
    rows: list[Rows] = []
    fits: list[Fit] = []
    predictions: list[Prediction] = []
    folds: list[Fold] = []
    searches: list[SearchCall] = []
    figures: list[Figure] = []
    designs: list[Design] = []
    trainings: list[Training] = []
    readings: list[Evaluation] = []
    calls: list[Call] = []
    files: list[File] = []
    trials: list[Trial] = []
    seeds: list[int] = []
    flags: list[Flag] = []
    gaps: list[Gap] = []
    versions: dict[str, str] = {}
    # Each name that the kernel tried to import, with the installed packages that provided it then.
    packages: dict[str, str] = {}
    # Answers to what a rubric asked afterwards, so that a regrade needs no model.
    replays: dict[str, Array] = {}
