"""Watches the libraries that train models. A lab with only test cells does without it."""

import sys
from collections.abc import Callable

from grader.execution.protocol.messages import Noticed
from grader.execution.recorder.adapters.library_import import Libraries
from grader.execution.recorder.adapters.sklearn_models import Estimators
from grader.execution.recorder.adapters.sklearn_searches import Searches
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import PatchDetector, wrap
from grader.execution.recorder.seeds import Seeds


class Models:
    def __init__(
        self, channel: Channel, seeds: Seeds, libraries: tuple[str, ...], place: Callable[[], tuple[int, int]]
    ) -> None:
        self._channel, self._seeds, self._place = channel, seeds, place
        self._estimators = Estimators(channel, seeds)
        self._searches = Searches(channel, self._estimators, seeds)
        Libraries(channel, self._estimators, libraries)
        self._flushes = [self._estimators.flush]
        self._patches = PatchDetector("sklearn")
        self._estimators.before_fit = self.notice_patches

    def watch_keras(self) -> None:
        from grader.execution.recorder.adapters.keras_models import Networks

        self._flushes.append(Networks(self._channel, self._place).flush)
        wrap(sys.modules["keras.utils"], "set_random_seed", self._seeds.seed_all)

    def end_statement(self) -> None:
        for flush in self._flushes:
            flush()
        self._searches.notice_edits()

    def notice_patches(self) -> None:
        if changed := self._patches.broken():
            self._estimators.stock = False
            self._channel.tell(Noticed(kind="patched", detail=", ".join(sorted(changed))))
