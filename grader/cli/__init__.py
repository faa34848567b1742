"""Arguments, exit codes and progress. A command imports its workflow only when it runs, so help is quick."""

import sys
from collections.abc import Sequence

from cyclopts import App, Parameter

from grader.cli import check, demo, export, grade, marks, new, release, review, trace, verify
from grader.errors import UserError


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
app.command(demo.demo)
app.command(review.review)
app.command(marks.marks)
app.command(verify.verify)
app.command(release.release)
app.command(check.check)
app.command(new.new)
app.command(trace.trace)
app.command(export.export)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return int(app(list(arguments) or ["--help"]) or 0)
    except UserError as error:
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
