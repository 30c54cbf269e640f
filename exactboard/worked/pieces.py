"""What a worked solution is made of, apart from how it is printed.

Our own notation is plain text that each format sets in its own way: `h_i`, `p_ij^(n)`, `P^-1`,
`pi`, `sum_j`, `oo`, `>=`, `->`. It stands in equations as strings, and in sentences between `$`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import sympy

from exactboard.numbers.scalars import Scalar, expression, is_negative
from exactboard.results.numbers import decimal, text

# The longest that a value stands whole in an equation.
LONGEST = 400
# The same for a number among many others, as in a matrix.
SHORT = 30
# What stands between two equations on one line.
APART = ", "
# The Greek letters that our notation spells out.
GREEK = {"pi": "π", "lambda": "λ", "gamma": "γ", "theta": "θ", "mu": "μ", "tau": "τ"}  # noqa: RUF001
GREEK |= {"alpha": "α", "nu": "ν", "rho": "ρ", "sigma": "σ", "phi": "φ", "eta": "η"}  # noqa: RUF001
GREEK |= {"beta": "β"}


class Variable(NamedTuple):
    """A letter, with the state or the two states that it belongs to, and the step that it is at."""

    letter: str
    state: str | tuple[str, str] | None = None
    step: str | None = None


class Unknown(sympy.Symbol):  # type: ignore[misc]
    """A letter of our own within a formula, as opposed to a symbol of the model."""


class Value(NamedTuple):
    """A number or a formula. `factor` says that it needs brackets if it is a sum."""

    value: sympy.Expr
    factor: bool = False
    longest: int = LONGEST

    @property
    def abbreviation(self) -> str | None:
        """What is shown in place of a value that is too long."""
        if len(text(self.value)) <= self.longest:
            return None
        return decimal(self.value, 10) or "(a formula too long for the page)"


class Array(NamedTuple):
    """A matrix, perhaps with names for its rows and columns, or with a `bar` before a column."""

    rows: Sequence[Sequence[sympy.Expr]]
    row_names: Sequence[str] = ()
    column_names: Sequence[str] = ()
    bar: int | None = None

    @property
    def cells(self) -> list[list[Value]]:
        """The entries as pieces."""
        return [
            [Value(x, longest=SHORT if x.is_Rational else LONGEST) for x in r] for r in self.rows
        ]

    def unnamed(self) -> "Array":
        """Return the entries alone, as they stand in a product."""
        return Array(self.rows)


class Name(NamedTuple):
    """A state's name, which is the user's text."""

    words: str


class Exponent(NamedTuple):
    """The power that the piece before it is raised to."""

    pieces: Sequence["Piece"]


Piece: TypeAlias = str | Variable | Value | Array | Name | Exponent
Equation: TypeAlias = Sequence[Piece]


@dataclass(frozen=True)
class Step:
    """A sentence and its equations. `$` encloses mathematics, and `{}` takes one of the names.

    A name is the user's text, or an equation to set within the sentence.
    """

    sentence: str
    equations: Sequence[Equation] = ()
    names: Sequence[str | Equation] = ()

    def filled(self, words: Callable[[str], str], mathematics: Callable[[Equation], str]) -> str:
        """Return the sentence, with its names and its mathematics as a format sets them."""
        names = iter(self.names)

        def written(found: re.Match[str]) -> str:
            name = [found[1]] if found[1] else next(names)
            return words(name) if isinstance(name, str) else mathematics(name)

        return re.sub(r"\$(.*?)\$|\{\}", written, self.sentence)


@dataclass(frozen=True)
class Goal(Step):
    """A method's first step: the question in words.

    `symbol` gives what the answer is called. For an entry of a table, it is given the key.
    """

    symbol: Callable[[str], Equation] = field(default=lambda _: [], compare=False)


class Answer(Step):
    """The answer, where a method states it itself because it is no number or table."""


class Check(Step):
    """A method's last step, which is put after the answer."""


def number(value: Scalar, *, factor: bool = False, longest: int = LONGEST) -> Value:
    """Return a scalar as a piece."""
    return Value(expression(value), factor, longest)


def equal(*sides: Sequence[Piece]) -> list[Piece]:
    """Return an equation of the sides that aren't empty and don't repeat the one before."""
    kept = [list(side) for side in sides if side]
    return joined("=", (x for k, x in enumerate(kept) if not k or _bare(x) != _bare(kept[k - 1])))


def _bare(side: Sequence[Piece]) -> list[object]:
    return [text(piece.value) if isinstance(piece, Value) else piece for piece in side]


def scaled(weight: Scalar | sympy.Expr, piece: Piece, longest: int = LONGEST) -> list[Piece]:
    """Return a multiple of a piece."""
    value = weight if isinstance(weight, sympy.Expr) else expression(weight)
    return [piece] if value == 1 else [Value(value, True, longest), "*", piece]


def linear(
    constant: Scalar, terms: Iterable[tuple[Scalar, Equation]], longest: int = LONGEST
) -> list[Piece]:
    """Return a constant plus multiples of some pieces, with no 0, no factor 1 and no "+ -"."""
    pieces: list[Piece] = [number(constant, longest=longest)] if constant else []
    for weight, term in terms:
        if not weight:
            continue
        if is_negative(weight):
            pieces.append("-")
            weight = -weight
        elif pieces:
            pieces.append("+")
        pieces += [*scaled(weight, term[0], longest), *term[1:]]
    return pieces or ["0"]


def row_vector(values: Iterable[Scalar]) -> Array:
    """Return a matrix of one row."""
    return Array([[*map(expression, values)]])


def in_braces(names: Iterable[str]) -> list[Piece]:
    """Return a set of states."""
    return ["{", *joined(",", ([Name(name)] for name in names)), "}"]


def compact(time: object) -> str:
    """Return a time as it stands in a subscript or a superscript."""
    return str(time).replace(" ", "").replace("**", "^").replace("*", "")


def is_one_of(time: object, names: Sequence[str]) -> list[Piece]:
    """Return the event that the chain is in one of some states at a time."""
    at = Variable("X", compact(time))
    return [at, "=", Name(names[0])] if len(names) == 1 else [at, "in", *in_braces(names)]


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


def nested(equation: Equation) -> Iterator[tuple[Piece, int]]:
    """Yield each piece with the number of brackets that are open before it."""
    depth = 0
    for piece in equation:
        yield piece, depth
        if isinstance(piece, str):
            depth += sum(map(piece.count, "([{")) - sum(map(piece.count, ")]}"))


def too_long(equation: Equation) -> list[Value]:
    """Return the values in an equation, and in its matrices, that are too long to show."""
    values = [piece for piece in equation if isinstance(piece, Value)]
    arrays = [piece for piece in equation if isinstance(piece, Array)]
    values += [cell for array in arrays for row in array.cells for cell in row]
    return [value for value in values if value.abbreviation]
