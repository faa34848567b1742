"""Reads one student's files, within limits, looking inside their own archives."""

import io
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from grader.intake.archives import FileEntry, Refused, of_zip
from grader.intake.notebooks import NOTEBOOK_BYTES
from grader.records.limits import MB, Limits
from grader.records.submission import Attachment, Upload

STUDENT_BYTES = 200 * MB
NOTEBOOKS = 50
ARCHIVE_FILES = 10_000
UNPACKED_BYTES = 1024 * MB
ARCHIVE_DEPTH = 2
NOT_A_NOTEBOOK = "The file is not a Jupyter notebook. Hand in the .ipynb file itself, alone or in a zip."
# Reports and exported notebooks, which are for people to read.
_DOCUMENTS = {".pdf", ".html", ".htm", ".doc", ".docx", ".odt"}
# Files that nbgrader puts beside an assignment's notebooks, and Otter into a zip.
NBGRADER_MARK, OTTER_MARK = "timestamp.txt", "__zip_filename__"
_RECEIPTS = {NBGRADER_MARK, "submission_secret.txt", OTTER_MARK}


def read_all(entries: Iterable[FileEntry], limits: Limits) -> tuple[Upload, ...]:
    reader = _Reader()
    found = list(reader.uploads(entries, "", 0))
    attachments = {file.path: file for file in _attachments(reader.others, limits)}
    return tuple(replace(upload, attachment=attachments.get(upload.name)) for upload in found)


def _attachments(entries: dict[str, FileEntry], limits: Limits) -> Iterator[Attachment]:
    """Modules first and then the smallest, so that a data set cannot crowd them out."""
    count, room = limits.handed_in_files, limits.handed_in_bytes
    for name, entry in sorted(entries.items(), key=lambda pair: (pair[1].suffix != ".py", pair[1].size)):
        file = Attachment(name, entry.size)
        if entry.suffix in _DOCUMENTS or entry.parts[-1] in _RECEIPTS:
            continue
        if count <= 0:
            yield replace(file, left_out=f"the limit is {limits.handed_in_files:,} files")
        elif entry.size > room:
            yield replace(file, left_out=f"the limit is {limits.handed_in_bytes / MB:.3g} MB of files in all")
        else:
            count, room = count - 1, room - entry.size
            try:
                yield replace(file, content=entry.read(entry.size))
            except Refused:
                yield replace(file, left_out="it could not be read")


def is_notebook(entry: FileEntry) -> bool:
    """Whether a file is a notebook, by its name or, since browsers rename files, by how it starts."""
    if entry.suffix == ".ipynb":
        return True
    try:
        start = entry.read(2000).lstrip(b"\xef\xbb\xbf \t\r\n")
    except Refused:
        return False
    return start.startswith(b"{") and any(key in start for key in (b'"cells"', b'"nbformat"'))


class _Reader:
    """Reads all of a student's files, however they are nested, within one size limit."""

    def __init__(self) -> None:
        self.bytes = STUDENT_BYTES
        self.reads = NOTEBOOKS
        self.members = ARCHIVE_FILES
        # The files that are neither notebooks nor archives.
        self.others: dict[str, FileEntry] = {}

    def uploads(self, entries: Iterable[FileEntry], within: str, depth: int) -> Iterator[Upload]:
        # Notebooks first, so that a zip of data cannot use up their allowance.
        for entry in sorted((file for file in entries if file.open), key=lambda file: file.suffix == ".zip"):
            name = within + entry.name
            try:
                if entry.is_data:
                    self.others[name] = entry
                    yield Upload(name, b"", NOT_A_NOTEBOOK)
                elif entry.suffix == ".zip":
                    yield from self.uploads(self._unzip(entry, depth), f"{name}/", depth + 1)
                elif is_notebook(entry):
                    yield Upload(name, self._read(entry, NOTEBOOK_BYTES))
                else:
                    self.others[name] = entry
                    entry.read(0)
                    yield Upload(name, b"", NOT_A_NOTEBOOK)
            except Refused as refusal:
                yield Upload(name, b"", str(refusal))

    def _unzip(self, entry: FileEntry, depth: int) -> list[FileEntry]:
        if depth == ARCHIVE_DEPTH:
            raise Refused(f"The archive is nested more than {ARCHIVE_DEPTH} deep.")
        content = self._read(entry, STUDENT_BYTES)
        # Counting the directory's records is far quicker than parsing them.
        count = content.count(b"PK\x01\x02")
        if count > self.members:
            raise Refused(f"The archive takes the submission over the limit of {ARCHIVE_FILES:,} files.")
        self.members -= count
        entries = of_zip(io.BytesIO(content), ARCHIVE_FILES, UNPACKED_BYTES)
        if not any(member.open for member in entries):
            raise Refused("The archive holds no notebook.")
        return entries

    def _read(self, entry: FileEntry, limit: int) -> bytes:
        if entry.size > limit:
            raise Refused(f"The file is over the limit of {limit // MB} MB.")
        if entry.size > self.bytes or not self.reads:
            raise Refused(
                f"The submission is over the limit of {NOTEBOOKS} notebooks and archives, "
                f"or of {STUDENT_BYTES // MB} MB in all."
            )
        self.bytes -= entry.size
        self.reads -= 1
        return entry.read(limit)
