"""Runs inside the student's kernel and reports what the notebook does. Nothing it says is trusted."""
