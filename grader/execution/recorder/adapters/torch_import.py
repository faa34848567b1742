"""Makes PyTorch give the same run each time, in one process. Its models are not recorded."""

from collections.abc import Callable
from typing import Any

from grader.execution.recorder.import_hook import AfterImport
from grader.execution.recorder.patching import wrap


def install(seed: int) -> None:
    def adapt(torch: Any) -> None:
        torch.manual_seed(seed)
        wrap(torch.utils.data.DataLoader, "__iter__", _without_workers)

    AfterImport(lambda name: name == "torch", adapt)


def _without_workers(original: Callable[..., Any], loader: Any) -> Any:
    """Workers pass batches through shared memory, which confinement refuses."""
    __tracebackhide__ = True
    own = loader.num_workers, loader.timeout
    loader.num_workers = loader.timeout = 0
    try:
        return original(loader)
    finally:
        loader.num_workers, loader.timeout = own
