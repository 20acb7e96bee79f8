"""The error that users are meant to read."""


class InputError(ValueError):
    """A file, setting or argument is wrong. The message names the place and the remedy."""
