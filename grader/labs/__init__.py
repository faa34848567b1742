"""Loads a lab's folders: its description, data and notebooks."""
