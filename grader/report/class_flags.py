"""Flags that show only when a result is seen beside the others."""

from collections import defaultdict

from msgspec.structs import replace

from grader.records.results import Flag
from grader.store.folder import Store

_NAMED = 5
_OUTDATED = Flag(
    "outdated",
    "Kept from an earlier run, with another rubric, data, limits or version. "
    "Include this submission to grade it like the others.",
)


def update(store: Store, basis: str, compare_seeds: bool, default_seed: int | None) -> None:
    """Updates the flags. `basis` is the prefix of `inputs` in results graded with this run's settings."""
    results = list(store.results())
    holders: defaultdict[int | None, list[str]] = defaultdict(list)
    for result in results:
        # The default seed has a flag of its own.
        if compare_seeds and result.seed not in (None, default_seed) and result.inputs.startswith(basis):
            holders[result.seed].append(result.student)
    for result in results:
        if not result.inputs:
            continue
        if result.inputs.startswith(basis):
            flags = [flag for flag in result.flags if flag.id not in ("shared-id", _OUTDATED.id)]
            if len(sharing := holders[result.seed]) > 1:
                others = [student for student in sharing[: _NAMED + 1] if student != result.student][:_NAMED]
                more = f" and {rest} more" if (rest := len(sharing) - 1 - len(others)) else ""
                flags.append(
                    Flag("shared-id", f"Seeds with {result.seed}, as does {', '.join(others)}{more}.")
                )
        else:
            flags = [*(flag for flag in result.flags if flag.id != _OUTDATED.id), _OUTDATED]
        if tuple(flags) != result.flags:
            store.save(replace(result, flags=tuple(flags)))
