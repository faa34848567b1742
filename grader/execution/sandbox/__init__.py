"""Starts confined processes."""
