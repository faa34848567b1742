"""Where people mark: a local web app, and a spreadsheet that goes out and comes back."""
