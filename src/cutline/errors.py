"""The one error that bad input raises."""


class InputError(ValueError):
    """The input cannot give a right answer. The message names the cause and the remedy."""
