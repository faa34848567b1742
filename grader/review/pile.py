"""The class's answers to one question, in the order in which they are marked."""

from collections.abc import Collection
from functools import cached_property

from grader.review import turns
from grader.review.like_answers import BLANK, PLACEHOLDER, Outcome
from grader.review.session import Answer, ReviewSession


class Pile:
    def __init__(self, session: ReviewSession, question: str) -> None:
        found = {answer.alias: answer for answer in session.answers(question)}
        self._like = session.like_answers(question, {alias: a.question for alias, a in found.items()})
        self.answers = {alias: found[alias] for alias in self._like.order}

    @cached_property
    def marked(self) -> dict[str, Outcome]:
        return {alias: answer.outcome for alias, answer in self.answers.items() if answer.state == "marked"}

    def marked_answer(self, alias: str) -> Answer | None:
        return self.answers[alias] if alias in self.marked else None

    def free(self, taken: Collection[str], alias: str | None = None) -> list[str]:
        """Those to mark after `alias`. Whoever has an answer open has its whole group."""
        groups = self._like.groups
        busy = {groups[other] for other in taken if other in groups}
        waiting = [other for other in self.answers if other == alias or other not in self.marked]
        return [other for other in turns.after(waiting, alias, bool(taken)) if groups[other] not in busy]

    def offers(self, alias: str) -> list[Answer]:
        """The marked answers whose marks may suit this unmarked one, the likeliest first."""
        if self.answers[alias].state != "pending":
            return []
        return [self.answers[other] for other in self._like.offers(alias, self.marked)]

    def kind(self, alias: str) -> str:
        """What an answer of this one's group is called."""
        names: dict[object, str] = {BLANK: "blank", PLACEHOLDER: "placeholder"}
        return names.get(self._like.groups[alias], "identical answer")

    def twins(self, alias: str) -> list[Answer]:
        """The other answers of this one's group."""
        groups = self._like.groups
        return [a for other, a in self.answers.items() if other != alias and groups[other] == groups[alias]]

    def followers(self, alias: str) -> list[Answer]:
        """The twins that have their mark from the group, and not from being looked at."""
        return [twin for twin in self.twins(alias) if twin.mark.with_group and twin.state == "marked"]

    def to_share_with(self, alias: str) -> list[Answer]:
        """The twins that nobody has begun to mark, and the followers whose mark is not this one's."""
        untouched = [twin for twin in self.twins(alias) if twin.state == "pending" and not twin.mark.comments]
        return untouched + [
            a for a in self.followers(alias) if self.marked[a.alias] != self.marked.get(alias)
        ]


def versions(answers: Collection[Answer]) -> list[tuple[str, int]]:
    """What a change to these answers, or a copy of their marks, rests on."""
    return [(answer.alias, answer.entry.version) for answer in answers]
