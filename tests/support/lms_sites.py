"""An assignment in Moodle and one in Canvas: what each gives to download, and what it makes of an upload.

The importers follow the rules in the two systems' own source, and share no code with the grader.
"""

import csv
import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Person:
    name: str
    group: str = ""
    # As Moodle words it, such as "1 day 2 hours".
    late: str = ""
    grade: float | None = None
    reports: list = field(default_factory=list)


def write_zip(file, contents):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file


def write_csv(file, rows, **form):
    text = io.StringIO()
    csv.writer(text, **form).writerows(rows)
    Path(file).write_text(text.getvalue(), "utf-8-sig", newline="")
    return file


def read_csv(file, **form):
    return list(csv.reader(io.StringIO(Path(file).read_bytes().decode("utf-8-sig"), newline=""), **form))


class Moodle:
    """`people` are by participant id, and `groups` gives each group's id. `old` is a version before 4.1."""

    def __init__(self, people, groups=None, old=False, german=False, maximum=90):
        self.people, self.groups, self.old, self.german, self.maximum = people, groups, old, german, maximum
        # By participant id, or in a team assignment by the group's name.
        self.uploads = {}

    def upload_of(self, number):
        return self.uploads.get(self.people[number].group if self.groups else number)

    def download(self, file="download.zip"):
        tail = "_assignsubmission_file" + "_" * self.old
        present = (number for number in self.people if self.upload_of(number))
        return write_zip(file, {f"{self._prefix(n)}{tail}/lab.ipynb": self.upload_of(n) for n in present})

    def _prefix(self, number):
        person = self.people[number]
        name = person.name
        if self.groups and self.old:
            name = f"{self._group(person)}-{name}"
        elif self.groups:
            name, number = self._group(person).replace("&", "&amp;"), self.groups.get(person.group)
        name = re.sub(r"""[&<>"`|':\\/]""", "", name.replace("_", " "))
        return f"{name}_{number}" if number else name

    def _group(self, person):
        return person.group or ("Standardgruppe" if self.german else "Default group")

    def sheet(self, file="Grades.csv"):
        header = ["Identifier", "Full name", "Email address", "Status", "Group", "Grade", "Maximum Grade"]
        header += ["Grade can be changed", "Last modified (grade)"]
        if self.german:
            header = ["ID", "Vollständiger Name", "E-Mail-Adresse", "Status", "Gruppe", "Bewertung"]
            header += ["Bestwertung", "Bewertung kann geändert werden", "Zuletzt geändert (Bewertung)"]
        rows = [header]
        for number, person in self.people.items():
            status = "Submitted for grading" + (f" - {person.late} late" if person.late else "")
            if not self.upload_of(number):
                status = "No submission - Assignment is overdue by: 3 days 2 hours"
            who = f"Teilnehmer/in{number}" if self.german else f"Participant {number}"
            numbers = map(self._number, (person.grade, self.maximum))
            rows.append(
                [
                    who,
                    person.name,
                    f"s{number}@example.org",
                    status,
                    self._group(person),
                    *numbers,
                    "Yes",
                    "-",
                ]
            )
        return write_csv(file, [row if self.groups else row[:4] + row[5:] for row in rows])

    def _number(self, value):
        return "" if value is None else f"{value:.3f}".replace(".", ",") if self.german else f"{value:.2f}"

    def take(self, folder="upload"):
        header, *rows = read_csv(Path(folder, "Grades.csv"))
        who, grade = map(header.index, ("ID", "Bewertung") if self.german else ("Identifier", "Grade"))
        for row in rows:
            person = self.people.get(int(row[who].removeprefix("Teilnehmer/in").removeprefix("Participant ")))
            text = row[grade].replace(",", ".") if self.german else row[grade]
            if person and text and 0 <= float(text) <= self.maximum:
                person.grade = float(text)
        with zipfile.ZipFile(Path(folder, "feedback.zip")) as archive:
            for name in archive.namelist():
                _, number, *plugin = name.split("/")[0].split("_", 4)
                for person in (
                    self._meant_by(int(number)) if plugin[:2] == ["assignsubmission", "file"] else ()
                ):
                    person.reports.append(archive.read(name).decode())

    def _meant_by(self, number):
        if self.groups and not self.old:
            return [person for person in self.people.values() if self.groups.get(person.group) == number]
        return [self.people[number]] if number in self.people else []


class Canvas:
    """`people` are by user id. The course also has a quiz."""

    def __init__(self, people):
        self.people, self.uploads, self.quiz = people, {}, dict.fromkeys(people, 5.0)
        self._attachments = {}

    def download(self, file="download.zip"):
        contents = {}
        for number, content in self.uploads.items():
            person = self.people[number]
            name = re.sub(r"\W", "", person.group or person.name).lower() + "_LATE" * bool(person.late)
            attachment = self._attachments.setdefault((number, content), 9000 + len(self._attachments))
            contents[f"{name}_{number}_{attachment}_lab.ipynb"] = content
        return write_zip(file, contents)

    def sheet(self, file="Grades.csv"):
        rows = [
            [
                "Student",
                "ID",
                "SIS User ID",
                "SIS Login ID",
                "Section",
                "Quiz (1)",
                "Tiny (2)",
                "Current Score",
            ]
        ]
        rows += [["", "", "", "", "", "", "Manual Posting", ""]]
        rows += [["    Points Possible", "", "", "", "", "10.00", "90.00", "(read only)"]]
        for number, person in self.people.items():
            grade = "" if person.grade is None else f"{person.grade:.2f}"
            rows.append(
                [person.name, number, f"31{number}", f"s{number}", "A", self.quiz[number], grade, "50"]
            )
        return write_csv(file, rows)

    def take(self, folder="upload"):
        """Every cell under an assignment is set, a blank one too."""
        header, *rows = read_csv(Path(folder, "Grades.csv"))
        assert header[:5] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
        for row in (row for row in rows if row[1]):
            scores = {
                name: float(cell) if cell else None for name, cell in zip(header[5:], row[5:], strict=True)
            }
            number = int(row[1])
            self.quiz[number] = scores.get("Quiz (1)", self.quiz[number])
            self.people[number].grade = scores.get("Tiny (2)", self.people[number].grade)
        with zipfile.ZipFile(Path(folder, "feedback.zip")) as archive:
            for name in archive.namelist():
                number, attachment = [int(part) for part in name.split("_") if part.isdigit()][:2]
                if self._attachments.get((number, self.uploads.get(number))) == attachment:
                    self.people[number].reports.append(archive.read(name).decode())
