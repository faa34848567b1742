"""Brings an output folder's totals, flags and pages up to date with its results and marks."""
