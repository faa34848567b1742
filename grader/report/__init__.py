"""Totals, pages and similarity. Each is computed from the stored results and marks."""
