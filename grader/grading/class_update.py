"""What a download, a roster or a mailed notebook changes in the class that an output folder holds."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from grader.errors import UserError
from grader.grading.register import Register, is_renamed
from grader.intake.discovery import Submission
from grader.lms.roster import Roster, RosterMatch
from grader.records.codec import digest
from grader.records.lab_summary import LabSummary
from grader.records.limits import Limits
from grader.records.results import WITHDRAWN, Flag, StudentResult
from grader.records.submission import Upload
from grader.report import status, totals
from grader.report.text import counted
from grader.store import files
from grader.store.decisions import NO_UPLOAD, UNKNOWN_UPLOAD, AnyDecision, Key, Lateness, Student
from grader.store.folder import Store
from grader.store.marks_database import MarksDatabase

# One submission is a latecomer's, and a folder with one is a trial. It takes two to tell classes apart.
_SMALLEST_CLASS = 2
_WITHDRAWN = Flag(
    WITHDRAWN, "No longer among the submissions. The grade counts until you remove the student."
)


class ClassUpdate:
    """Works out whose each submission is. Nothing is stored until `save`. Hold the store's lock."""

    def __init__(
        self, store: Store, lab: LabSummary, submissions: Sequence[Submission], roster: Roster | None
    ) -> None:
        self._store, self._lab, self._roster, self._database = store, lab, roster, MarksDatabase(store.marks)
        self._results = {result.student: result for result in store.results()}
        self._database.require(totals.marks_needed(self._results.values()))
        entries = self._database.current()
        self._marked = {
            key.student for key, entry in entries.items() if entry.value and key.kind != "student"
        }
        # The first release kept no register.
        self._before = {
            student: Student(sender=result.sender, source_name="" if result.sender else student)
            for student, result in self._results.items()
        } | {key.student: entry.value for key, entry in entries.items() if isinstance(entry.value, Student)}
        # What the instructor should know: headings, each with the students it is about.
        self.notes: defaultdict[str, list[str]] = defaultdict(list)

        self.register = Register(lab.name, self._before)
        self._uploads = self.register.of_download([found for found in submissions if found.sender])
        if roster:
            self.register.take_roster(roster)
        self._files = self.register.of_files([found for found in submissions if not found.sender])
        self._present = self._uploads.keys() | self._files.keys()
        for student in sorted(self._present):
            self._note_upload(student)
        self._has_downloads = any(r.sender and r.upload != NO_UPLOAD for r in self.register.students.values())
        self._sections = self._join_sections()
        self._note_strangers()
        if roster:
            self._compare_with(roster)
        # What is to be graded, each under its student's id.
        wanted = self._present | set(filter(self._replaced, self._results if self._uploads else ()))
        self.submissions = [work for student in sorted(wanted) if (work := self._work(student))]

    def tells_lateness(self) -> bool:
        """Whether late work would show, in Canvas's file names or in a roster."""
        if self._database.current(kind="delay"):
            return True
        senders = [record.sender for record in self.register.students.values()]
        entries = self._roster.entries if self._roster else ()
        return any(sender and sender.system == "canvas" for sender in senders) or any(
            entry.days_late is not None for entry in entries
        )

    def require_same_class(self) -> None:
        """Refuses submissions that are mostly strangers' and leave out most of the folder's students."""
        earlier = {student for student in self._before if self._has_work(student)}
        known = {student for student in self._present & self._before.keys() if self._is_same(student)}
        is_most_new = 2 * len(known) < len(self._present) and 2 * len(known & earlier) < len(earlier)
        # Mailed notebooks may be named in a way that only the LMS's sheet resolves.
        is_mail = not self._uploads and 2 * len(self._files) <= sum(
            bool(self._before[s].sender) for s in earlier
        )
        if (
            is_most_new
            and min(len(earlier), len(self._present)) >= _SMALLEST_CLASS
            and not (is_mail or any(map(self._is_unchanged, known)))
        ):
            changes = [f"add {counted(added, 'student')}"] if (added := len(self._present - earlier)) else []
            if replaced := len(self._present & (earlier - known)):
                changes.append(f"replace the work of {replaced}")
            raise UserError(
                f"{self._store.folder} seems to hold another class, so nothing was changed. It has "
                f"{len(earlier)} students' work. These {len(self._present)} submissions would "
                f"{' and '.join(changes)}.\n"
                "Choose another --out, or add --same-class if they belong together."
            )

    def save(self, limits: Limits, is_whole: bool) -> None:
        """Stores who is who. Only submissions that may be the `whole` class's can show a withdrawal."""
        wanted: dict[Key, AnyDecision | None] = {}
        for student, record in self.register.students.items():
            wanted[Key("student", student)] = record
            if student in self._present:
                if self._is_back(student):
                    wanted[Key("removed", student)] = None
            elif self._has_left(student):
                wanted[Key("student", student)] = None
                self._store.forget(student)
            elif not self._has_work(student) and (
                student in self._results or student in self.register.listed
            ):
                self._store.save(self._absent(student, record))
        self._database.ensure(wanted, "the download")
        # The next download will not hold what came by hand, and the lab may have changed by then.
        if self._has_downloads:
            for work in self.submissions:
                if work.sender and work.sender.replaces and not work.kept:
                    files.write(self._store.by_hand(work.student), files.pack(work.files(limits)))
        withdrawn = self._withdrawn() if is_whole else set()
        for student, result in self._results.items():
            if student in self._present and result.inputs:
                flags = tuple(flag for flag in result.flags if flag.id != WITHDRAWN)
                self._store.save(replace(result, flags=flags))
            elif student in withdrawn and _WITHDRAWN not in result.flags:
                self._store.save(replace(result, flags=(_WITHDRAWN, *result.flags)))

    def _note_upload(self, student: str) -> None:
        record = self.register.students[student]
        if upload := self._uploads.get(student):
            before = self._before[student].sender if self._has_work(student) else None
            if before and upload.sender and is_renamed(before, upload.sender):
                self.notes["Renamed, with their marks kept"].append(f"{student}: now {upload.sender.name}")
        elif not record.sender:
            upload = self._files[student][0]
        if upload:
            contents = [(file.name, file.content, file.attachment) for file in upload.files()]
            self.register.students[student] = replace(record, upload=digest(contents)[:16])

    def _join_sections(self) -> set[str]:
        """Makes one section of those who came together, other than by mail. Returns those they were in."""
        together = self._uploads.keys() if self._has_downloads else self._present
        earlier = {self._before[student].section for student in together if self._has_work(student)}
        section = min(earlier, default=digest(sorted(together))[:8])
        for student in together:
            self.register.students[student] = replace(self.register.students[student], section=section)
        return earlier

    def _note_strangers(self) -> None:
        """A mailed notebook whose name is mistyped, or known only to the roster, makes a second student."""
        if self._roster is None and any(record.sender for record in self._before.values()):
            heading = "New students, as nobody has these names; --remove ID takes one out"
            self.notes[heading] = sorted(self._files.keys() - self._before.keys())

    def _compare_with(self, roster: Roster) -> None:
        if not any(student in self._present or self._has_work(student) for student in self.register.listed):
            raise UserError(
                f"No submission belongs to a row of {roster.sheet.file}. Is it this assignment's sheet?"
            )
        if strangers := sorted(self._present - self.register.listed):
            self.notes["Not in the roster"] = strangers
        removed = {student for student, result in self._results.items() if result.removed}
        self.notes["Two for one row of the roster; --remove ID takes one out"] = [
            f"{student} and {other}"
            for student, other in self.register.rivals
            if not {student, other} & removed
        ]
        if lacking := sorted(s for s in self.register.handed_in - self._present if not self._has_work(s)):
            self.notes["Handed in by the roster, but not among the submissions; download again"] = lacking

    def _work(self, student: str) -> Submission | None:
        """What is graded for this student. A notebook that came by hand holds until the upload changes."""
        record, upload = self.register.students[student], self._uploads.get(student)
        others = self._files.get(student, [])
        if others and (not upload or any(not file.problem for found in others for file in found.files())):
            if record.sender and record.upload != NO_UPLOAD:
                self.notes["Graded in place of the upload"].append(f"{student}: {others[0].source}")
            sender = record.sender and replace(record.sender, replaces=record.upload)
            return Submission(student, sender, tuple(entry for found in others for entry in found.entries))
        replaced = self._replaced(student)
        if upload and replaced not in (record.upload, UNKNOWN_UPLOAD):
            if replaced:
                self.notes["Uploaded anew, after a notebook that came by hand"].append(student)
            return dataclasses.replace(upload, student=student)
        kept = files.unpack(files.read(self._store.by_hand(student)), tuple[Upload, ...])
        if not (kept and (sender := self._results[student].sender)):
            return None
        return Submission(
            student, replace(sender, replaces=record.upload if upload else replaced), (), kept=kept
        )

    def _replaced(self, student: str) -> str:
        """The hash of the upload in whose place a notebook was graded, if any was."""
        result = self._results.get(student)
        if result and result.sender and result.status in ("graded", "grader_error"):
            return result.sender.replaces
        return ""

    def _has_work(self, student: str) -> bool:
        if result := self._results.get(student):
            return not status.is_absent(result)
        before = self._before.get(student)
        return student in self._marked and before is not None and before.upload != NO_UPLOAD

    def _is_unchanged(self, student: str) -> bool:
        return self._before[student].upload == self.register.students[student].upload != NO_UPLOAD

    def _is_same(self, student: str) -> bool:
        """Whether nothing speaks against this being the earlier student. Two classes may share ids."""
        before, now = self._before[student], self.register.students[student]
        if before.upload in (now.upload, UNKNOWN_UPLOAD, NO_UPLOAD):
            return True
        if before.sender and now.sender:
            return not is_renamed(before.sender, now.sender)
        return student not in self._marked

    def _is_back(self, student: str) -> bool:
        """Whether this is news of a student who may have been removed."""
        if (result := self._results.get(student)) is None:
            return False
        now = self.register.students[student]
        is_mailed = bool(now.sender) and student not in self._uploads and not self._replaced(student)
        is_new = self._before[student].upload not in (now.upload, UNKNOWN_UPLOAD)
        return is_mailed or is_new or _WITHDRAWN in result.flags

    def _has_left(self, student: str) -> bool:
        """Whether only an earlier roster knew of the student, and nobody has decided anything about them."""
        is_listed = self._roster is None or student in self.register.listed
        return student in self._results and not (
            is_listed or self._has_work(student) or student in self._marked
        )

    def _withdrawn(self) -> set[str]:
        """Whose work came as these submissions did, and is not among them. A part of the class shows none."""
        came = {
            student
            for student, result in self._results.items()
            if self._has_work(student)
            and self._before[student].section in self._sections
            and (not self._has_downloads or student in self._uploads or self._was_downloaded(result))
        }
        return came - self._present if 2 * len(came & self._present) >= len(came) else set()

    def _was_downloaded(self, result: StudentResult) -> bool:
        return bool(result.sender) and not self._replaced(result.student)

    def _absent(self, student: str, record: Student) -> StudentResult:
        blank = StudentResult(student=student, status="missing", sender=record.sender, max_points=0)
        result = self._results.get(student, blank)
        return replace(result, lab=self._lab.name, max_points=self._lab.max_points)


def record_delays(database: MarksDatabase, matches: RosterMatch) -> None:
    """Stores who is late by the roster. Where the grade is for earlier work, the earlier delay stays."""
    earlier = {result.student for result in matches.found.values() if result.is_earlier_work}
    delays = {student: days for student, days in matches.days_late().items() if student not in earlier}
    wanted = {
        Key("delay", student): Lateness(late=True, days=days) if days else None
        for student, days in delays.items()
    }
    database.ensure(wanted, "the roster")
