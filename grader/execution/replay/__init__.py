"""Recomputes what a notebook claims, outside its process, on stock libraries."""
