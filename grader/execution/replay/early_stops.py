"""A network that stops of its own accord is the same network under any higher `max_iter`."""

from msgspec.structs import replace

from grader.execution.protocol.messages import FitJob, Job, Outcome


def uncapped(job: Job) -> tuple[Job, int] | None:
    """The job that stands for this one under every cap, and this one's cap."""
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
