"""Finds submissions and reads them, without running anything."""
