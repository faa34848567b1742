"""Our uploads, put through importers that follow the systems' own rules."""

import pytest
from lms_sites import Canvas, Moodle, Person
from term import DAMAGED, work


def received(site):
    """Each person's grade, and whose answers the reports that they got quote."""
    return {
        number: (person.grade, [page.split("Written by ")[1].split(".")[0] for page in person.reports])
        for number, person in site.people.items()
    }


def hand_in(site, points):
    site.uploads = {who: work(earned, f"Written by {who or 'the rest'}.") for who, earned in points.items()}


@pytest.fixture(params=[False, True], ids=["without a roster", "with a roster"])
def finish(request, term):
    def grade_mark_and_export(site):
        term.grade(site.download(), *(["--roster", site.sheet()] if request.param else []))
        term.mark_all(4)
        return term.export(site)

    return grade_mark_and_export


@pytest.mark.parametrize("form", [{}, {"old": True}, {"german": True, "maximum": 100}])
def test_moodle_namesakes_and_accents(finish, form):
    names = ["Zoë Sämple", "Zoë Sämple", "Łukasz O'Test_2", "样本", "Absent Sample"]
    site = Moodle({number: Person(name) for number, name in enumerate(names, 1)}, **form)
    hand_in(site, {1: 3, 2: 0, 3: 1, 4: 2})
    finish(site)
    grades = [100, 66.67, 77.78, 88.89] if form.get("german") else [90, 60, 70, 80]
    assert received(site) == {n: (grade, [str(n)]) for n, grade in enumerate(grades, 1)} | {5: (None, [])}


@pytest.mark.parametrize("form", [{}, {"old": True}, {"german": True}, {"german": True, "old": True}])
def test_moodle_teams_whose_ids_are_other_peoples(finish, form):
    teams = ["Équipe_1", "Équipe_1", "Équipe 1+", "R&D's", "Absent", "", ""]
    people = {number: Person("Sample Twin", team) for number, team in enumerate(teams, 1)}
    site = Moodle(people, {"Équipe_1": 3, "Équipe 1+": 4, "R&D's": 1, "Absent": 2}, **form)
    hand_in(site, {"Équipe_1": 3, "Équipe 1+": 2, "R&D's": 1, "": 0})
    said = finish(site)
    # Since 4.1, no file's name can reach those who are in no group.
    rest = (60, ["the rest"] if form.get("old") else [])
    assert [(grade, [name[:9] for name in names]) for grade, names in received(site).values()] == [
        *[(90, ["Équipe_1"])] * 2,
        (80, ["Équipe 1+"]),
        (70, ["R&amp;D's"]),
        (None, []),
        *[rest] * 2,
    ]
    assert ("No report" in said) != bool(form.get("old"))


def test_groups_that_a_download_cannot_tell_apart_get_no_grade(finish):
    people = {1: Person("A", "Team_1"), 2: Person("B", "Team 1"), 3: Person("C", "Other")}
    site = Moodle(people, {"Team_1": 7, "Team 1": 8, "Other": 9})
    hand_in(site, {"Team_1": 3, "Other": 1})
    assert "2 groups have this name" in finish(site)
    assert received(site) == {1: (None, []), 2: (None, []), 3: (70, ["Other"])}


def test_a_members_mailed_notebook_is_the_teams(term):
    people = {
        1: Person("Ann", "Red"),
        2: Person("Bo", "Red"),
        3: Person("Cy", "Blue"),
        4: Person("Di", "Green"),
    }
    site = Moodle(people, {"Red": 4, "Blue": 1, "Green": 2})
    site.uploads = {"Red": DAMAGED, "Blue": work(1, "Written by Blue.")}
    term.grade(site.download(), "--roster", site.sheet())
    term.mail("s2@example.org", work(3, "Written by Red."))
    term.mail("Di", work(2, "Written by Green."))
    term.mark_all(4)
    term.export(site)
    assert received(site) == {1: (90, ["Red"]), 2: (90, ["Red"]), 3: (70, ["Blue"]), 4: (80, [])}

    site.uploads["Green"] = work(0)
    term.grade(site.download())
    assert term.points() == {"Blue_1": 7, "Green": 6, "Red_4": 9}


@pytest.mark.parametrize("delays", [("2 days 1 hour", "5 hours"), ("5 hours", "2 days 1 hour")])
def test_a_team_is_as_late_as_its_least_late_row(term, delays):
    site = Moodle({n: Person(f"Sample {n}", "Red", late) for n, late in enumerate(delays, 1)}, {"Red": 5})
    site.uploads = {"Red": work()}
    term.grade(site.download(), "--roster", site.sheet(), "--late-per-day", "10")
    assert (term.points(), term.rows()["Red_5"]["days_late"]) == ({"Red_5": 4.1}, "1")


def test_canvas_namesakes_accents_and_numbered_groups(finish):
    people = {701: Person("Sämple, Zoë"), 702: Person("Sämple, Zoë"), 703: Person("Absent, Sample")}
    people |= {
        704: Person("A, B", "team_1"),
        705: Person("C, D", "team_12", late="yes"),
        706: Person("E, F", "team_13"),
    }
    site = Canvas(people)
    hand_in(site, {701: 3, 702: 0, 704: 1, 705: 2, 706: 2.5})
    finish(site)
    grades = {701: 90, 702: 60, 704: 70, 705: 80, 706: 85}
    assert received(site) == {n: (grade, [str(n)]) for n, grade in grades.items()} | {703: (None, [])}


def test_canvas_keeps_the_grades_that_were_given_since_its_export(term):
    site = Canvas({701: Person("Sample, A"), 702: Person("Sample, B")})
    hand_in(site, {701: 3})
    term.grade(site.download())
    term.mark_all(4)
    term.run("export", "canvas", site.sheet(), "--to", "upload")
    site.quiz[701], site.people[702].grade = 9.5, 42
    site.take()
    assert (site.quiz[701], received(site)) == (9.5, {701: (90, ["701"]), 702: (42, [])})


def test_canvas_takes_the_report_under_the_newest_file_though_the_grade_is_for_an_earlier_one(term):
    site = Canvas({701: Person("Sample, A")})
    hand_in(site, {701: 3})
    term.grade(site.download(), "--late-penalty", "50")
    term.mark_all(4)
    site.uploads[701], site.people[701].late = DAMAGED, "yes"
    term.grade(site.download())
    term.export(site)
    assert received(site) == {701: (90, ["701"])}
