"""The kinds of value that a setting takes. Flags and YAML both give them as text."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from epsilean.errors import InputError
from epsilean.text import fold, quoted, suggestion

_TRUE = ("true", "yes", "t", "y", "1", "on")
_FALSE = ("false", "no", "f", "n", "0", "off")
_MAX_DIGITS = 60


@dataclass(frozen=True)
class Number:
    """A decimal from `low` to `high`, read exactly."""

    low: str
    high: str
    whole: bool = False

    @property
    def metavar(self) -> str:
        return "N" if self.whole else "X"

    def read(self, text: str, name: str) -> int | Fraction:
        try:
            number = Decimal(fold(text))
            valid = (
                Decimal(self.low) <= number <= Decimal(self.high)
                and abs(int(number.as_tuple().exponent)) <= _MAX_DIGITS
                and not (self.whole and number != int(number))
            )
        except InvalidOperation:
            valid = False
        if not valid:
            kind = "a whole number" if self.whole else "a number"
            hint = " Use a decimal point, and no thousands separator." if "," in text else ""
            raise InputError(
                f"{name} must be {kind} from {self.low} to {self.high}, not {quoted(text)}.{hint}"
            )
        return int(number) if self.whole else Fraction(number)


@dataclass(frozen=True)
class Switch:
    metavar = "BOOL"

    def read(self, text: str, name: str) -> bool:
        if fold(text) not in _TRUE + _FALSE:
            raise InputError(f"{name} must be true or false, not {quoted(text)}.")
        return fold(text) in _TRUE


@dataclass(frozen=True)
class Choice:
    """One of some names, in any letter case. YAML's null stands for the name None."""

    names: tuple[str, ...]
    metavar = "NAME"

    def read(self, text: str, name: str) -> str:
        wanted = "none" if fold(text) in ("null", "~") else fold(text)
        for known in self.names:
            if fold(known) == wanted:
                return known
        raise InputError(
            f"{name} must be one of {', '.join(self.names)}, not {quoted(text)}."
            + suggestion(text, self.names)
        )


Kind = Number | Switch | Choice
