"""Flags that show only when a result is seen beside the others."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from grader.records.results import Flag, StudentResult
from grader.store.folder import Store

_NAMED = 5
# Flags that are about the grading, and not the students, once most of the class has them.
_ABOUT_THE_CLASS = {
    "saved-numbers": "have saved results that their code does not give here. "
    "The data or the library versions probably differ from those that the class used.",
}
# Two students alike may have copied from each other.
_LEAST_FOR_A_CLASS = 3
_OUTDATED = Flag(
    "outdated",
    "Kept from an earlier run, with another rubric, data, limits or version. "
    "Include this submission to grade it like the others.",
)


def update(store: Store, basis: str, compare_seeds: bool, default_seed: int | None) -> None:
    """Updates the flags. `basis` is the prefix of `inputs` in results graded with this run's settings.

    A lab without a `default_seed` has one seed for everybody.
    """
    results = list(store.results())
    common = _common(results)
    holders: defaultdict[int | None, list[str]] = defaultdict(list)
    for result in results if compare_seeds and default_seed is not None else ():
        # The default seed has a flag of its own.
        if result.seed not in (None, default_seed) and result.inputs.startswith(basis):
            holders[result.seed].append(result.student)
    for result in results:
        if not result.inputs:
            continue
        flags = [flag for flag in (*result.flags, *result.common_flags) if flag.id != _OUTDATED.id]
        if result.inputs.startswith(basis):
            flags = [flag for flag in flags if flag.id != "shared-id"]
            if len(sharing := holders[result.seed]) > 1:
                flags.append(_shared_id(result, sharing))
        else:
            flags.append(_OUTDATED)
        updated = replace(
            result,
            flags=tuple(flag for flag in flags if flag.id not in common),
            common_flags=tuple(flag for flag in flags if flag.id in common),
        )
        if updated != result:
            store.save(updated)


def notes(results: Sequence[StudentResult]) -> list[str]:
    """What is said once about the class, in place of a flag on each student."""
    graded = [result for result in results if result.status == "graded"]
    counts = Counter(name for result in graded for name in {flag.id for flag in result.common_flags})
    return [
        f"{counts[name]} of {len(graded)} notebooks {words}"
        for name, words in _ABOUT_THE_CLASS.items()
        if counts[name]
    ]


def _common(results: Sequence[StudentResult]) -> set[str]:
    graded = [result for result in results if result.status == "graded"]
    counts: Counter[str] = Counter()
    for result in graded:
        counts.update({flag.id for flag in (*result.flags, *result.common_flags)})
    least = max(_LEAST_FOR_A_CLASS, len(graded) // 2 + 1)
    return {name for name in _ABOUT_THE_CLASS if counts[name] >= least}


def _shared_id(result: StudentResult, sharing: list[str]) -> Flag:
    others = [student for student in sharing[: _NAMED + 1] if student != result.student][:_NAMED]
    more = f" and {rest} more" if (rest := len(sharing) - 1 - len(others)) else ""
    return Flag("shared-id", f"Seeds with {result.seed}, as does {', '.join(others)}{more}.")
