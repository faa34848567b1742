"""Turns each library's objects into the same plain claims."""
