"""An autograder for machine-learning notebooks. It knows no lab; see `grader.rubric` to write one."""
