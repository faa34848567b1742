"""Arrays, frames and sparse matrices as bytes with a hash. Layout is kept, as it can change a fit."""

import math
import sys
from types import NoneType
from typing import Any

import numpy as np
from blake3 import blake3
from msgspec import Struct

from grader.records.codec import Array, dumps, loads


class Unsupported(Exception):
    """This value cannot be described as plain data."""


class Table(Struct, frozen=True, array_like=True):
    """Describes a table without holding it. `dtype` may also be "columns", "objects" or "sparse"."""

    digest: str
    dtype: str
    shape: tuple[int, ...]
    fortran: bool = False
    columns: tuple[str | int, ...] | None = None


Content = bytes | bytearray | memoryview


class _Column(Struct, array_like=True):
    """Numbers as they are, or else a code for each value, which is -1 for a gap."""

    dtype: str
    numbers: Array
    values: list[Any] | None = None
    ordered: bool = False
    gaps_are_none: bool = False


class _Sparse(Struct, array_like=True):
    kind: str
    data: Array
    indices: Array
    indptr: Array


def pack(value: Any) -> tuple[Table, Content]:
    try:
        return _pack(value)
    except (ValueError, TypeError, OverflowError, NotImplementedError) as error:
        raise Unsupported(type(value).__name__) from error


def _pack(value: Any) -> tuple[Table, Content]:
    if is_sparse(value):
        matrix = value if value.format in ("csr", "csc") else value.tocsr()
        content = dumps(_Sparse(type(matrix).__name__, matrix.data, matrix.indices, matrix.indptr))
        return _named("sparse", value.shape, False, None, content)
    pandas, columns = sys.modules.get("pandas"), None
    if pandas and isinstance(value, pandas.DataFrame):
        columns = tuple(name if isinstance(name, str) else i for i, name in enumerate(value.columns))
        if value.dtypes.nunique() > 1 or not all(map(_is_plain, value.dtypes)):
            content = dumps([_column(column) for _, column in value.items()])
            return _named("columns", value.shape, False, columns, content)
    # An array of texts would pad each to the longest.
    is_text = isinstance(value, list | tuple) and value and isinstance(value[0], str)
    array = np.asarray(value, object if is_text else None)
    if array.ndim == 0 or array.size == 0:
        raise Unsupported(type(value).__name__)
    if array.dtype.kind not in "biufU":
        return _named("objects", array.shape, False, None, dumps(_plain(array.ravel().tolist())))
    fortran = array.ndim == 2 and 0 < array.strides[0] < array.strides[1] and not array.flags.c_contiguous
    flat = np.ascontiguousarray(array.T if fortran else array).reshape(-1)
    return _named(array.dtype.str, array.shape, fortran, columns, flat.view(np.uint8).data)


def unpack(table: Table, content: Content) -> Any:
    """The table, as a read-only array, a data frame or a sparse matrix."""
    if table.dtype == "sparse":
        return _matrix(loads(content, _Sparse), table.shape)
    if table.dtype == "objects":
        values = _plain(loads(content, list[Any]))
        return np.array(values, dtype=object).reshape(table.shape)
    if table.columns is None:
        return _array(table, content)
    import pandas as pd

    if table.dtype != "columns":
        return pd.DataFrame(_array(table, content), columns=list(table.columns), copy=False)
    frame = pd.DataFrame(dict(enumerate(map(_series, loads(content, list[_Column])))))
    return frame.set_axis(list(table.columns), axis="columns")


def is_sparse(value: Any) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def take(table: Any, rows: Any) -> Any:
    return table.iloc[rows] if hasattr(table, "iloc") else table[rows]


def holds(table: Table, content: Content) -> bool:
    """Whether `content` is what `table` says it is."""
    return table == _named(table.dtype, table.shape, table.fortran, table.columns, content)[0]


def _array(table: Table, content: Content) -> Any:
    flat = np.frombuffer(content, table.dtype, count=math.prod(table.shape))
    return flat.reshape(table.shape, order="F" if table.fortran else "C")


def _named(
    dtype: str, shape: tuple[int, ...], fortran: bool, columns: tuple[str | int, ...] | None, content: Content
) -> tuple[Table, Content]:
    name = blake3(dumps((dtype, shape, fortran, columns))).update(content).hexdigest(20)
    return Table(name, dtype, shape, fortran, columns), content


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _plain(values: list[Any]) -> list[Any]:
    if not all(
        issubclass(kind, str | int | float | np.number | np.bool_ | NoneType)
        for kind in set(map(type, values))
    ):
        raise TypeError("not plain values")
    return values


def _column(column: Any) -> _Column:
    dtype = str(column.dtype)
    if _is_plain(column.dtype):
        return _Column(dtype, column.to_numpy())
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "mM":
        return _Column(dtype, column.to_numpy().view(np.int64))
    if dtype == "category":
        return _Column(
            dtype, column.cat.codes.to_numpy(), _plain(column.cat.categories.tolist()), column.cat.ordered
        )
    codes, values = column.factorize()
    gaps_are_none = bool((codes < 0).any()) and column.iloc[codes.argmin()] is None
    return _Column(dtype, codes.astype(np.int32), _plain(values.tolist()), gaps_are_none=gaps_are_none)


def _series(column: _Column) -> Any:
    import pandas as pd

    if column.values is None:
        return pd.Series(column.numbers.view(np.dtype(column.dtype)))
    if column.dtype == "category":
        return pd.Series(pd.Categorical.from_codes(column.numbers, _plain(column.values), column.ordered))
    values = np.array([*_plain(column.values), None if column.gaps_are_none else np.nan], dtype=object)
    return pd.Series(values[column.numbers], dtype=column.dtype)


def _matrix(stored: _Sparse, shape: tuple[int, ...]) -> Any:
    from scipy import sparse

    kinds = (sparse.csr_matrix, sparse.csc_matrix, sparse.csr_array, sparse.csc_array)
    kind = {kind.__name__: kind for kind in kinds}[stored.kind]
    matrix = kind((stored.data, stored.indices, stored.indptr), shape=shape, copy=True)
    # Indices that are out of range would be followed without a check.
    matrix.check_format(full_check=True)
    return matrix
