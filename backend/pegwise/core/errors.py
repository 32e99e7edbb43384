"""Errors whose text is meant for the user: each names the cause and what to do."""


class PegwiseError(Exception):
    """Root of every error that is shown without a traceback."""


class BadInput(PegwiseError):
    """A file or value that the user gave cannot be used."""


class TeachRefused(PegwiseError):
    """Teach ended in good order without a recipe. The cell is at rest and need not be halted."""


class Halted(PegwiseError):
    """The cell stands still because of Stop or a fault, and stays so until a person resets it."""


class Cancelled(PegwiseError):
    """Raised by a progress callback to end the work that called it."""
