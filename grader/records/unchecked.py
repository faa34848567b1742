"""What a handout says of the private checks: only what they look at, and what they are worth."""

from typing import Literal

from msgspec import Struct

Need = Literal["number", "figure", "other"]
_WORDS: dict[Need, str] = {
    "number": "whether the results that it prints are right",
    "figure": "whether its figures are right",
    "other": "other checks of its work",
}


class Unchecked(Struct, frozen=True):
    """The private checks of one task that need the same thing of it."""

    task: str
    needs: Need
    points: float

    @property
    def words(self) -> str:
        return _WORDS[self.needs]
