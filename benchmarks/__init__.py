"""Times the grader beside nbgrader, Otter and plain nbclient. Run `python -m benchmarks --help`."""
