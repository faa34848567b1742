"""The private names of other libraries that we rely on, and the check that their versions are known.

The allowed versions have one home, pyproject.toml. Raise a cap there once `make test-slow` passes with it.
"""

import functools
import re
import sys
from importlib import metadata

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from grader.errors import UserError
from grader.records.notebook import Notebook

_PROJECT = "ml-lab-grader"
# What we wrap, replace or read although no library promises to keep it, as "module:attribute".
# Attributes that only instances have are named in comments.
PRIVATE_NAMES = {
    "scikit-learn": (
        # Also a scorer's `_scorers`, `_score_func`, `_sign` and `_kwargs`, an estimator's `_skl_callbacks`,
        # `_parent_callback_ctx` and `_sklearn_output_config`, and `fn` and `check` of `available_if`.
        "sklearn.metrics._scorer:_PassthroughScorer",
        "sklearn.model_selection._search:BaseSearchCV.fit",
        "sklearn.model_selection._search:_fit_and_score",
        "sklearn.model_selection._validation:_fit_and_score",
        "sklearn.neural_network._multilayer_perceptron:_safe_indexing",
        # Also an SVC's `_dual_coef_`, `_gamma`, `_intercept_` and `_n_support`.
        "sklearn.svm._base:BaseLibSVM._dense_predict",
    ),
    "ipykernel": (
        # Also the `pipe` argument of `IOPubThread`.
        "ipykernel.iostream:IOPubThread",
        "ipykernel.kernelapp:IPKernelApp.init_iopub",
    ),
    "ipython": (
        "IPython.core.interactiveshell:InteractiveShell.run_ast_nodes",
        "IPython.core.pylabtools:select_figure_formats",
    ),
    "matplotlib-inline": ("matplotlib_inline.backend_inline:select_figure_formats",),
    "joblib": ("joblib._parallel_backends:cpu_count",),
    "numpy": (
        "numpy._core._multiarray_umath:__cpu_features__",
        "numpy.random.bit_generator:randbits",
        "numpy.random.mtrand:_rand",
    ),
    "pandas": ("pandas.io.common:check_parent_directory",),
    "keras": (
        # Also a model's `_nodes_by_depth`, an optimizer's `_learning_rate` and a metric's `_fn`.
        "keras.src.backend.jax.trainer:JAXEpochIterator._get_iterator",
        "keras.src.backend.jax.trainer:Trainer",
        "keras.src.utils.module_utils:gfile._available",
        "keras.src.utils.module_utils:tensorflow._available",
    ),
}
_IMPORTS_KERAS = re.compile(r"^\s*(import|from)\s[^#\n]*\b(keras|tensorflow)\b", re.MULTILINE)


def require_supported(notebook: Notebook) -> None:
    """Refuses an unknown version of any library that the recorder would wrap for this notebook."""
    uses_keras = any(cell.kind == "code" and _IMPORTS_KERAS.search(cell.source) for cell in notebook.cells)
    for library in PRIVATE_NAMES:
        if library != "keras" or uses_keras:
            require_version(library)


def require_version(library: str) -> None:
    if (installed := _installed(library, tuple(sys.path))) is None:
        return  # Keras is optional, and a notebook's own import says that it is missing.
    allowed = allowed_versions(library)
    if not allowed.contains(installed, prereleases=True):
        raise UserError(
            f"The grader does not work with {library} {installed}, so install a version that it knows: "
            f'pip install "{library}{allowed}"'
        )


@functools.cache
def _installed(library: str, path: tuple[str, ...]) -> str | None:
    return next((found.version for found in metadata.distributions(name=library, path=list(path))), None)


@functools.cache
def allowed_versions(library: str) -> SpecifierSet:
    allowed = SpecifierSet()
    for requirement in map(Requirement, metadata.requires(_PROJECT) or ()):
        if requirement.name == library:
            allowed &= requirement.specifier
    return allowed
