"""A branching process as a model, and the ways to give its law of offspring."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import cast

import sympy

from exactboard.errors import ExactboardError, UnknownKeyError, located, quoted
from exactboard.markov.branching import Offspring, Z
from exactboard.models.dice.distribution import checked_chances, from_icepool
from exactboard.models.formulas import columns
from exactboard.models.formulas.draws import outcomes
from exactboard.models.formulas.evaluation import NOWHERE
from exactboard.models.formulas.notation import Line, names_in, read_draw
from exactboard.models.model import Depth, Exploration, Frontier, Model
from exactboard.models.policy import Follow
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.reading import require_symbols, scalar
from exactboard.numbers.scalars import (
    ONE,
    ZERO,
    Ratio,
    Scalar,
    brief,
    expression,
    require_terms,
    sign,
    substituted,
    symbols_in,
)
from exactboard.transient.polynomials import Polynomial

_FORMS = (
    "a table such as {0: 1/4, 2: 3/4}, Binomial(3, 1/2), Poisson(2), Geometric(p), or a "
    "generating function in z"
)
_NAMED = re.compile(r"(?i)(poisson|po|geometric|geom?|exp) *\((.*)\)")
_DRAW = re.compile(r"(?i)\{.*|(?:bin|bern|unif)[a-z]* *\(.*|.*\.\..*|[0-9]*d[0-9].*", re.S)
# Probabilities with spaces between them.
_SPACED = re.compile(r"[\d./%]+(?: +[\d./%]+)+")
# So many coefficients of a generating function are checked one by one.
_CHECKED = 60
_z = RationalFunction.of(Z)


@dataclass(frozen=True, kw_only=True)
class BranchingModel(Model):
    """A Galton–Watson process, whose state is the size of a generation."""

    has_matrix = False

    law: Offspring | None
    assumed: sympy.Basic = sympy.true

    @property
    def offspring(self) -> Offspring:
        """The law of the number of children. Only a question needs it, so a sweep may give it."""
        if self.law is None:
            raise ExactboardError(f"The rule offspring has no default. Set it to {_FORMS}.")
        return self.law

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        """Refuse, as its questions go by generating functions."""
        raise ExactboardError(
            "A branching process has infinitely many states, and this needs a list of them. Write "
            "it by formula with a finite range, as in "
            "'k in 0..50; start = 1; C ~ Binomial(3*k, 1/2); k -> min(C, 50)'."
        )

    def as_state(self, key: Hashable) -> Hashable:
        """Return a number of individuals, or a symbol for one."""
        if isinstance(key, str):
            with suppress(ExactboardError):
                key = expression(scalar(key))
        if isinstance(key, sympy.Symbol) and key.name not in self.offspring.symbols:
            return cast(Hashable, key)
        if isinstance(key, Integral) and not isinstance(key, bool) and int(key) >= 0:
            return int(key)
        raise UnknownKeyError(f"{quoted(key)} is no size of a generation. Give 0, 1, 2 or more.")


def read_offspring(given: object, values: Mapping[str, Scalar]) -> Offspring:
    """Return the law that the rule `offspring` gives.

    >>> read_offspring("Geometric(1/3)", {}).mean, read_offspring(["1/4", 0, "3/4"], {}).mean
    (2, 3/2)
    """
    with located("offspring"):
        law = _law(from_icepool(given))
    require_symbols(values, symbols_in([*law.known, law.function, *values.values()]))
    if Z.name in symbols_in(values.values()) or Z.name in values:
        raise ExactboardError("values: z is the variable of generating functions. Use another.")
    with located("offspring"):
        known = tuple(substituted(x, values) for x in law.known)
        for value in known:
            if sign(value) == -1:
                raise ExactboardError(f"It needs {brief(value)} not to be negative. Mend the law.")
        return _checked(Offspring(substituted(law.function, values), law.is_poisson, known))


def _law(given: object) -> Offspring:
    given = _as_table(given)
    if isinstance(given, Mapping):
        return _of_table(list(checked_chances(given).items()))
    text = re.sub(r"^\w+\([sz]\) *=", "", str(given).strip()).strip()
    if named := _NAMED.fullmatch(text):
        name, argument = named[1].lower(), scalar(named[2])
        if name != "exp" and (
            sign(argument) == -1 or (name[0] == "g" and sign(1 - argument) == -1)
        ):
            wanted = "a probability, from 0 to 1" if name[0] == "g" else "a mean, of 0 or more"
            raise ExactboardError(f"{named[1]} is given {brief(argument)}. Give it {wanted}.")
        if name == "exp":
            return _of_exponent(_in_z(argument, ZERO))
        _require_no_z(argument)
        if name.startswith("po"):
            return Offspring(argument * (_z - 1), is_poisson=True, known=(argument,))
        return Offspring(argument / (1 - (1 - argument) * _z), known=(argument, 1 - argument))
    if not _DRAW.fullmatch(text):
        if re.match(r"[A-Za-z]{3,}(?= *\(|$)", text):
            raise ExactboardError(f"{quoted(text)} is no law of offspring. Give {_FORMS}.")
        return Offspring(_in_z(scalar(given if isinstance(given, sympy.Expr) else text), ONE))
    draw = read_draw(Line(1, text), "offspring", text)
    if draw.law == "binomial" and names_in(draw.arguments[:1]):
        raise ExactboardError("The number of trials is a symbol. Write a whole number there.")
    _, counts, chances = outcomes(draw, NOWHERE, may_split=False)
    return _of_table(list(zip(columns.scalars(counts), columns.scalars(chances), strict=True)))


def _as_table(given: object) -> object:
    """Return a list of probabilities, however it is typed, as a table or as the text of one."""
    if isinstance(given, str):
        text = given.strip(" []")
        if "," in text and not (_DRAW.fullmatch(text) or _NAMED.fullmatch(text)):
            given = text.split(",")
        elif _SPACED.fullmatch(text):
            given = text.split()
    if isinstance(given, list | tuple):
        if any(isinstance(x, str) and re.search("[:=]", x) for x in given):
            pairs = (re.sub(r"^ *[pP]?_?(\d+) *=", r"\1:", str(x)) for x in given)
            return f"{{{', '.join(pairs)}}}"
        given = dict(enumerate(given))
    if isinstance(given, Mapping) and "rest" in (str(x).strip() for x in given.values()):
        return f"{{{', '.join(f'{key}: {x}' for key, x in given.items())}}}"
    return given


def _of_table(rows: Sequence[tuple[object, Scalar]]) -> Offspring:
    coefficients: list[Scalar] = []
    for key, chance in rows:
        count = scalar(key)
        if not (isinstance(count, Ratio) and count.q == 1 and count >= 0):
            raise ExactboardError(f"{quoted(key)} is no number of children. Give 0, 1, 2 or more.")
        require_terms(int(count), "The law")
        _require_no_z(chance)
        coefficients += [ZERO] * (int(count) + 1 - len(coefficients))
        coefficients[int(count)] += chance
    return Offspring(Polynomial(coefficients).at(_z), known=tuple(filter(None, coefficients)))


def _require_no_z(value: Scalar) -> None:
    if Z.name in symbols_in([value]):
        raise ExactboardError("z is the variable of generating functions. Choose another symbol.")


def _in_z(function: Scalar, at_one: Scalar) -> Scalar:
    """Return a function of z or of s as one of z, if it has the right value at 1."""
    name = "s" if "s" in symbols_in([function]) and "z" not in symbols_in([function]) else "z"
    function = substituted(function, {name: _z})
    top, bottom = Polynomial.fraction(function, Z)
    if not (bottom.at(ZERO) and bottom.at(ONE)) or top.at(ONE) != at_one * bottom.at(ONE):
        raise ExactboardError(
            f"A generating function is finite at z = 0 and is 1 at z = 1, and this isn't. Give "
            f"{_FORMS}."
        )
    return function


def _of_exponent(exponent: Scalar) -> Offspring:
    rate = exponent / (_z - 1)
    if Z.name in symbols_in([rate]):
        raise ExactboardError("The only exponential that is read is exp(a*(z - 1)). Give that.")
    return Offspring(exponent, is_poisson=True, known=(rate,))


def _checked(law: Offspring) -> Offspring:
    """Return a law whose coefficients aren't negative and converge. Of symbols, that is assumed."""
    if law.is_poisson:
        return law if law.function else Offspring(ONE)
    top, bottom = law.fraction
    if not top.coefficients:
        raise ExactboardError("All its probabilities are 0. Give a positive parameter.")
    first = top.series(bottom, top.degree + (_CHECKED if not law.symbols else 1 + bottom.degree))
    for count, chance in enumerate(first):
        if sign(chance) == -1:
            raise ExactboardError(
                f"It gives {count} children the probability {brief(chance)}. Mend the function."
            )
    if law.symbols:
        return replace(law, known=law.known or tuple(filter(None, [*first, bottom.at(ONE)])))
    if bottom.degree and not _is_proved_positive(law):
        raise ExactboardError(
            "Its coefficients can't be shown to be probabilities that sum to 1. Check the "
            "function, or give a table."
        )
    return law


def _is_proved_positive(law: Offspring) -> bool:
    """Say whether a series is a product of convergent ones whose terms aren't negative.

    1/(1 − f) is such a series if f has no negative term and f(1) < 1.
    """
    assert isinstance(law.function, RationalFunction)
    top, bottom = law.fraction
    factors = [x for x, _ in Polynomial.factors(law.function.denominator, law.function, Z)]

    def is_positive(polynomial: Polynomial) -> bool:
        return all(sign(x) != -1 for x in polynomial.coefficients)

    def is_geometric(divisor: Polynomial) -> bool:
        return is_positive(Polynomial([ONE]) - divisor) and sign(divisor.at(ONE)) == 1

    def stays_positive(divisor: Polynomial) -> bool:
        first = Polynomial(top.series(divisor, top.degree + _CHECKED))
        return is_positive(first) and is_positive(top - first * divisor)

    scaled = [x * Polynomial([1 / x.coefficients[0]]) for x in factors]
    return any(
        all(map(is_geometric, divisors)) and any(map(stays_positive, divisors))
        for divisors in ([bottom], scaled)
    )
