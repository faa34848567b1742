"""Who is in the class. A student gets an id once, and keeps it, with their marks, under any later name."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import pairwise

from msgspec.structs import replace

from grader.errors import UserError
from grader.intake import discovery, student_ids
from grader.intake.discovery import Submission
from grader.lms.moodle import file_name
from grader.lms.roster import Roster, RosterEntry, plain
from grader.records.submission import Sender
from grader.store.decisions import NO_UPLOAD, Student, alias_of


class Register:
    """Finds the student behind a download's names, a roster's rows and other files. It stores nothing."""

    def __init__(self, lab: str, students: Mapping[str, Student]) -> None:
        self._lab, self.students = lab, dict(students)
        # The students who have a row in the roster, if one was given.
        self.listed: set[str] = set()
        # Those of them who have handed in, by what it says.
        self.handed_in: set[str] = set()
        # Pairs who have one row: work that came under another name before the roster could tell whose it was.
        self.rivals: list[tuple[str, str]] = []

    def of_download(self, submissions: Sequence[Submission]) -> dict[str, Submission]:
        """These submissions from an LMS, by student. Its ids last, while names may change."""
        known: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for student, record in self.students.items():
            if record.sender:
                known[_key(record.sender)].append(student)
        found, new = {}, []
        for submission in submissions:
            assert submission.sender
            # A team that only the roster has named so far has no id yet.
            fitting = known[_key(submission.sender)] or known.pop(_key(replace(submission.sender, id="")), [])
            if fitting:
                # The first release made a second student of one who was renamed.
                found[submission.student if submission.student in fitting else fitting[0]] = submission
            else:
                new.append(submission)
        found |= self._enrol(new)
        for student, submission in found.items():
            record, sender = self.students[student], submission.sender
            if record.sender and sender and is_renamed(record.sender, sender) and sender.system == "moodle":
                record = replace(record, name=sender.name)
            self.students[student] = replace(record, sender=sender)
        return found

    def take_roster(self, roster: Roster) -> None:
        """Takes names and addresses from the rows, and adds a student for whoever has handed in nothing."""
        matched = roster.rows({student: record.sender for student, record in self.students.items()})
        rows = {student: entries for student, entries in matched.items() if not isinstance(entries, str)}
        claims: defaultdict[RosterEntry, list[str]] = defaultdict(list)
        for student, entries in rows.items():
            for entry in entries:
                claims[entry].append(student)
        self.rivals = sorted({pair for students in claims.values() for pair in pairwise(students)})
        absent: defaultdict[Sender, list[RosterEntry]] = defaultdict(list)
        for entry in roster.entries:
            if not (claims[entry] or entry.closed):
                absent[roster.sender(entry)].append(entry)
        ids = student_ids.assign(
            {repr(sender): discovery.name_of(sender) for sender in absent}, self.students
        )
        for sender, unclaimed in absent.items():
            self.students[ids[repr(sender)]] = Student()
            rows[ids[repr(sender)]] = unclaimed
        for student, entries in rows.items():
            record = self.students[student]
            if record.sender is None:
                if any(len(claims[entry]) > 1 for entry in entries):
                    continue
                record = replace(record, sender=roster.sender(entries[0]), upload=NO_UPLOAD)
            self.students[student] = replace(
                record,
                name=roster.title(entries),
                email=", ".join(entry.email for entry in entries if entry.email),
                other_names=tuple(filter(None, (name for entry in entries for name in entry.aliases))),
            )
        self.listed = set(rows)
        self.handed_in = {student for student in rows if any(entry.handed_in for entry in rows[student])}

    def of_files(self, submissions: Sequence[Submission]) -> dict[str, list[Submission]]:
        """These other submissions, by student. One that is named after a student from an LMS is theirs."""
        sources = {record.source: student for student, record in self.students.items()}
        present = {submission.source for submission in submissions}
        # The same name with another ending is the same student, unless both are there.
        names = {
            record.source_name: student
            for student, record in self.students.items()
            if record.source_name and record.source not in present
        }
        from_lms = self._names()
        found: defaultdict[str, list[Submission]] = defaultdict(list)
        new: list[Submission] = []
        for submission in submissions:
            fitting = from_lms.get(plain(submission.name), set())
            student = (
                sources.get(submission.source)
                or names.pop(submission.student, None)
                or names.pop(submission.name, None)
                or (min(fitting) if len(fitting) == 1 else None)
            )
            if student:
                found[student].append(submission)
            else:
                new.append(submission)
        for student, submission in self._enrol(new).items():
            found[student].append(submission)
        for student, (first, *_) in found.items():
            if (record := self.students[student]).source_name or not record.sender:
                self.students[student] = replace(record, source=first.source, source_name=first.name)
        return dict(found)

    def find(self, name: str) -> str:
        """The student whom an option names."""
        if name in self.students:
            return name
        if len(fitting := self._names().get(plain(name), set())) == 1:
            return min(fitting)
        if fitting:
            raise UserError(f"{name!r} fits several students. Give one id: {', '.join(sorted(fitting))}.")
        partly = [student for student in sorted(self.students) if f" {plain(name)} " in f" {plain(student)} "]
        close = partly[:3] or get_close_matches(name, self.students, 1, 0.4)
        hint = (
            f"Did you mean {' or '.join(map(repr, close))}?"
            if close
            else "See the first column of grades.csv."
        )
        raise UserError(f"No student has the id {name!r}. {hint}")

    def _names(self) -> dict[str, set[str]]:
        """The students by whatever a page or the roster calls them. An id prevails over other names."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        ids: defaultdict[str, set[str]] = defaultdict(set)
        for student, record in self.students.items():
            ids[plain(alias_of(self._lab, student))].add(student)
            if sender := record.sender:
                for name in (student, discovery.name_of(sender)):
                    ids[plain(name)].add(student)
                for name in (sender.name, record.name, *record.other_names):
                    found[plain(name)].add(student)
        return {name: students for name, students in (found | ids).items() if name}

    def _enrol(self, submissions: Sequence[Submission]) -> dict[str, Submission]:
        ids = student_ids.assign({new.source: new.name for new in submissions}, self.students)
        self.students |= dict.fromkeys(ids.values(), Student())
        return {ids[new.source]: new for new in submissions}


def is_renamed(before: Sender, now: Sender) -> bool:
    return file_name(before.name) != file_name(now.name)


def _key(sender: Sender) -> tuple[str, str]:
    return sender.system, sender.id or f"/{file_name(sender.name)}"
