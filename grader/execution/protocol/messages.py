"""The claims that the recorder makes, the jobs that a worker does, and the replies to both."""

from typing import Any, Literal

from msgspec import Struct

from grader.execution.protocol.signatures import Signature
from grader.execution.protocol.tables import Table
from grader.records.codec import Array
from grader.records.figures import Axes
from grader.records.networks import Blueprint, History
from grader.records.requests import Requests
from grader.records.trace import TaskKind

Method = Literal["predict", "predict_proba", "predict_log_proba", "decision_function", "transform"]
FitMethod = Literal["fit", "partial_fit", "fit_transform", "fit_predict"]


class Message(Struct, frozen=True, tag=True):
    pass


# Jobs. Each holds everything that its result depends on; `model` is the key of an earlier FitJob.


class FitJob(Message, frozen=True):
    spec: Any
    X: Table
    y: Table | None
    method: FitMethod = "fit"
    arguments: Any = None
    # NumPy's global random state, if the estimator draws from it.
    rng: Any = None
    model: str | None = None


class PredictJob(Message, frozen=True):
    model: str
    X: Table
    method: Method = "predict"


class ScoreJob(Message, frozen=True):
    model: str
    X: Table
    y: Table
    scoring: str | None


class AttributeJob(Message, frozen=True):
    """Something that a model, or its step of this `kind`, has learnt. `X` is for a silhouette."""

    model: str
    name: str
    kind: str = ""
    X: Table | None = None


class SplitJob(Message, frozen=True):
    """Finds the cross-validation fold that each row falls in."""

    splitter: str
    folds: int
    y: Table


Job = FitJob | PredictJob | ScoreJob | AttributeJob | SplitJob


class Warned(Struct, frozen=True, array_like=True):
    module: str
    category: str
    message: str
    filename: str
    line: int


class Outcome(Message, frozen=True):
    """A finished job. `payload` is a pickled model after a fit, and otherwise the content of `table`."""

    seconds: float = 0
    error: str = ""
    payload: bytes = b""
    table: Table | None = None
    stdout: str = ""
    stderr: str = ""
    warnings: tuple[Warned, ...] = ()
    rng: Any = None
    fingerprints: dict[str, str] = {}
    loss_curve: tuple[float, ...] = ()
    parameter_count: int = 0
    task: TaskKind = "classification"
    # What a clustering made of its own rows, and what a transformer made of those that it was given.
    clusters: Array | None = None
    signature: Signature | None = None


# Claims. A model is named by its `state`: a fingerprint of each thing that it has learnt.
State = dict[str, str]


class AwaitOutput(Message, frozen=True):
    """Asks whether this output mark has arrived, and so everything printed before it. The reply is a bool."""

    mark: int


class Stepped(Message, frozen=True):
    step: int


class Seeded(Message, frozen=True):
    seed: int


class WantFit(Message, frozen=True):
    job: FitJob


class Fitted(Message, frozen=True):
    job: FitJob
    state: State
    after: State | None = None
    in_fold: bool = False


class Predicted(Message, frozen=True):
    state: State
    spec: Any
    X: Table
    # Set when the recorder would like the result, instead of computing it.
    want: bool = False
    method: Method = "predict"


class Planned(Message, frozen=True):
    """Fits that are about to be asked for, which an idle core may start on."""

    X: Table
    y: Table
    fits: tuple[tuple[Any, Array], ...]


class Scored(Message, frozen=True):
    """One fold of a cross-validation. `scoring` is "custom" for a function that cannot be replayed."""

    spec: Any
    state: State | None
    training: Table
    X: Table
    y: Table
    scoring: str | None
    score: float
    # The folds of one cross-validation share it.
    call: int = 0


class Rescaled(Message, frozen=True):
    """A scaler's `(X - offset) / divisor`, as a hint for recognising the rows that it scales."""

    offset: Array
    divisor: Array


class Selected(Message, frozen=True):
    """A hint: these positions were picked from a table of `size` rows, or from the data set if that is 0."""

    size: int
    parts: tuple[Array, ...]


class SearchBegan(Message, frozen=True):
    kind: str
    splitter: str


class SearchEnded(Message, frozen=True):
    pass


class Drawn(Message, frozen=True):
    title: str
    axes: tuple[Axes, ...]
    # The step of this cell that created the figure.
    step: int | None = None


class NetworkBuilt(Message, frozen=True):
    """A Keras model as it now is. `model` names it for the whole run."""

    model: str
    blueprint: Blueprint


class Trained(Message, frozen=True):
    """`X` holds each row once. `until` counts all the steps that the model has taken."""

    model: str
    until: int
    X: Table
    y: Table
    progress: History


class Read(Message, frozen=True):
    """A Keras model's answers, or its metrics against `y`."""

    model: str
    step: int
    X: Table
    answers: Array | None = None
    y: Table | None = None
    metrics: dict[str, float] = {}


class Defined(Message, frozen=True):
    """A function of the notebook's own. Its `key` is the same in every kernel of a run."""

    key: str
    name: str


class Called(Message, frozen=True):
    key: str
    inputs: str
    outputs: tuple[Array, ...]
    error: str
    forbidden: dict[str, bool] = {}


class Wrote(Message, frozen=True):
    name: str
    content: bytes


class Noticed(Message, frozen=True):
    kind: Literal["patched", "edited-results", "unreplayable", "swallowed"]
    detail: str


class Imported(Message, frozen=True):
    """Packages that the kernel has looked for, found or not."""

    names: tuple[str, ...]


# As a name in `Imported`: the run may depend on every package.
ANY_PACKAGE = "*"


class DiskFull(Message, frozen=True):
    """The notebook met an error that says so."""


class Signalling(Message, frozen=True):
    """The notebook is about to do something that may signal its own kernel."""


class TooLarge(Message, frozen=True):
    """Stands in for a claim that is over the limit."""


Claim = (
    AwaitOutput
    | Stepped
    | Seeded
    | WantFit
    | Fitted
    | Predicted
    | Planned
    | Scored
    | Rescaled
    | Selected
    | SearchBegan
    | SearchEnded
    | Drawn
    | NetworkBuilt
    | Trained
    | Read
    | Defined
    | Called
    | Wrote
    | Noticed
    | Imported
    | DiskFull
    | Signalling
    | TooLarge
)


class Need(Message, frozen=True):
    """Asks for a table's content. Most are never sent, because their results are cached."""

    digest: str


Reply = Need | Outcome | bool | None


class KernelSetup(Struct, frozen=True, kw_only=True):
    connection_file: str
    largest_claim: int
    forced_seed: int | None = None
    data_files: tuple[str, ...] = ()
    requests: Requests = Requests()
    # The number in the notebook of each cell, counted as run.
    numbers: tuple[int, ...] = ()
    # The cells (counted as run) that were saved as having worked, and those saved with an error.
    ran_cleanly: frozenset[int] = frozenset()
    saved_errors: frozenset[int] = frozenset()
    # After a restart, the cells (counted as run) to cut short, and the statement to stop before.
    stops: tuple[tuple[int, int], ...] = ()
