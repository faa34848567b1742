import shutil

import pytest
import tiny_lab

from grader.errors import UserError
from grader.labs.lab import locate
from grader.labs.solution import Solution
from grader.labs.variants import demo_class, mistakes, with_mistake


@pytest.fixture
def lab(tmp_path):
    return tiny_lab.write(tmp_path.resolve() / "course")


def test_a_lab_is_found_by_its_folder_or_either_half(lab):
    assert [locate(str(path)) for path in (lab.root, lab.public, lab.private)] == [lab] * 3


def test_a_folder_of_several_labs_asks_for_one(lab):
    shutil.copytree(lab.public, lab.public.with_name("other"))
    with pytest.raises(UserError, match=r"several labs.*assignment/other"):
        locate(str(lab.root))


def test_an_unknown_lab_lists_the_bundled_ones():
    with pytest.raises(UserError, match=f"no lab 'nothing'.*{locate().name}"):
        locate("nothing")


def test_the_public_half_loads_alone(lab):
    shutil.rmtree(lab.private)
    alone = locate(str(lab.root))
    assert (alone.settings.max_points, alone.settings.default_seed, alone.rubric_files) == (9, 1234, [])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("telltales", "teltales", "teltales"),
        ("points = 3", "points = -3", "points"),
        ('id = "line"', 'id = "tree"', "'tree' names two"),
        ('["tree"]', '["bush"]', "'bush', which is not a task"),
        ('["points', '["(points', "not a regular expression"),
        ("title =", "title", "line 2"),
        ("seed_line", "limits = { cell_second = 3 }\nseed_line", "cell_second"),
    ],
)
def test_a_mistake_in_the_settings_is_named(lab, old, new, cause):
    tiny_lab.change(lab.public / "lab.toml", old, new)
    with pytest.raises(UserError, match=rf"lab\.toml.*{cause}"):
        _ = lab.settings


def test_settings_saved_on_windows_are_the_same(lab):
    file, clean = lab.public / "lab.toml", lab.settings
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert locate(str(lab.root)).settings == clean


def test_earlier_editions_skip_comments(lab):
    (lab.public / "editions.txt").write_text("# 2022\nabc\n\ndef\n")
    assert lab.earlier_editions() == ["abc", "def"]


def test_only_what_can_change_a_grade_is_among_the_files(lab):
    for stray in ("__pycache__/data.pyc", ".ipynb_checkpoints/x.ipynb", "data/points.csv"):
        (lab.public / stray).parent.mkdir()
        (lab.public / stray).touch()
    names = sorted(name.rpartition("/")[2] for name in lab.files())
    assert names == ["data.py", "lab.toml", "rubric.py", "solution.ipynb"]


def test_without_a_demo_file_the_class_is_the_solution_and_its_mistakes(lab):
    notebooks = demo_class(lab)
    assert {name: b"max_depth=9" in each for name, each in notebooks.items()} == {
        "full-marks": False,
        "too-deep": True,
    }


def test_a_demo_student_has_their_own_seed_work_and_answers(lab):
    (lab.private / "demo.toml").write_text(
        'edits = [["max_depth=9", "max_depth=8"]]\n[[student]]\nname = "a"\nseed = 77\n'
        'mistakes = ["too-deep"]\nskips = ["line"]\nanswers = { why = "Mine." }'
    )
    text = demo_class(lab)["a"].decode()
    assert all(each in text for each in ("ID = 77", "max_depth=8", "Mine.", "# TODO: your code here"))
    assert not any(each in text for each in ("C=3", "memorise", "SOLUTION"))


def test_a_mistake_must_fit_the_solution(lab):
    tiny_lab.change(lab.private / "mistakes.toml", "max_depth=2", "max_depth=3")
    with pytest.raises(UserError, match=r"too-deep in mistakes\.toml.*not 0 times"):
        with_mistake(Solution.of(lab), mistakes(lab)[0])
    tiny_lab.change(lab.private / "mistakes.toml", '"tree"', '"bush"')
    with pytest.raises(UserError, match="not a task"):
        mistakes(lab)


def test_the_default_labs_stub_demo_and_mistakes_fit_its_solution():
    lab = locate()
    solution = Solution.of(lab)
    assert lab.stub.read_bytes() == solution.stub().ipynb()
    edited = [*demo_class(lab).values(), *(with_mistake(solution, each).ipynb() for each in mistakes(lab))]
    assert len({solution.ipynb(), *edited}) == len(edited) + 1
