"""Penalties, extensions and waivers, through the commands."""

from pathlib import Path

import pytest
from lms_sites import Canvas, Person
from term import work

BO = "Bo Sample_106"


@pytest.mark.parametrize(("roster", "is_warned"), [(None, True), ("german", True), ("english", False)])
def test_a_penalty_that_can_reach_nobody_is_pointed_out(term, site, roster, is_warned):
    site.german = roster == "german"
    said = term.grade(
        site.download(), "--late-per-day", "10", *(["--roster", site.sheet()] if roster else [])
    )
    assert ("nothing says who was late" in said) == is_warned


def test_canvas_does_not_tell_the_delay_and_the_terminal_says_so(term):
    site = Canvas({701: Person("Sample, A", late="yes")})
    site.uploads = {701: work()}
    assert "counts as one day, losing 0.9 of 9 points" in term.grade(site.download(), "--late-per-day", "10")


def test_an_export_changes_no_total_unseen(term, site):
    term.grade(site.download(), "--late-penalty", "10")
    site.people[106].late = "5 mins 3 secs"
    assert f"{BO}: 7, now 6.1 (1 day late)" in term.export(site, status=1) and not Path("upload").exists()
    assert term.points()[BO] == term.marker.result(BO).points == 6.1
    term.export(site)
    assert [person.grade for person in site.people.values()] == [90, 61, None]


@pytest.mark.parametrize(
    ("late", "options", "points"),
    [
        ("1 day", [], 6.1),
        ("2 days 1 hour", [], 4.3),
        ("2 days 1 hour", ["--late-penalty", "5"], 3.85),
        ("1 year 3 days", ["--late-cap", "40"], 3.4),
        ("2 days 1 hour", ["--extension", f"{BO}=2"], 6.1),
        ("2 days", ["--extension", "Bo Sample=2"], 7),
        ("2 days", ["--waive", BO], 7),
        ("", ["--late", BO], 6.1),
        ("2 days", ["--late", f"{BO}=0"], 7),
        ("2 days", ["--late-cap", "12,5%"], 5.88),
        ("", ["--late", f"{BO}=2,5"], 4.3),
        ("", ["--late", BO, "--extension", f"{BO}=1"], 7),
    ],
)
def test_a_penalty_for_each_day(term, site, late, options, points):
    site.people[106].late = late
    term.grade(site.download(), "--roster", site.sheet(), "--late-per-day", "10", *options)
    term.grade(site.download())
    assert term.points()[BO] == points


@pytest.mark.parametrize("option", [BO, f"{BO}=-1", f"{BO}=999", "nobody=1"])
def test_a_bad_extension_changes_nothing(term, site, option):
    before = term.files()
    term.grade(site.download(), "--late-penalty", "10", "--extension", option, status=1)
    assert term.files() == before


@pytest.mark.parametrize("percent", ["ten", "101", "-1", "nan"])
def test_a_bad_percentage_is_an_error_like_any_other(term, site, percent):
    assert "--late-per-day" in term.grade(site.download(), f"--late-per-day={percent}", status=1)


def test_a_roster_that_was_given_earlier_still_says_who_was_late(term, site):
    site.people[106].late = "2 days"
    term.grade(site.download(), "--roster", site.sheet(), "--late-penalty", "10", "--waive", BO)
    assert "nothing says who was late" not in term.grade(site.download())
