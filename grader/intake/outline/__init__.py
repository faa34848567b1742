"""Finds the lab's headings in a notebook, and so each task's cells and each question's answer.

It goes by text, not by cell ids: many notebooks have none, and students retype and reuse cells.
"""
