"""Finds the fit that left a model as it now is, whatever the notebook has since called or copied it."""

from grader.execution.protocol.messages import State
from grader.records.codec import digest


class FitLookup:
    def __init__(self) -> None:
        self._attributes: dict[frozenset[str], None] = {}
        self._latest: dict[str, int] = {}

    def add(self, fit: int, state: State, spec: object) -> None:
        self._attributes[frozenset(state)] = None
        self._latest[digest(state)] = self._latest[digest(state, spec)] = fit

    def find(self, state: State, spec: object = None) -> int | None:
        """The latest such fit. Different settings can give the same model, so these are preferred."""
        # A notebook may hang attributes of its own on a model.
        views = [{name: state[name] for name in names} for names in self._attributes if names <= state.keys()]
        for keys in ([digest(view, spec) for view in views], map(digest, views)):
            if fits := [self._latest[key] for key in keys if key in self._latest]:
                return max(fits)
        return None
