"""The values of sympy's formulas, in flint's ball arithmetic.

Sympy evaluates a sum with about 100 spare digits, and past those returns noise. But a probability
in continuous time is a sum of terms near 1, however small it is itself. So such a formula is
`Guarded`: its floats and comparisons come from balls, with as many bits as the cancellation needs.
"""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import RLock
from typing import cast

import sympy
from flint import acb, acb_poly, arb, ctx, fmpq, fmpz_poly
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.printer import Printer

from exactboard.errors import ExactboardError
from exactboard.storable import storable

# Flint has one precision for the whole process. So has mpmath, which sympy sets and puts back
# whenever it tests the sign of an irrational number. Threads take turns at both.
PRECISION_LOCK = RLock()
# The bits that a formula may lose as its terms cancel, in the order in which they are tried.
SPARE_BITS = (160, 1 << 10, 1 << 12, 1 << 14, 1 << 16)
# The correct bits that are enough for a float, or for a sign.
_FLOAT_BITS = 64

_FUNCTIONS: dict[type, Callable[..., acb]] = {
    sympy.Add: lambda *terms: sum(terms, acb(0)),
    sympy.Mul: lambda *factors: math.prod(factors, start=acb(1)),
    sympy.Pow: pow,
    sympy.Abs: lambda x: acb(abs(x)),
    sympy.exp: acb.exp,
    sympy.cos: acb.cos,
    sympy.sin: acb.sin,
    type(sympy.E): lambda: acb(1).exp(),
    # What the sums and products of infinite chains come to.
    sympy.log: acb.log,
    sympy.LambertW: acb.lambertw,
    sympy.gamma: acb.gamma,
    sympy.factorial: lambda x: (x + 1).gamma(),
    sympy.polygamma: lambda order, x: x.polygamma(order),
    sympy.zeta: acb.zeta,
    type(sympy.pi): acb.pi,
    type(sympy.EulerGamma): lambda: acb(arb.const_euler()),
}


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Work in balls of so many bits. All arithmetic on balls belongs in such a block."""
    with PRECISION_LOCK, ctx.workprec(bits):
        yield


@lru_cache(1024)
def ball_of(number: sympy.Expr, bits: int) -> arb | None:
    """Return a ball around a formula, worked out in so many bits; None if it is no real number.

    The formula may have what answers have: arithmetic, roots, sums, and the functions above.
    """
    with working_precision(bits):
        try:
            value = _value(number, {})
        except KeyError:
            return None
    if value.imag.is_zero():
        return value.real
    # A root of a ball that reaches below 0 isn't real, but more bits may show that it is.
    return arb("nan") if value.imag.contains(0) else None


def ends_of(ball: arb) -> tuple[fmpq, fmpq]:
    """Return a ball's lower and upper bound."""
    return ball.lower().fmpq(), ball.upper().fmpq()


def accurate_ball(number: sympy.Expr, bits: int) -> arb | None:
    """Return a ball with so many correct bits; None if the number isn't real, or may be 0."""
    for spare in SPARE_BITS:
        ball = ball_of(number, bits + spare)
        if ball is None or ball.rel_accuracy_bits() >= bits:
            return ball
    return None


def evaluated(number: sympy.Expr, bits: int) -> sympy.Float | None:
    """Return a formula's value as sympy's `evalf` wants it."""
    # Sympy asks again and again, each time for a few more bits.
    if (ball := accurate_ball(number, 1 << (bits + 20).bit_length())) is None:
        return None
    mantissa, exponent = map(int, ball.mid().man_exp())
    return sympy.Float(mantissa, precision=bits) * sympy.Float(2) ** exponent


def scientific(number: sympy.Expr, digits: int) -> tuple[fmpq, fmpq, int] | None:
    """Return bounds on m that agree to so many digits, and k, where the number is m·10ᵏ.

    As a fraction, a number such as exp(−10¹²) would fill the memory.
    """
    bits = 4 * digits
    if (ball := accurate_ball(number, bits)) is None:
        return None
    with working_precision(bits + ball.mid().man_exp()[1].bit_length() + 30):
        power = int(abs(ball).log_base(10).mid().floor().fmpq()) if ball != 0 else 0
        scaled = ball / arb(10) ** power
        return scaled.lower().fmpq(), scaled.upper().fmpq(), power


