"""Works out who handed in which files."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.errors import UserError
from grader.intake import archives, lms_file_names, student_ids, uploads
from grader.intake.archives import FileEntry
from grader.records.limits import MB, Limits
from grader.records.submission import Sender, Upload

CLASS_FILES = 500_000
CLASS_BYTES = 100 * 1024 * MB
# What students hand in by mistake. Other loose files, such as a grade sheet, are the instructor's.
_MISTAKES = {".pdf", ".py", ".html", ".htm", ".doc", ".docx", ".odt", ".rar", ".7z", ".tar", ".gz", ".tgz"}


@dataclass(frozen=True)
class Submission:
    student: str
    sender: Sender | None
    entries: tuple[FileEntry, ...] = field(repr=False, compare=False)
    # The file or folder, and the name that it gives the student. `student` is that name as a folder's.
    source: str = ""
    name: str = ""
    # In place of entries: files that were read in an earlier run.
    kept: tuple[Upload, ...] = field(default=(), repr=False)

    def files(self, limits: Limits | None = None) -> tuple[Upload, ...]:
        """Reads the files, anew at each call. Threads may call it at once."""
        return self.kept or uploads.read_all(self.entries, limits or Limits())


def discover(path: Path, ignore: Sequence[Path] = ()) -> list[Submission]:
    """The submissions in a folder, a zip or one notebook, in order of id."""
    try:
        found = _group(_list(path, ignore), keep_all=path.is_file() and not _is_zip(path))
    except archives.Refused as refusal:
        raise UserError(f"Cannot read {path}. {refusal}") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if not found:
        raise UserError(f"{path} holds no submissions. Give a folder or a zip of notebooks, or one notebook.")
    students = student_ids.assign({key: submission.student for key, submission in found.items()})
    named = (replace(one, student=students[key], source=key, name=one.student) for key, one in found.items())
    return sorted(named, key=lambda submission: (submission.student.casefold(), submission.student))


def name_of(sender: Sender) -> str:
    """The id that a student from an LMS gets, unless they have one."""
    return "_".join(filter(None, [sender.name or sender.system, sender.id]))


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" or (not path.suffix and zipfile.is_zipfile(path))


def _list(path: Path, ignore: Sequence[Path]) -> list[FileEntry]:
    if path.is_dir():
        listed = archives.of_folder(path.resolve(), {ignored.resolve() for ignored in ignore})
        is_collected = path.resolve().name == "submitted" and path.resolve().with_name("source").is_dir()
        return _stamped(listed) if is_collected else _unwrapped(listed, None)
    alone = archives.of_file(path.resolve(), (path.name,))
    if _is_zip(path):
        listed = archives.of_zip(path, CLASS_FILES, CLASS_BYTES)
        if not any(entry.name == uploads.OTTER_MARK for entry in listed):
            return _unwrapped(listed, path.stem)
    return [alone]


def _split(listed: list[FileEntry]) -> tuple[dict[str, list[FileEntry]], dict[str, list[FileEntry]]]:
    """The top level's files, and its folders with their contents. A zip can hold one name twice."""
    files: dict[str, list[FileEntry]] = defaultdict(list)
    folders: dict[str, list[FileEntry]] = defaultdict(list)
    for entry in listed:
        if entry.parts[0].lower() == "data":
            continue
        if entry.open and len(entry.parts) == 1:
            files[entry.parts[0]].append(entry)
        else:
            folders[entry.parts[0]] += [entry.inner()] if entry.parts[1:] else []
    return files, folders


def _holds_work(entry: FileEntry) -> bool:
    return entry.suffix == ".zip" or uploads.is_notebook(entry)


def _is_nbgraders(listed: list[FileEntry]) -> bool:
    """Whether these are the students' folders of nbgrader, each with a folder for each assignment."""
    return any(entry.parts[2:] == (uploads.NBGRADER_MARK,) for entry in listed)


def _stamped(listed: list[FileEntry]) -> list[FileEntry]:
    """Marks each assignment's folder as nbgrader's, since one that was copied in by hand has no timestamp."""
    folders = {entry.parts[:2] for entry in listed if len(entry.parts) == 3 and entry.suffix == ".ipynb"}
    marks = {(*folder, uploads.NBGRADER_MARK) for folder in folders} - {entry.parts for entry in listed}
    return listed + [FileEntry(parts, 0, io.BytesIO) for parts in sorted(marks)]


def _collected(folders: dict[str, list[FileEntry]]) -> list[FileEntry]:
    """The submissions, if these are the folders of a course in nbgrader, such as source and feedback."""
    submitted = folders.get("submitted", [])
    return _stamped(submitted) if "source" in folders or _is_nbgraders(submitted) else []


def _unwrapped(listed: list[FileEntry], archive: str | None) -> list[FileEntry]:
    """Descends into a single folder that wraps the whole class, but not into a single student's folder."""
    files, folders = _split(listed)
    if submitted := _collected(folders):
        return submitted
    if (
        len(folders) != 1
        or lms_file_names.recognise(files, folders)
        or any(_holds_work(e[0]) for e in files.values())
    ):
        return listed
    [(name, inside)] = folders.items()
    files, folders = _split(inside)
    several = len(folders) + sum(_holds_work(copies[0]) for copies in files.values()) > 1
    if archive is not None and (several or name in (archive, "submissions")):
        return _unwrapped(inside, None)
    if submitted := _collected(folders):
        return submitted
    return inside if lms_file_names.recognise(files, folders) or _is_nbgraders(inside) else listed


def _group(listed: list[FileEntry], keep_all: bool) -> dict[str, Submission]:
    """Groups the files into submissions, each under a unique key and with its preferred student id."""
    files, folders = _split(listed)
    downloads = lms_file_names.recognise(files, folders)
    found: dict[str, Submission] = {}

    def add(key: str, name: str, contents: list[FileEntry], sender: Sender | None = None) -> None:
        before = found.get(key, Submission(name, sender, ()))
        late = sender if sender and sender.late else before.sender
        found[key] = Submission(before.student, late, (*before.entries, *contents))

    for name, (sender, original) in sorted(downloads.items()):
        renamed = [replace(entry, parts=(original or name,)) for entry in files.pop(name, [])]
        sender = Sender(
            sender.system, sender.id, archives.printable(sender.name), sender.late, sender.attachment
        )
        add(f"/{sender.id or sender.name}", name_of(sender), renamed + folders.pop(name, []), sender)
    for name, contents in folders.items():
        add(f"{name}/", name, contents)
    work = {name for name, contents in files.items() if keep_all or _holds_work(contents[0])}
    for name in sorted(work):
        add(name, _stem(name), files[name])
    # A PDF beside a notebook of the same name is that student's, and not one more student.
    owners = {submission.student: key for key, submission in found.items()}
    for name, contents in files.items():
        if name not in work and contents[0].suffix in _MISTAKES:
            add(owners.setdefault(_stem(name), name), _stem(name), contents)
    return found


def _stem(name: str) -> str:
    stem = Path(name).stem
    return Path(stem).stem if stem.lower().endswith((".ipynb", ".tar")) else stem
