"""What a worked solution is made of, apart from how it is printed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import sympy

from exactboard.exact.numbers.scalars import Scalar, expression
from exactboard.notation.numbers import decimal, text

# The longest that a value stands whole in an equation.
LONGEST = 400


class Variable(NamedTuple):
    """A letter, with the state that it belongs to and the step that it is at, if any."""

    letter: str
    state: str | None = None
    step: str | None = None


class Value(NamedTuple):
    """A number or a formula. `factor` says that it needs brackets if it is a sum."""

    value: sympy.Expr
    factor: bool = False
    longest: int = LONGEST

    @property
    def stand_in(self) -> str | None:
        """What is shown in place of a value that is too long."""
        if len(text(self.value)) <= self.longest:
            return None
        return decimal(self.value, 10) or "(a formula too long for the page)"


class Array(NamedTuple):
    """A matrix, with names for its rows and its columns or without."""

    rows: Sequence[Sequence[sympy.Expr]]
    sides: Sequence[str] = ()
    heads: Sequence[str] = ()

    def unnamed(self) -> "Array":
        """Return the entries alone, as they stand in a product."""
        return Array(self.rows)


class Name(NamedTuple):
    """A state's name, which is the user's text."""

    words: str


# A string is our own notation, such as "=", "*" or "(I - Q)^-1".
Piece: TypeAlias = str | Variable | Value | Array | Name
Equation: TypeAlias = Sequence[Piece]


@dataclass(frozen=True)
class Step:
    """A sentence and its equations. `$` encloses mathematics, and `{}` takes one of the names."""

    sentence: str
    equations: Sequence[Equation] = ()
    names: Sequence[str] = ()


class Check(Step):
    """The last step, which comes after the answer."""


def number(value: Scalar, *, factor: bool = False, longest: int = LONGEST) -> Value:
    """Return a scalar as a piece."""
    return Value(expression(value), factor, longest)


def equal(*sides: Sequence[Piece]) -> list[Piece]:
    """Return an equation of the sides that aren't empty."""
    return joined("=", filter(None, sides))


def scaled(weight: Scalar | sympy.Expr, piece: Piece, longest: int = LONGEST) -> list[Piece]:
    """Return a multiple of a piece."""
    value = weight if isinstance(weight, sympy.Expr) else expression(weight)
    return [piece] if value == 1 else [Value(value, True, longest), "*", piece]


def added(values: Iterable[Scalar]) -> list[Piece]:
    """Return a sum, written out."""
    return joined("+", ([number(value)] for value in values))


def multiplied(values: Iterable[Scalar]) -> list[Piece]:
    """Return a product, written out."""
    return joined("*", ([number(value, factor=True)] for value in values))


def arrows(names: Iterable[str]) -> list[Piece]:
    """Return a path through some states."""
    return joined("->", ([Name(name)] for name in names))


def joined(mark: str, parts: Iterable[Sequence[Piece]]) -> list[Piece]:
    """Return the parts with a mark between them, or 0 if there are none."""
    pieces: list[Piece] = []
    for part in parts:
        pieces += [mark, *part]
    return pieces[1:] or ["0"]


def cut_short(equation: Equation) -> list[Value]:
    """Return the values in an equation, and in its matrices, that are too long to show."""
    values = [piece for piece in equation if isinstance(piece, Value)]
    arrays = [piece for piece in equation if isinstance(piece, Array)]
    values += [Value(entry) for array in arrays for row in array.rows for entry in row]
    return [value for value in values if value.stand_in]
