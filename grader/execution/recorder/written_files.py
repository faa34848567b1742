"""Reports the files that the rubric asks for, whenever the notebook has written them."""

import contextlib
from pathlib import Path

from grader.execution.protocol.messages import Wrote
from grader.execution.recorder.channel import Channel

_MOST_BYTES = 4 * 2**20


class Files:
    def __init__(self, channel: Channel, names: tuple[str, ...]) -> None:
        self._channel, self._scratch = channel, Path.cwd()
        self._names = {name.lower(): name for name in names}
        self._seen: dict[Path, tuple[int, int]] = {}

    def notice(self) -> None:
        """Looks in the notebook's folder, and in the folders in it."""
        for path in sorted([*self._scratch.glob("*"), *self._scratch.glob("*/*")]) if self._names else ():
            with contextlib.suppress(OSError):
                if (name := self._names.get(path.name.lower())) and path.is_file():
                    self._report(name, path)

    def _report(self, name: str, path: Path) -> None:
        status = path.stat()
        if self._seen.get(path) != (now := (status.st_mtime_ns, status.st_size)):
            self._seen[path] = now
            with path.open("rb") as file:
                self._channel.tell(Wrote(name=name, content=file.read(_MOST_BYTES)))
