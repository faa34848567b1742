"""What a student's own check found. The terminal and the page both show this."""

from msgspec import Struct, field

from grader.records.unchecked import Need, Unchecked


class Advice(Struct, frozen=True):
    """`backticks` in the message mark code."""

    where: str
    message: str
    # The place on the page that says more.
    anchor: str = ""


class SelfCheck(Struct, frozen=True, kw_only=True):
    # Each of these is likely to cost points.
    problems: tuple[Advice, ...]
    notes: tuple[Advice, ...]
    # What the grader could not see, and the points that a person would decide for that.
    unseen: tuple[Advice, ...] = ()
    held: float = 0
    # What the private checks look at: in brief, and for each task.
    not_checked: tuple[Advice, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    # What to say of the things that those checks need and that are not there, by task.
    lacking: dict[str, dict[Need, str]] = field(default_factory=dict)
    points: float
    # What the public checks are worth, then the private ones, then the written answers.
    public: float
    private: float
    written: float

    @property
    def score(self) -> str:
        given = f"The public checks give {self.points:g} of their {self.public:g} points"
        return f"{given}, and leave {self.held:g} undecided." if self.held else f"{given}."

    @property
    def caveat(self) -> str:
        parts = {"in checks that are not public": self.private, "for written answers": self.written}
        rest = " and ".join(f"{points:g} {what}" for what, points in parts.items() if points)
        if not rest:
            return "This is not a grade. Only your instructor's run counts."
        other = self.private + self.written
        return (
            f"This is not a grade. Only your instructor can judge the other {other:g} "
            f"of the lab's {self.public + other:g} points: {rest}."
        )
