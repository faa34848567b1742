"""Runs a notebook with nbclient, within limits."""
