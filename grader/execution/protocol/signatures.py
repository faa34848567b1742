"""A few numbers for each row of a transformer's output, by which the row is known when it turns up again."""

from typing import Any

import numpy as np
from msgspec import Struct

from grader.execution.protocol.tables import is_sparse
from grader.records.codec import Array

_DIRECTIONS, _KEPT_COLUMNS, _COLUMNS_TRIED = 3, 3, 200


class Signature(Struct, frozen=True, eq=False):
    width: int
    # Each row, projected on fixed random directions.
    rows: Array
    # A few columns that the transformer changed, for when the output is joined to other columns.
    columns: Array


def of_output(output: Any, given: Any) -> Signature | None:
    if (rows := project(output)) is None:
        return None
    before = {column.tobytes() for column in dense(given).T}
    changed = [c for c in dense(output).T if c.tobytes() not in before and np.ptp(c) > 0][:_KEPT_COLUMNS]
    return Signature(output.shape[1], rows, np.reshape(changed, (-1, len(rows))).T)


def project(table: Any) -> Array | None:
    """It is the same for a frame, an array and a sparse matrix. None if the table is not all numbers."""
    if len(getattr(table, "shape", ())) != 2:
        return None
    try:
        matrix = table if is_sparse(table) else np.asarray(table, float)
    except TypeError, ValueError:
        return None
    matrix = (
        matrix
        if is_sparse(matrix) or np.isfinite(matrix).all()
        else np.nan_to_num(matrix, posinf=0, neginf=0)
    )
    return np.asarray(matrix @ np.random.default_rng(0).normal(size=(matrix.shape[1], _DIRECTIONS)))


def dense(table: Any, rows: Any = slice(None)) -> Array:
    """These rows of its first columns of numbers, or a sparse matrix's fullest."""
    if is_sparse(table):
        matrix = table.tocsr()
        filled = np.bincount(matrix.indices, minlength=matrix.shape[1])
        fullest = np.argsort(-filled, kind="stable")[: _COLUMNS_TRIED // 10]
        return np.asarray(matrix[rows][:, fullest].toarray(), float)
    if hasattr(table, "columns"):
        numbers = table.select_dtypes(["number", "bool"]).iloc[rows, :_COLUMNS_TRIED]
    else:
        numbers = np.asarray(table).reshape(len(table), -1)[rows, :_COLUMNS_TRIED]
    try:
        return np.asarray(numbers, float)
    except TypeError, ValueError:
        return np.empty((len(numbers), 0))
