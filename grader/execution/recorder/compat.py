"""Makes code that was written for Colab, Otter or a student's own machine run here too."""

import builtins
import getpass
import importlib
import re
import shutil
import subprocess
import sys
import types
from collections.abc import Callable
from typing import Any

import joblib
import matplotlib
from IPython.core import pylabtools
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib_inline import backend_inline

from grader.execution.recorder.patching import wrap

_FETCHES = re.compile(
    r"\b(pip\d?|conda|mamba|apt(-get)?|uv)\b.*\b(install|update|uninstall)\b|^\s*(wget|curl|gdown)\b"
)


def install(shell: Any) -> None:
    shell.enable_matplotlib("inline")
    inline = matplotlib.get_backend()
    for owner, name in ((matplotlib, "use"), (pyplot, "switch_backend")):
        wrap(owner, name, lambda original, *_, **__: original(inline))
    wrap(pyplot, "pause", _nothing)
    # Reports show PNG only, whichever format the notebook prefers.
    for module in (pylabtools, backend_inline):
        wrap(
            module, "select_figure_formats", lambda original, ip, _, **kwargs: original(ip, {"png"}, **kwargs)
        )
    for name in ("show", "waitforbuttonpress", "ginput"):
        wrap(Figure, name, _nothing)
    for magic in ("matplotlib", "pip", "conda", "mamba", "uv", "gui", "debug", "pdb"):
        shell.register_magic_function(lambda line="": None, "line", magic)
    shell.system = _system
    shell.getoutput = lambda command, **_: _run(command).splitlines()

    # The kernel installs these two in place of the built-ins, before every cell.
    shell.kernel.raw_input = shell.kernel.getpass = _no_answer
    getpass.getpass = _no_answer
    shell.ask_exit = builtins.breakpoint = _nothing
    # A notebook has one core, and fits in other processes would go unseen.
    wrap(joblib.Parallel, "__init__", _one_job)
    # Forests ask how many cores `n_jobs=-1` means, which a confined process may not look up.
    wrap(joblib._parallel_backends, "cpu_count", lambda *_, **__: 1)
    # Copying a file also copies its dates, which confinement refuses.
    shutil.copystat = _nothing
    _stand_in_for_colab()
    otter = sys.modules["otter"] = types.ModuleType("otter")
    vars(otter)["Notebook"] = _OtterNotebook


def _nothing(*_: Any, **__: Any) -> None:
    return None


def _one_job(
    original: Callable[..., None], runner: Any, n_jobs: Any = None, *args: Any, **kwargs: Any
) -> None:
    original(runner, 1, *args, **kwargs)


class _OtterNotebook:
    """The lab's tests run without it, so it checks and exports nothing."""

    __init__ = check = check_all = export = to_pdf = run_plugin = add_plugin_files = _nothing


class _Blank(str):
    """What pressing Enter gives, except that `int(input())` works."""

    def __int__(self) -> int:
        return 0

    def __float__(self) -> float:
        return 0.0


def _no_answer(prompt: object = "", stream: object = None, *, echo_char: object = None) -> str:
    print(prompt)
    return _Blank()


def _system(command: str) -> None:
    from IPython.core.getipython import get_ipython

    print(_run(get_ipython().var_expand(command, depth=1)), end="")  # type: ignore[union-attr]


def _run(command: str) -> str:
    if _FETCHES.search(command):
        return "Skipped: nothing is installed or downloaded during grading.\n"
    run: Callable[..., subprocess.CompletedProcess[str]] = subprocess.run
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return run(command, shell=True, text=True, errors="replace", check=False, **quiet).stdout


def _stand_in_for_colab() -> None:
    parts: dict[str, dict[str, Any]] = {
        "drive": {"mount": _nothing, "flush_and_unmount": _nothing},
        "files": {"upload": lambda *_, **__: {}, "download": _nothing},
        "auth": {"authenticate_user": _nothing},
        "output": {"clear": _nothing, "enable_custom_widget_manager": _nothing},
    }
    try:
        google = importlib.import_module("google")
    except ImportError:
        google = sys.modules["google"] = types.ModuleType("google")
    colab = sys.modules["google.colab"] = vars(google)["colab"] = types.ModuleType("google.colab")
    for name, functions in parts.items():
        vars(colab)[name] = sys.modules[f"google.colab.{name}"] = types.ModuleType(f"google.colab.{name}")
        vars(vars(colab)[name]).update(functions)
