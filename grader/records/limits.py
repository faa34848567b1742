"""How much one notebook may use. docs/safety.md states these for users."""

from msgspec import Struct

MB = 2**20


class Limits(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    cell_seconds: float = 600
    notebook_seconds: float = 1800
    memory_bytes: int = 4096 * MB
    processes: int = 32
    threads: int = 512
    restarts: int = 5
    file_bytes: int = 512 * MB
    files: int = 10_000
    # The files handed in beside the notebook: room for modules, settings and a small table, not a data set.
    handed_in_files: int = 200
    handed_in_bytes: int = 20 * MB
    # What is kept of a run. Most are per cell, so that a flood cannot crowd out later tasks.
    cell_text: int = 200_000
    notebook_text: int = 1_000_000
    cell_picture_bytes: int = 1 * MB
    notebook_picture_bytes: int = 2 * MB
    cell_figures: int = 100
    cell_trace_bytes: int = 32 * MB
    notebook_trace_bytes: int = 128 * MB
