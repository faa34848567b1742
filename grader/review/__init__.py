"""Marking by people: the local web app, and the sheet for marking offline."""
