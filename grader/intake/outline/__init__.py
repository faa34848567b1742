"""Finds the lab's headings in a notebook, and so each task's cells and each question's answer."""
