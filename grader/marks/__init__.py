"""What people decide about a class: kept with its history, and laid over the automatic results."""
