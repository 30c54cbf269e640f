"""The arithmetic that a question may do with answers."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import reduce

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.numbers.balls import (
    PRECISION_LOCK,
    Guarded,
    always_guarded,
    guarded,
    sign_of,
    unguarded,
)
from exactboard.numbers.enclosure import Enclosure
from exactboard.numbers.irrationals import IrrationalError
from exactboard.numbers.long_numbers import square_root
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import OPERATORS, combined, scalar
from exactboard.numbers.scalars import Scalar, expression, require_result
from exactboard.questions.arguments import counting_symbol, is_formula, whole_number
from exactboard.results.matrix import NamedMatrix, power
from exactboard.results.numbers import shortened
from exactboard.transient.eigenvalues import Spectrum

# Sympy works out roots and their powers by factoring, which only small exponents can afford.
_MOST_EXPONENT = 100
_MOST_DERIVATIVES = 20
_BY_ZERO = "It divides by zero. Correct the denominator."


def calculate(left: object, mark: str, right: object) -> sympy.Expr:
    """Return `left mark right`, in lowest terms if it is rational.

    >>> calculate(sympy.Symbol("p") ** 2 - 1, "/", sympy.Symbol("p") + 1)
    p - 1
    """
    if isinstance(left, NamedMatrix) and mark == "^":
        return power(left, matrix_exponent(left, right))
    return _on_numbers(as_number(left), mark, as_number(right))


def _on_numbers(left: sympy.Expr, mark: str, right: sympy.Expr) -> sympy.Expr:
    if isinstance(left, Enclosure) or isinstance(right, Enclosure):
        if mark == "^" and isinstance(right, Enclosure):
            raise ExactboardError("An enclosure can't be an exponent. Use its lower or upper.")
        if mark == "/" and right == 0:
            raise ExactboardError(_BY_ZERO)
        return left**right if mark == "^" else OPERATORS[mark](left, right)
    first, second = _rational(left), _rational(right)
    if first is not None and second is not None and (mark != "^" or right.is_Integer):
        with suppress(IrrationalError):
            return expression(combined(first, mark, second))
    with PRECISION_LOCK:
        return guarded(_irrational(left, mark, right))


def _irrational(left: sympy.Expr, mark: str, right: sympy.Expr) -> sympy.Expr:
    # Sympy would cancel a divisor that is 0 in disguise.
    if mark == "/" and isinstance(right, Guarded) and not sign_of(right):
        raise ExactboardError(_BY_ZERO)
    result = (
        _power(left, right) if mark == "^" else OPERATORS[mark](unguarded(left), unguarded(right))
    )
    if result.has(sympy.nan, sympy.zoo):
        raise ExactboardError(
            f"{shortened(left)} {mark} {shortened(right)} has no value. Ask for its parts alone."
        )
    return result


def matrix_exponent(matrix: NamedMatrix, exponent: sympy.Expr | int) -> sympy.Expr | int:
    """Return an exponent as a whole number, `oo` or a formula, if the matrix has such a power."""
    if matrix.has(sympy.oo):
        raise ExactboardError("A matrix with infinite entries has no powers. Ask for its entries.")
    if exponent is sympy.oo:
        return exponent
    if is_formula(exponent):
        counting_symbol(exponent, [symbol.name for symbol in matrix.free_symbols])
        return exponent
    return whole_number(exponent, "A power of a matrix", 0)


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    """Return a power that isn't rational, unless its exponent is too costly."""
    sizes = [max(abs(x.p), x.q) for x in exponent.atoms(sympy.Rational)]
    sizes += [
        abs(x.exp.p) * max(sizes, default=1)
        for x in unguarded(base).atoms(sympy.Pow)
        if x.exp.is_Rational
    ]
    if max(sizes, default=0) > _MOST_EXPONENT or (exponent.is_number and not exponent.is_Rational):
        raise LimitError(
            f"A power that isn't rational needs a fraction of terms up to {_MOST_EXPONENT} "
            "for its exponent. Use a simpler one."
        )
    if base.is_negative and not exponent.is_Integer and exponent.is_number:
        raise ExactboardError(f"{shortened(base)} is negative, so it has no real root.")
    return square_root(base) if exponent == sympy.S.Half else base**exponent


