"""Lists the files of a folder or a zip in one form. Nothing is ever extracted to disk."""

import os
import re
import stat
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from grader.records.limits import MB

# All that zipfile raises on damaged input.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    OverflowError,
)
_CLUTTER = {"__macosx", "__pycache__", "site-packages", "node_modules", "thumbs.db", "desktop.ini"}
# The folder of the handout that `grade check` reads.
_CLUTTER |= {"self-check"}


class Refused(Exception):
    """A file or an archive is not read. The message says why."""


@dataclass(frozen=True)
class FileEntry:
    """A file, or a folder if it has no `open`."""

    parts: tuple[str, ...]
    size: int = 0
    open: Callable[[], IO[bytes]] | None = None

    @property
    def name(self) -> str:
        return printable("/".join(self.parts))

    @property
    def suffix(self) -> str:
        return Path(self.parts[-1].rstrip()).suffix.lower()

    @property
    def is_data(self) -> bool:
        """Whether it is or lies in a `data` folder, where no student or notebook is looked for."""
        return any(part.lower() == "data" for part in self.parts)

    def inner(self) -> FileEntry:
        """The same entry, seen from inside its top folder."""
        return replace(self, parts=self.parts[1:])

    def read(self, count: int) -> bytes:
        """Reads up to a limit, since an archive can lie about sizes."""
        assert self.open
        try:
            with self.open() as file:
                return file.read(min(count, self.size + 1))
        except PermissionError:
            raise Refused("The grader has no permission to read the file.") from None
        except DAMAGE:
            raise Refused("The file is damaged, and could not be read.") from None


def printable(name: str) -> str:
    """The name as valid text, since file names may hold any bytes."""
    return name.encode(errors="replace").decode()


def of_file(path: Path, parts: tuple[str, ...]) -> FileEntry:
    return FileEntry(parts, path.stat().st_size, lambda: path.open("rb"))


def of_folder(root: Path, ignore: set[Path]) -> list[FileEntry]:
    def walk(folder: Path, above: tuple[str, ...]) -> Iterator[FileEntry]:
        for path in sorted(folder.iterdir()):
            parts, real = (*above, path.name), Path(os.path.realpath(path))
            # A link may not leave the student's own folder.
            if _is_clutter(path.name) or real in ignore or not real.is_relative_to(root.joinpath(*above[:1])):
                continue
            try:
                if real.is_file():
                    yield of_file(real, parts)
                elif real.is_dir() and not path.is_symlink() and not _is_output(path):
                    yield FileEntry(parts)
                    yield from walk(path, parts) if len(parts) < 30 else ()
            except OSError:
                yield FileEntry(
                    parts, 0, partial(_refuse, "The grader has no permission to read the folder.")
                )

    return _without_checkpoints(list(walk(root, ())))


def of_zip(source: Path | IO[bytes], max_files: int, max_bytes: int) -> list[FileEntry]:
    """Lists a zip's entries. The archive stays open for as long as they are kept."""
    try:
        archive = zipfile.ZipFile(source)
    except DAMAGE:
        raise Refused("The archive is cut off or damaged, or is not a zip file.") from None
    members = archive.infolist()
    if len(members) > max_files:
        raise Refused(f"The archive holds more than {max_files:,} files.")
    if sum(member.file_size for member in members) > max_bytes:
        raise Refused(f"The archive unpacks to more than {max_bytes // MB:,} MB.")
    entries = []
    for member in members:
        name = _name_of(member).replace("\\", "/")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if ".." in parts or (parts and re.match(r"/|[A-Za-z]:/", name)):
            raise Refused(f"The archive holds a path that leads outside it: {name[:200]!r}.")
        if parts and not any(map(_is_clutter, parts)) and not stat.S_ISLNK(member.external_attr >> 16):
            opener = None if name.endswith("/") else partial(_open_member, archive, member)
            entries.append(FileEntry(parts, member.file_size, opener))
    return _without_checkpoints(sorted(entries, key=lambda entry: entry.parts))


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and zipfile then reads them as code page 437."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise Refused("The file is protected by a password.")
    # zipfile cannot bound what the other methods unpack.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refused("The file is compressed in an unusual way. Use an ordinary zip (Deflate).")
    return archive.open(member)


def _refuse(reason: str) -> IO[bytes]:
    raise Refused(reason)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _CLUTTER


def _is_output(folder: Path) -> bool:
    """Whether an earlier run wrote this folder."""
    return (folder / "grades.csv").is_file() and (folder / "students").is_dir()


def _without_checkpoints(entries: list[FileEntry]) -> list[FileEntry]:
    """Drops checkpoint files. One outside its hidden folder is kept if there is nothing else."""
    copies = {entry.name.removesuffix(".ipynb") + "-checkpoint.ipynb" for entry in entries if entry.open}
    return [entry for entry in entries if entry.name not in copies]
