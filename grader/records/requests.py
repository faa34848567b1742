"""What a rubric wants from a run, beyond what the notebook does by itself."""

from msgspec import Struct

from grader.records.codec import Array


class Inputs(Struct, frozen=True, eq=False):
    """Arguments to call the notebook's functions with. An array with no axes stands for a plain number."""

    arguments: tuple[Array, ...]
    # Added one by one for a function that needs more.
    spare: tuple[Array, ...] = ()


class Requests(Struct, frozen=True, eq=False):
    inputs: tuple[Inputs, ...] = ()
    # The names of the files to keep, if the notebook writes them.
    files: tuple[str, ...] = ()
    # The libraries and names to look out for while functions are tried.
    forbidden: tuple[str, ...] = ()
    # The libraries whose estimators are recorded, besides scikit-learn.
    libraries: tuple[str, ...] = ()
    # A lab with only test cells looks at no model, so scikit-learn is left alone.
    models: bool = True
    before_each_cell: str = ""
