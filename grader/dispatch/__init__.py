"""Spreads a class over worker processes or a Dask cluster, and stores what comes back."""
