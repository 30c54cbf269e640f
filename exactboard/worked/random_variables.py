"""Events and random variables, written as a textbook writes them."""

from exactboard.markov.random_variables import Observed, Operation, RandomVariable
from exactboard.numbers.scalars import Scalar, is_negative
from exactboard.results.numbers import text
from exactboard.worked.pieces import Exponent, Piece, Variable, compact, is_one_of, joined, number

# Operations that bind more tightly have higher ranks.
_COMPARISON, _FUNCTION = 3, 7
_RANKS = {"or": 0, "and": 1, "not": 2, "+": 4, "*": 5, "/": 5, "^": 6}
_RANKS |= dict.fromkeys(["abs", "min", "max"], _FUNCTION)
_NEGATED = {"=": "!=", "in": "notin"}


def written(variable: RandomVariable, within: int = 0) -> list[Piece]:
    """Return a random variable, in brackets if it binds less tightly than `within`."""
    if isinstance(variable, Observed):
        pieces = is_one_of(variable.time, [*map(text, variable.keys or ())])
        pieces[0] = Variable(variable.letter, compact(variable.time))
        if variable.keys is None:
            return pieces[:1]
        rank = _COMPARISON
    elif isinstance(variable, Operation):
        rank = _RANKS.get(variable.mark, _COMPARISON)
        pieces = _operation(variable, rank, is_outermost=not within)
    else:
        assert isinstance(variable, Scalar)
        return [number(variable, factor=within > _RANKS["+"] + 1)]
    return ["(", *pieces, ")"] if rank < within else pieces


def _operation(variable: Operation, rank: int, *, is_outermost: bool) -> list[Piece]:
    mark, (first, *rest) = variable.mark, variable.parts
    if mark == "not" and isinstance(first, Observed):
        time, relation, *keys = written(first)
        return [time, _NEGATED[str(relation)], *keys]
    if mark == "not":
        return ["not", *written(first, _COMPARISON + 1)]
    if mark == "^":
        return [*written(first, rank + 1), Exponent(written(rest[0]))]
    if rank == _FUNCTION:
        return [f"{mark}(", *joined(",", map(written, variable.parts)), ")"]
    if mark in "+*":
        return _arithmetic(variable, rank)
    mark = "," if mark == "and" and is_outermost else mark
    return joined(mark, (written(part, rank + 1) for part in variable.parts))


def _arithmetic(variable: Operation, rank: int) -> list[Piece]:
    """Return a sum or a product, with a minus or a division where a part is an inverse."""
    parts = list(variable.parts)
    if variable.mark == "+" and isinstance(parts[0], Scalar):
        parts = [*parts[1:], parts[0]]
    if variable.mark == "*" and isinstance(parts[0], Scalar) and is_negative(parts[0]):
        rest = parts[1:] if parts[0] == -1 else [-parts[0], *parts[1:]]
        return ["-", *_arithmetic(Operation("*", tuple(rest)), rank)]
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, Scalar) and is_negative(part):
            pieces += ["-", number(-part)]
        elif pieces and variable.mark == "*" and isinstance(part, Operation) and part.mark == "/":
            pieces += ["/", *written(part.parts[1], rank + 1)]
        else:
            term = written(part, rank + 1)
            pieces += term if not pieces or term[0] == "-" else [variable.mark, *term]
    return pieces
