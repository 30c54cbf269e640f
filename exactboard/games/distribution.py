"""Outcomes with exact chances."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeGuard

import sympy

from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.numbers.scalars import (
    Scalar,
    brief,
    expression,
    is_negative,
    substituted,
    total,
)
from exactboard.expressions.reading import scalar


class Distribution(Mapping[Hashable, sympy.Expr]):
    """A mapping from outcomes to probabilities that sum to exactly 1.

    A probability is a number, a sympy expression, or text such as `"1/6"` or `"1-p"`.

    >>> Distribution({"heads": "1/3", "tails": "2/3"})["tails"]
    2/3
    """

    def __init__(self, probabilities: Mapping[Any, object]) -> None:
        self._chances = checked_chances(probabilities)

    def __getitem__(self, outcome: Hashable) -> sympy.Expr:
        return expression(self._chances[outcome])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._chances)

    def __len__(self) -> int:
        return len(self._chances)

    def __hash__(self) -> int:
        return hash(frozenset(self._chances))

    def __repr__(self) -> str:
        items = ", ".join(f"{outcome!r}: '{chance}'" for outcome, chance in self._chances.items())
        return f"Distribution({{{items}}})"


def is_distribution(value: object) -> TypeGuard[Distribution]:
    """Do what `isinstance` does, which is slow for a mapping, as every new state is checked."""
    return Distribution in type(value).__mro__


def chances_of(distribution: Distribution) -> Mapping[Hashable, Scalar]:
    """Return a distribution's probabilities as scalars."""
    return distribution._chances  # noqa: SLF001


def checked_chances(
    probabilities: Mapping[Any, object], values: Mapping[str, Scalar] | None = None
) -> dict[Hashable, Scalar]:
    """Return the probabilities as scalars, with `values` for symbols, if they sum to 1."""
    if not isinstance(probabilities, Mapping):
        raise ExactboardError(
            f"{quoted(probabilities)} is no table of probabilities. "
            "Give one such as {1: '1/3', 2: '2/3'}."
        )
    chances = {}
    for outcome, probability in probabilities.items():
        try:
            chances[outcome] = _chance(probability, values or {})
        except ExactboardError:
            with located(f"The chance of {quoted(outcome)}"):
                raise
    summed = total(chances.values())
    if summed != 1:
        rounded = any(isinstance(each, float) for each in probabilities.values())
        hint = "; write a fraction as text, such as '1/3', and not as a float" if rounded else ""
        raise ExactboardError(
            f"The probabilities sum to {brief(summed)}, not 1. Make them sum to exactly 1{hint}."
        )
    return chances


def _chance(probability: object, values: Mapping[str, Scalar]) -> Scalar:
    chance = substituted(scalar(probability), values)
    if is_negative(chance):
        raise ExactboardError(f"{brief(chance)} is negative. A probability is from 0 to 1.")
    return chance
