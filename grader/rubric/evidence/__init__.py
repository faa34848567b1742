"""A trace, read the way a marker would: models, searches, printed numbers and plots."""
