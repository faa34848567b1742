"""A lab's test cells, and what happened when they ran."""

from collections.abc import Mapping

from msgspec import Struct, field

from grader.records.notebook import Incident, Notebook

# What `# AUTOTEST` compares, by the type of the value. Each is compared as text.
USUAL_AUTOTESTS = {"default": ("type({})", "{}"), "float": ("type({})", "round({}, 2)")}


class CellTest(Struct, frozen=True, kw_only=True):
    task: str
    id: str
    title: str
    points: float
    source: str
    # What students see of it. None if all of it is hidden.
    public: str | None
    # The first line that they don't see, counted from 1. Nothing from there on is explained to them.
    hidden_from: int | None = None
    # The words in the lab's tests that stand nowhere in the students' notebook. No message may name one.
    secret_words: tuple[str, ...] = ()
    # For a student who fails it, and for one who passes.
    message: str = ""
    success: str = ""
    # A number at its end is its score.
    partial_credit: bool = False
    # What it prints and shows has to be what it does in the solution.
    same_output: bool = False
    # The names that it sets are gone afterwards.
    isolated: bool = False
    # It ends by calling a function of its own, and has only the names in that call. A missing one is None.
    function: bool = False
    autotests: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.task}.{self.id}"


class Comparison(Struct, frozen=True, kw_only=True):
    """An assertion's two sides, in words."""

    # The code that gave `found`, and the values of the plain variables in it.
    code: str
    found: str
    expected: str
    given: str = ""


class Shown(Struct, frozen=True, kw_only=True):
    """What one statement of a test put out, to be compared with the solution's."""

    code: str
    # Hashes of its value and of what it printed, each empty if there is none.
    value: str
    printed: str = ""
    # The start of both, unless it is secret.
    text: str = ""
    hidden: bool = False
    # For the first value of an `# AUTOTEST` expression: its line, and the expression's type.
    typed: tuple[int, str] | None = None
    # Set if its value is a comparison that does not hold.
    comparison: Comparison | None = None


class Raised(Struct, frozen=True, kw_only=True):
    """The error that stopped a test."""

    kind: str
    message: str = ""
    hidden: bool = False
    # The test's statement.
    code: str = ""
    comparison: Comparison | None = None
    # The student's cell in which it was raised.
    cell: int | None = None
    # A name that is not defined, and the nearest one that is.
    missing: str = ""
    near: str = ""
    # One of Python's own functions that the test calls, and that the notebook has made a variable.
    shadowed: str = ""


class Outcome(Struct, frozen=True, kw_only=True):
    """The kernel's word on a test."""

    raised: Raised | None = None
    shown: tuple[Shown, ...] = ()
    score: float | None = None


class Place(Struct, frozen=True, kw_only=True):
    """Where a test runs in a notebook."""

    # The number of the cell that it follows, or 0.
    after: int
    # That cell is the student's copy of it, and is not run.
    replaces: bool = False
    # The copy is as the lab gave it.
    unedited: bool = False


class Plan(Struct, frozen=True):
    """What to run: a notebook's cells, less the `skipped` ones, and the lab's tests among them."""

    notebook: Notebook
    skipped: frozenset[int] = frozenset()
    # For each cell that runs as the lab has it, the names that only the student's version sets.
    discarded: dict[int, frozenset[str]] = field(default_factory=dict)
    tests: tuple[tuple[CellTest, Place], ...] = ()


class Trial(Struct, frozen=True, kw_only=True):
    """One run of a test. With an incident it has no outcome."""

    test: str
    place: Place
    outcome: Outcome | None = None
    incident: Incident | None = None
