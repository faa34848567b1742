"""The errors that users are meant to read."""


class UserError(Exception):
    """Bad input. The message names the cause and what to do, and is shown without a traceback."""


class MachineFault(Exception):
    """The machine failed, and the same command may well succeed. No notebook or lab is to blame."""
