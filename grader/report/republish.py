"""Brings a folder's pages up to date with its marks, once no run is writing there. Also a script."""

import os
import sys
from pathlib import Path

from grader.errors import UserError
from grader.records.results import StudentResult
from grader.report.publish import publish
from grader.store.folder import Store


def republish(store: Store) -> list[StudentResult]:
    with store.between_runs(-1):
        return publish(store)


if __name__ == "__main__":
    os.nice(10)
    try:
        republish(Store(Path(sys.argv[1])))
    except UserError as error:
        sys.exit(str(error))
