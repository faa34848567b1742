"""Pages and sheets. Each is a view of stored results."""