def _value(formula: sympy.Expr, roots: dict[sympy.Symbol, acb]) -> acb:
    """Return a formula's value. An unknown symbol or function is a `KeyError`."""
    if formula.is_Rational:
        return acb(fmpq(formula.p, formula.q))
    if formula.is_Symbol:
        return roots[formula]
    if isinstance(formula, sympy.RootSum) and not formula.free_symbols:
        (x,), summand = formula.fun.args
        terms = (_value(summand, {x: root}) for root in complex_roots(formula.poly))
        return acb(sum(terms, acb(0)).real)
    if isinstance(formula, sympy.CRootOf):
        # Both libraries list the real roots first, in rising order. They differ on the others.
        real = (root for root in complex_roots(formula.poly) if root.imag.is_zero())
        return dict(enumerate(real))[formula.index]
    if isinstance(formula, sympy.Sum | sympy.Product):
        from exactboard.numbers.series import in_balls

        return in_balls(formula, lambda part: _value(part, roots))
    return _FUNCTIONS[formula.func](*(_value(each, roots) for each in formula.args))


def complex_roots(polynomial: sympy.Poly) -> list[acb]:
    """Return balls around the distinct roots, at the working precision."""
    if all(x.is_Rational for x in polynomial.coeffs()):
        return _roots_at(tuple(map(int, polynomial.clear_denoms()[1].all_coeffs())), ctx.prec)
    in_balls = acb_poly([_value(x, {}) for x in reversed(polynomial.all_coeffs())])
    try:
        return list(in_balls.roots(tol=arb(2) ** -(ctx.prec // 2), maxprec=4 * ctx.prec))
    except ValueError:
        return [acb("nan")]  # More bits will tell the roots apart.


@lru_cache(32)
def _roots_at(coefficients: tuple[int, ...], _bits: int) -> list[acb]:
    roots = fmpz_poly([*reversed(coefficients)]).complex_roots()
    return [root for root, _ in cast(list[tuple[acb, int]], roots)]  # Flint's stubs omit the pairs.


# Guarded formulas.


def _arithmetic(
    build: Callable[[sympy.Expr, sympy.Expr], sympy.Expr],
) -> Callable[[Guarded, object], sympy.Expr]:
    def method(self: Guarded, other: object) -> sympy.Expr:
        if (operand := _as_scalar(other)) is None:
            return NotImplemented
        with PRECISION_LOCK:
            result = build(self, operand)
            return always_guarded(result) if _is_real_number(unguarded(result)) else result

    return method


def _ordering(holds: Callable[[int, int], bool]) -> Callable[[Guarded, object], object]:
    def method(self: Guarded, other: object) -> object:
        if (operand := _as_scalar(other)) is None:
            return NotImplemented
        operand = sympy.Rational(operand) if operand.is_Float else operand
        if not _is_real_number(unguarded(operand)):
            return getattr(sympy.Expr, f"__{holds.__name__}__")(self, operand)
        return sympy.S(holds(sign_of(self - operand), 0))

    return method


@storable
class Guarded(sympy.Expr):  # type: ignore[misc]
    """A real number that is given by a formula, and is evaluated with proved bounds.

    It prints as its formula, which `doit()` returns. Arithmetic on it is guarded too.

    >>> tiny = Guarded(1 - sympy.exp(-sympy.Rational(1, 10**200)))
    >>> float(tiny), float(3 * tiny), tiny > 0
    (1e-200, 3e-200, True)
    """

    is_real = is_number = is_commutative = True
    precedence = PRECEDENCE["Add"]
    _op_priority = sympy.Expr._op_priority + 0.001  # noqa: SLF001 (ahead of numbers, not matrices)

    def doit(self, **_: object) -> sympy.Expr:
        """Return the formula."""
        return self.args[0]

    def _eval_evalf(self, prec: int) -> sympy.Float | None:
        return evaluated(self.doit(), prec)

    def __float__(self) -> float:
        ball = accurate_ball(self.doit(), _FLOAT_BITS)
        if ball is None:
            ball = ball_of(self.doit(), _FLOAT_BITS + SPARE_BITS[-1])
            if ball is None or float(ball.rad()):
                raise _undecided()
        return float(ball)

    def _sympystr(self, printer: Printer) -> str:
        return str(printer.doprint(self.doit()))

    def _latex(self, printer: Printer) -> str:
        # Sympy's LaTeX knows by their class which factors need brackets.
        formula = str(printer._print(self.doit()))  # noqa: SLF001
        return rf"\left({formula}\right)" if printer._print_level > 1 else formula  # noqa: SLF001

    __add__ = __radd__ = _arithmetic(sympy.Add)
    __sub__ = _arithmetic(lambda x, y: sympy.Add(x, sympy.Mul(-1, y)))
    __rsub__ = _arithmetic(lambda x, y: sympy.Add(y, sympy.Mul(-1, x)))
    __mul__ = __rmul__ = _arithmetic(sympy.Mul)
    __truediv__ = _arithmetic(lambda x, y: sympy.Mul(x, sympy.Pow(y, -1)))
    __rtruediv__ = _arithmetic(lambda x, y: sympy.Mul(y, sympy.Pow(x, -1)))
    __lt__, __le__ = _ordering(operator.lt), _ordering(operator.le)
    __gt__, __ge__ = _ordering(operator.gt), _ordering(operator.ge)

    def __neg__(self) -> sympy.Expr:
        return self * -1

    def __abs__(self) -> sympy.Expr:
        return self * sign_of(self)


def guarded(value: sympy.Expr) -> sympy.Expr:
    """Return an answer as users hold it: guarded if cancellation costs x or 1 − x many digits.

    >>> [type(guarded(1 - sympy.exp(-sympy.Rational(1, x)))).__name__ for x in (2, 10**200)]
    ['Add', 'Guarded']
    """
    if not isinstance(number := always_guarded(value), Guarded):
        return number
    with PRECISION_LOCK:
        formula = number.doit()
        balls = [ball_of(x, _FLOAT_BITS + SPARE_BITS[0]) for x in (formula, 1 - formula)]
    is_plain = all(x is not None and x.rel_accuracy_bits() >= _FLOAT_BITS for x in balls)
    return formula if is_plain else number


def always_guarded(value: sympy.Expr) -> sympy.Expr:
    """Return a real number as a rational if its irrational terms cancel, or else guarded.

    Anything else stays as it is.
    """
    if not isinstance(value, sympy.Expr) or value.is_Rational:
        return value
    with PRECISION_LOCK:
        formula = unguarded(value)
        if formula.is_Rational or not _is_real_number(formula):
            return formula
        constant, rest = formula.as_coeff_Add()
        balls = (ball_of(rest, _FLOAT_BITS + spare) for spare in SPARE_BITS[:3])
        may_vanish = all(ball is not None and ball.contains(0) for ball in balls)
        return constant if may_vanish and is_proved_zero(rest) else Guarded(formula)


def unguarded(value: sympy.Expr) -> sympy.Expr:
    """Return a formula without its guards. Anything else stays as it is."""
    if not isinstance(value, sympy.Expr):
        return value
    with PRECISION_LOCK:
        return value.xreplace({each: each.doit() for each in value.atoms(Guarded)})


def sign_of(number: sympy.Expr) -> int:
    """Return −1, 0 or 1 for a real number, or refuse if that can't be proved."""
    if number.is_Rational:
        return int(number.p > 0) - int(number.p < 0)
    if (ball := accurate_ball(unguarded(number), _FLOAT_BITS)) is None:
        raise _undecided()
    return int(ball > 0) - int(ball < 0)


def is_proved_zero(formula: sympy.Expr) -> bool:
    """Say whether a formula expands to 0, with each sum over roots split into its terms."""
    unknowns: dict[object, sympy.Dummy] = defaultdict(sympy.Dummy)

    def split(roots: sympy.RootSum) -> sympy.Expr:
        (x,), summand = roots.fun.args
        terms = (each.as_independent(x) for each in sympy.Add.make_args(sympy.expand(summand)))
        return sympy.Add(*(factor * unknowns[roots.poly, term] for factor, term in terms))

    with PRECISION_LOCK:
        plain = formula.xreplace({each: split(each) for each in formula.atoms(sympy.RootSum)})
        return bool(sympy.expand(sympy.together(sympy.expand(plain)).as_numer_denom()[0]) == 0)


def _is_real_number(formula: sympy.Expr) -> bool:
    return not formula.free_symbols and ball_of(formula, _FLOAT_BITS + SPARE_BITS[0]) is not None


def _as_scalar(value: object) -> sympy.Expr | None:
    try:
        number = sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        return None
    return number if isinstance(number, sympy.Expr) and not number.is_Matrix else None


def _undecided() -> ExactboardError:
    return ExactboardError(
        "Two numbers agree to about 20,000 digits, but can't be proved equal. "
        "Ask for the answer in one question, or compare it with a range."
    )
