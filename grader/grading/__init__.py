"""Runs and judges one notebook, and then a whole class, on a process pool or a Dask cluster."""
