"""Turns records into bytes and back. Arrays travel as raw numbers, so decoding never runs code."""

from pathlib import Path
from typing import Any, get_origin

import msgspec
import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

Array = NDArray[Any]


class _Raw(msgspec.Struct, array_like=True):
    dtype: str
    shape: tuple[int, ...]
    content: bytes


def _encode(value: object) -> object:
    if isinstance(value, np.ndarray):
        return _Raw(value.dtype.str, value.shape, value.tobytes())
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(type(value))


def _decode(kind: type, value: object) -> object:
    if (get_origin(kind) or kind) is not np.ndarray:
        raise NotImplementedError(kind)
    raw = msgspec.convert(value, _Raw)
    if np.dtype(raw.dtype).kind not in "biuf":
        raise ValueError(f"not an array of numbers: {raw.dtype}")
    return np.frombuffer(raw.content, raw.dtype).reshape(raw.shape)


def dumps(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_encode, order="deterministic")


def loads[T](content: bytes | bytearray | memoryview, kind: type[T]) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_decode)


def digest(*values: object) -> str:
    """A cryptographic hash of these values."""
    return blake3(dumps(values)).hexdigest(20)


def source_digest(*folders: Path) -> str:
    """A hash of the code and templates in these folders."""
    files = [file for folder in folders for file in sorted(folder.resolve(strict=True).rglob("*"))]
    return digest([file.read_bytes() for file in files if file.suffix in (".py", ".html", ".css", ".js")])
