"""The errors that users are meant to catch."""

from fractions import Fraction


class InputError(ValueError):
    """Something public is wrong: an argument, a schema, a header or a file's format."""


class BudgetExceeded(Exception):
    """A request costs more than what is left. Nothing was charged for it."""

    def __init__(self, message: str, remaining: Fraction = Fraction(0)) -> None:
        super().__init__(message)
        self.remaining = remaining


class VerificationError(Exception):
    """A receipt is well formed, but does not support the guarantee that it states."""
