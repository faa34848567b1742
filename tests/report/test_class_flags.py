import pytest
from report_samples import Parsed, lab_summary, result

from grader.cli import terminal
from grader.grading.whole_class import Summary
from grader.records.results import Flag
from grader.report import class_flags
from grader.report.class_page import class_page
from grader.store.folder import Store

SAVED = Flag("saved-numbers", "Cell 2 has a saved error of 0.1.")


def flags(store, default_seed=None):
    class_flags.update(store, "run", True, default_seed)
    return [[flag.id for flag in found.flags] for found in store.results()]


def hand_in(store, names, **fields):
    for name in names:
        store.save(result(student=name, inputs="run", seed=7, **fields))


@pytest.mark.parametrize(("default_seed", "raised"), [(None, []), (1234, ["shared-id"])])
def test_a_seed_is_shared_only_where_each_student_has_their_own(tmp_path, default_seed, raised):
    hand_in(store := Store(tmp_path), "ab")
    assert flags(store, default_seed) == [raised, raised]


def test_saved_numbers_of_most_of_a_class_are_said_once(tmp_path, capsys):
    hand_in(store := Store(tmp_path), "ab", flags=(SAVED,))
    assert flags(store) == [[SAVED.id]] * 2
    hand_in(store, "c", flags=(SAVED,))
    hand_in(store, "d")
    assert flags(store) == flags(store) == [[]] * 4
    results = list(store.results())
    terminal.show(Summary(store, results, 0, 0, False))
    for text in (capsys.readouterr().out, Parsed(class_page(results, lab_summary())).text):
        assert text.count("3 of 4 notebooks have saved results") == 1 and SAVED.id not in text

    hand_in(store, "ef")
    assert flags(store) == [[SAVED.id]] * 3 + [[]] * 3
    assert class_flags.notes(list(store.results())) == []
