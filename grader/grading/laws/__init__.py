"""The laws that any rubric must keep, tried by changing recorded runs and judging them again."""
