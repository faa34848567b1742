"""Arrays and data frames as bytes with a hash. Layout is kept, because it changes the last bits of a fit."""

import json
import math
import sys
from typing import Any

import numpy as np
from blake3 import blake3
from msgspec import Struct

from grader.records.codec import dumps


class Unsupported(Exception):
    """This value cannot be described as plain data."""


class Table(Struct, frozen=True, array_like=True):
    """Describes a table without holding it. `dtype` is "json" for text and mixed columns."""

    digest: str
    dtype: str
    shape: tuple[int, ...]
    fortran: bool = False
    columns: tuple[str | int, ...] | None = None


Content = bytes | bytearray | memoryview


def pack(value: Any) -> tuple[Table, Content]:
    pandas = sys.modules.get("pandas")
    columns = None
    if pandas and isinstance(value, pandas.DataFrame):
        columns = tuple(name if isinstance(name, str) else i for i, name in enumerate(value.columns))
        if value.dtypes.nunique() > 1 or value.to_numpy().dtype.kind not in "biuf":
            cells = [[_json_type(column.dtype), column.tolist()] for _, column in value.items()]
            return _named("json", value.shape, False, columns, _json(cells))
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise Unsupported(type(value).__name__) from error
    if array.ndim == 0 or array.size == 0:
        raise Unsupported(type(value).__name__)
    if array.dtype.kind not in "biufU":
        return _named("json", array.shape, False, None, _json(array.tolist()))
    fortran = array.ndim == 2 and 0 < array.strides[0] < array.strides[1] and not array.flags.c_contiguous
    flat = np.ascontiguousarray(array.T if fortran else array).reshape(-1)
    return _named(array.dtype.str, array.shape, fortran, columns, flat.view(np.uint8).data)


def unpack(table: Table, content: Content) -> Any:
    """The table, as a read-only array or as a data frame."""
    if table.dtype == "json" and table.columns is None:
        return np.array(json.loads(bytes(content)), dtype=object)
    if table.columns is None:
        return _array(table, content)
    import pandas as pd

    if table.dtype != "json":
        return pd.DataFrame(_array(table, content), columns=list(table.columns), copy=False)
    cells = zip(table.columns, json.loads(bytes(content)), strict=True)
    return pd.DataFrame({name: pd.Series(column, dtype=dtype) for name, (dtype, column) in cells})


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


def _json_type(dtype: Any) -> str:
    return str(dtype) if dtype.kind in "biuf" or str(dtype) == "category" else "object"


def _json(cells: list[Any]) -> bytes:
    try:
        return json.dumps(cells).encode()
    except TypeError as error:
        raise Unsupported(str(error)) from error
