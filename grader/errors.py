"""The errors that users are meant to read."""


class UserError(Exception):
    """Bad input. The message names the cause and what to do, and is shown without a traceback."""
