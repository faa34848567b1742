"""The output folder: each student's result, and the marks that people give."""