def as_number(value: object) -> sympy.Expr:
    """Return an answer as a number, a formula or an enclosure, or say what to ask for instead."""
    if type(value) is int:
        return expression(value)
    if isinstance(value, sympy.MatrixBase):
        raise ExactboardError(
            "A matrix is not a number. Ask for a power or an entry, as in (matrix^2)[0, 1]."
        )
    if isinstance(value, Spectrum):
        raise ExactboardError("The eigenvalues are several numbers. Ask for their min, max or sum.")
    if isinstance(value, Mapping):
        raise ExactboardError("A table is not a number. Ask for an entry, as in after(3)[0].")
    if isinstance(value, sympy.Expr | Enclosure):
        return value
    what = quoted(value) if isinstance(value, str | bool) else "A list or other result"
    raise ExactboardError(f"{what} is not a number. Arithmetic needs one, such as length.mean.")


def _rational(value: sympy.Expr) -> Scalar | None:
    """Return a fraction or a rational function as a scalar, or None for any other value."""
    try:
        return scalar(value)
    except LimitError:
        raise
    except ExactboardError:
        return None


def _items(values: tuple[object, ...]) -> tuple[object, ...]:
    """Return a function's arguments, or the entries of its one table or list."""
    if len(values) == 1 and isinstance(values[0], Spectrum):
        return tuple(values[0].repeated())
    if len(values) == 1 and isinstance(values[0], Mapping):
        return tuple(values[0].values())
    return tuple(values[0]) if len(values) == 1 and isinstance(values[0], list | tuple) else values


def _len(collection: object) -> sympy.Integer:
    if not isinstance(collection, Mapping | list | tuple):
        raise ExactboardError("len counts a list or a table. Give one, as in len(states).")
    return sympy.Integer(len(_items((collection,))))


def _sum(*values: object) -> sympy.Expr:
    if len(values) == 1 and isinstance(values[0], Spectrum):
        return values[0].trace
    return reduce(lambda total, x: calculate(total, "+", x), _items(values), sympy.Integer(0))


def _abs(value: object) -> sympy.Expr:
    with PRECISION_LOCK:
        return guarded(abs(always_guarded(as_number(value))))


def _min(*values: object) -> sympy.Expr:
    return _extreme(min, sympy.Min, values)


def _max(*values: object) -> sympy.Expr:
    return _extreme(max, sympy.Max, values)


def _extreme(
    choose: Callable[..., sympy.Expr], unevaluated: type, values: tuple[object, ...]
) -> sympy.Expr:
    numbers = [always_guarded(as_number(x)) for x in _items(values)]
    if not numbers:
        raise ExactboardError(f"{choose.__name__} needs a number. Give some, or a table or a list.")
    if any(isinstance(x, sympy.Expr) and x.is_extended_real is False for x in numbers):
        raise ExactboardError("Complex numbers have no order. Compare their abs.")
    if any(x.free_symbols for x in numbers):
        with PRECISION_LOCK:
            return unevaluated(*map(unguarded, numbers))
    return guarded(choose(numbers))


def _sqrt(value: object) -> sympy.Expr:
    return calculate(value, "^", sympy.S.Half)


def _exp(value: object) -> sympy.Expr:
    if isinstance(number := as_number(value), Enclosure) or number.has(sympy.exp):
        raise ExactboardError("exp needs an exact number or a formula, with no exp in it.")
    with PRECISION_LOCK:
        return guarded(sympy.exp(unguarded(number)))


def _diff(value: object, symbol: object, times: object = 1) -> sympy.Expr:
    if not isinstance(symbol, sympy.Symbol):
        raise ExactboardError(f"diff needs a symbol second, not {quoted(symbol)}. Name one.")
    order = whole_number(times, "diff's order", 0)
    if order > _MOST_DERIVATIVES:
        raise LimitError(f"diff goes up to order {_MOST_DERIVATIVES}. Ask for a lower one.")
    return derivative(as_number(value), symbol, order)


def derivative(value: sympy.Expr, symbol: sympy.Symbol, order: int) -> sympy.Expr:
    """Return a derivative, in lowest terms if it is rational."""
    if value.is_infinite:
        raise ExactboardError("oo has no derivative. For the games that end, ask given().")
    if isinstance(value, Enclosure):
        return sympy.Integer(0) if order else value
    function = _rational(value)
    if function is None:
        return sympy.diff(value, symbol, order)
    for _ in range(order):
        if not isinstance(function, RationalFunction):
            return sympy.Integer(0)
        require_result(function)
        function = function.derivative(symbol.name)
    return expression(function)


# The functions that a question may call.
FUNCTIONS: dict[str, Callable[..., object]] = {
    "sum": _sum,
    "len": _len,
    "sqrt": _sqrt,
    "exp": _exp,
    "diff": _diff,
    "abs": _abs,
    "min": _min,
    "max": _max,
}
