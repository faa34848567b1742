"""A bounded store of results by content, shared by every process on the machine."""

import contextlib
import os
import random
import uuid
from pathlib import Path

from blake3 import blake3
from filelock import FileLock

_CHECKSUM, _BLOCK = 16, 4096


class Cache:
    """Anything wrong with an entry, or with the disk, is a miss."""

    def __init__(self, folder: Path, max_bytes: int = 5 * 2**30) -> None:
        self._entries, self._locks = folder / "entries", folder / "locks"
        self._max_bytes = max_bytes
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for subfolder in (self._entries, self._locks):
            subfolder.mkdir(mode=0o700, exist_ok=True)

    def has(self, key: str) -> bool:
        return (self._entries / key).exists()

    def get(self, key: str) -> bytes | None:
        try:
            with (self._entries / key).open("rb") as file:
                checksum, content = file.read(_CHECKSUM), file.read()
            os.utime(self._entries / key)
        except OSError:
            return None
        return content if checksum == _checksum(key, content) else None

    def put(self, key: str, content: bytes) -> None:
        partial = self._entries / f"{uuid.uuid4().hex}.partial"
        try:
            with partial.open("wb") as file:
                file.writelines([_checksum(key, content), content])
            partial.replace(self._entries / key)
        except OSError:
            with contextlib.suppress(OSError):
                partial.unlink()
        # About twenty times in a cache's worth of writing, however many processes share the writing.
        if random.SystemRandom().random() * self._max_bytes < 20 * max(len(content), _BLOCK):
            self.trim()

    def trim(self) -> None:
        """Drops the least recently used entries until the rest fit."""
        entries = []
        for path in self._entries.glob("*"):
            with contextlib.suppress(OSError):
                status = path.stat()
                entries.append((status.st_mtime, max(status.st_size, _BLOCK), path))
        kept = 0
        for _, size, path in sorted(entries, reverse=True):
            kept += size
            if kept > self._max_bytes:
                with contextlib.suppress(OSError):
                    path.unlink()

    def lock(self, name: str) -> FileLock:
        """Held across processes, and freed when its holder dies."""
        return FileLock(self._locks / name, thread_local=False)


def _checksum(key: str, content: bytes) -> bytes:
    return blake3(key.encode()).update(content).digest(_CHECKSUM)
