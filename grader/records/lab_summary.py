"""What pages need to know about a lab. It is stored beside the results, and holds no solution code."""

from msgspec import Struct


class TaskSummary(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    title: str
    points: float
    # The reference solution's figures, as base64 PNG.
    figures: tuple[str, ...] = ()
    # One check that falls short costs all of its points.
    all_or_nothing: bool = False


class QuestionSummary(Struct, frozen=True, kw_only=True):
    id: str
    label: str
    points: float
    prompt: str = ""
    # The model answer, for markers only.
    guide: str = ""
    # The tasks whose results the question is about.
    tasks: tuple[str, ...] = ()


class LabSummary(Struct, frozen=True, kw_only=True):
    format: int = 1
    name: str
    title: str
    tasks: tuple[TaskSummary, ...]
    questions: tuple[QuestionSummary, ...]
    data_credit: str = ""
    stand_in_data: bool = False
    # Hashes of the lab's own sentences and lines of code, in every edition. See `LabText`.
    own_text: tuple[str, ...] = ()
    # Those whose estimators are recorded, besides scikit-learn.
    libraries: tuple[str, ...] = ()

    @property
    def max_points(self) -> float:
        return sum(task.points for task in self.tasks) + sum(question.points for question in self.questions)
