"""The messages between kernel, grader and workers: plain data, and never pickle from a kernel."""
