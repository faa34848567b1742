"""Writes files atomically, and serialises records for storage."""

import contextlib
import errno
import gzip
import os
import zlib
from pathlib import Path

import msgspec

from grader.errors import UserError
from grader.records.codec import dumps, loads


def write(file: Path, content: bytes, durable: bool = True) -> None:
    """Writes atomically, unless the file is unchanged. `durable` makes it survive a power cut."""
    if read(file) == content:
        return
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as stream:
            stream.write(content)
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(file)
    except OSError as error:
        raise cannot_write(file, error) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def read(file: Path) -> bytes | None:
    try:
        return file.read_bytes()
    except FileNotFoundError, NotADirectoryError:
        return None


def is_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def cannot_write(path: Path | str, error: OSError) -> UserError:
    cause, cure = ("the disk is full", "Free some space") if is_full(error) else (error.strerror, "Mend that")
    return UserError(f"Cannot write {path}: {cause}. {cure} and run the same command; finished work is kept.")


def pack(record: object) -> bytes:
    return gzip.compress(dumps(record), 3, mtime=0)


def unpack[T](packed: bytes | None, kind: type[T]) -> T | None:
    """The stored record, or None if it is missing, damaged or of another version."""
    try:
        return loads(gzip.decompress(packed), kind) if packed else None
    except OSError, EOFError, zlib.error, msgspec.DecodeError:
        return None
