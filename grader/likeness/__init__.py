"""Finds submissions that are unusually alike, as leads for a person."""
