"""What a student's own check found. The terminal and the page both show this."""

from msgspec import Struct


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
    points: float
    # What the public checks are worth, then the private ones, then the written answers.
    public: float
    private: float
    written: float

    @property
    def caveat(self) -> str:
        parts = {"in checks that are not public": self.private, "for written answers": self.written}
        rest = " and ".join(f"{points:g} {what}" for what, points in parts.items() if points)
        if not rest:
            return "This is not a grade. Only your instructor's run counts."
        unseen = self.private + self.written
        return (
            f"This is not a grade. Only your instructor can judge the other {unseen:g} "
            f"of the lab's {self.public + unseen:g} points: {rest}."
        )
