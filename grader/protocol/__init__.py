"""What the probe, the grader and its workers say to each other: plain data, never pickle from a kernel."""
