"""Runs inside the student's kernel and reports what the notebook does. The grader trusts none of it."""
