"""Renders students' text, code and pictures as safe HTML."""
