"""Keeps the student's seed, and seeds whatever they left unseeded, so that every run is the same."""

import contextlib
import itertools
import random
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

import numpy as np

from grader.execution.protocol.messages import Seeded
from grader.execution.recorder.channel import Channel
from grader.execution.recorder.patching import wrap


class Seeds:
    def __init__(self, channel: Channel, forced: int | None, variables: dict[str, Any]) -> None:
        self._channel, self._forced, self._variables = channel, forced, variables
        self._told = 0
        np.random.seed(forced or 0)
        random.seed(forced or 0)
        # Where NumPy and `random` would ask the system for entropy, they get a count instead.
        entropy = itertools.count(1)
        vars(np.random.bit_generator)["randbits"] = lambda _: next(entropy)
        reseed = random.Random.seed

        def counted(generator: random.Random, a: Any = None, version: int = 2) -> None:
            reseed(generator, next(entropy) if a is None else a, version)

        random.Random.seed = counted  # type: ignore[method-assign, assignment]
        random.seed = vars(random)["_inst"].seed
        for name in ("seed", "default_rng"):
            wrap(np.random, name, self._seed)

    def seed_all(self, original: Callable[..., Any], seed: Any) -> Any:
        """For a function that seeds NumPy among others."""
        np.random.seed(seed)
        return original(seed if self._forced is None else self._forced)

    def _seed(self, original: Callable[..., Any], seed: Any = None) -> Any:
        if isinstance(seed, int | np.integer) and 0 <= seed < 2**63 and not self._is_a_librarys_import():
            if self._forced is not None:
                if not self._told:
                    self._replace_id(seed)
                seed = self._forced if not self._told or original.__name__ == "seed" else seed
            self._told += 1
            if self._told <= 10:
                self._channel.tell(Seeded(seed=int(seed)))
        return original(seed)

    def _is_a_librarys_import(self) -> bool:
        """SciPy, for one, seeds a generator to write its docstrings."""
        for frame, _ in traceback.walk_stack(None):
            if frame.f_globals is self._variables:
                break
            if frame.f_code.co_name == "<module>":
                return "-packages" in frame.f_code.co_filename
        return False

    def _replace_id(self, seed: object) -> None:
        """Puts the forced seed in the variable that held the student's ID, which later code seeds with."""
        named = {name for frame, _ in traceback.walk_stack(None) for name in self._globals_used(frame)}
        # Python shares small numbers, so a variable can hold the very same one by chance.
        shared = isinstance(seed, int) and seed <= 256
        for name, value in self._variables.items():
            if value is seed and (name in named or not shared):
                self._variables[name] = self._forced

    def _globals_used(self, frame: FrameType) -> tuple[str, ...]:
        return frame.f_code.co_names if frame.f_globals is self._variables else ()

    @contextlib.contextmanager
    def forced_on(self, model: Any) -> Iterator[None]:
        """Puts a forced seed in place of any number that the model was given, for the time of a fit."""
        given = {} if self._forced is None else model.get_params()
        own = {
            k: v for k, v in given.items() if k.endswith("random_state") and isinstance(v, int | np.integer)
        }
        if own:
            model.set_params(**dict.fromkeys(own, self._forced))
        try:
            yield
        finally:
            if own:
                model.set_params(**own)
