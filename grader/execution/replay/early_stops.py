"""Reuses a network that converged before `max_iter`: any higher cap would give the same network."""

from msgspec.structs import replace

from grader.execution.protocol.messages import FitJob, Job, Outcome


def uncapped(job: Job) -> tuple[Job, int] | None:
    """This job without its `max_iter`, as a cache key shared by every cap, and that `max_iter`."""
    match job:
        case FitJob(
            spec=["object", _, "MLPClassifier" | "MLPRegressor", {"solver": "sgd" | "adam"} as given],
            method="fit",
            model=None,
        ) if type(cap := given.get("max_iter")) is int:
            # As no kernel's job has this model, none can be mistaken for it.
            return replace(job, spec=[*job.spec[:3], given | {"max_iter": None}], model="uncapped"), cap
    return None


def stopped_before(outcome: Outcome, cap: int) -> bool:
    return 0 < len(outcome.loss_curve) < cap
