"""Private checks. Only the instructor's run has them."""

from checks import train

from grader.rubric import Findings, Model, Work, expect


@train.check("Prints its test error", points=2)
def test_error(work: Work, tree: Model) -> Findings:
    return expect.prints_error(work, tree, "test")
