"""Runs a notebook within limits, and returns a verified trace of what it did."""
