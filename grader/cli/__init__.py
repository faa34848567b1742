"""Arguments, exit codes and progress. There is one module for each command."""

import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from grader.cli import grade
from grader.errors import MachineFault, UserError

# A command's module is imported only when it is called, so that `grade --help` is quick.
_COMMANDS = {
    "demo": "Write a small class on stand-in data, and grade it. Needs no network.",
    "review": "Mark written answers and override checks, in the browser.",
    "marks": "Mark written answers in a spreadsheet.",
    "verify": "Prove a lab's rubric against its solution, its stub and its known mistakes.",
    "release": "Build the students' handout: the notebook, its data, pinned requirements and the self-check.",
    "check": "Check your own notebook before you hand it in. Exits with 1 if there is something to fix.",
    "new": "Start a lab of your own: a small one that works, to edit.",
    "trace": "Run a notebook, and show what a rubric can see of it: searches, models, numbers and figures.",
    "export": "Take grades to Moodle or Canvas, or the grader to Gradescope.",
}
# The process that starts kernels does its imports while these do theirs.
_RUN_NOTEBOOKS = ("check", "release", "trace", "verify")


def _version() -> str:
    from importlib.metadata import version

    return version("ml-lab-grader")


app = App(
    name="grade",
    version=_version,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
app.default(grade.grade)
for _name, _summary in _COMMANDS.items():
    app.command(f"grader.cli.{_name}:{_name}", name=_name, help=_summary)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        if arguments and arguments[0] in _RUN_NOTEBOOKS and not {"-h", "--help"} & set(arguments):
            from grader.grading import preload

            preload.start_fork_server()
        return int(app(list(arguments) or ["--help"], exit_on_error=False) or 0)
    except CycloptsError:
        # It has said what is wrong with the arguments.
        return 1
    except (UserError, MachineFault) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        _fail("Stopped. Finished work is kept, and the same command carries on from there.")
        return 130


def _fail(message: str) -> int:
    from grader.cli.terminal import inert

    print("\n".join(map(inert, message.split("\n"))), file=sys.stderr)
    return 1
