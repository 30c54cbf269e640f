"""The likelihood of a path, and the long products that questions about lists share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from itertools import pairwise

import sympy

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import in_force
from exactboard.linalg.vectors import Vector, is_numeric, sum_by_key
from exactboard.models.chain import Chain
from exactboard.numbers.algebraic import Ball
from exactboard.numbers.balls import ends_of, working_precision
from exactboard.numbers.enclosure import answered
from exactboard.numbers.real import Bounds, Real
from exactboard.numbers.scalars import ONE, ZERO, Ratio, Scalar, as_ratio, power, total
from exactboard.questions.view import ModelView
from exactboard.results.layout import Layout, Places


def likelihood(view: ModelView, given: object) -> sympy.Expr:
    """Return the probability of a path of squares, given the first."""
    chain, keys = chain_of_path(view, given)
    nodes = {key: chain.step_boundaries & chain.places.select(key) for key in dict.fromkeys(keys)}
    if all(len(each) == 1 for each in nodes.values()):
        node = {key: min(each) for key, each in nodes.items()}
        counts, rows = Counter(pairwise(keys)).items(), chain.step_matrix
        factors = [(rows[node[i]].get(node[j], ZERO), count) for (i, j), count in counts]
    else:
        factors = [(x, 1) for x in step_probabilities(chain, keys)]
    return answered(product_of(factors, chain.digits), chain.digits)


def chain_of_path(view: ModelView, given: object) -> tuple[Chain, list[Hashable]]:
    """Return the chain that starts where a path does, and the path's squares."""
    if view.model.time == "continuous":
        raise ExactboardError(
            "likelihood is of a path of steps, and in continuous time the stays matter too. "
            "For the order of the states alone, ask jump_chain.likelihood."
        )
    keys = as_list(given, view.model.layout, "likelihood")
    start = view.compiled.start_at(keys[0])
    return view.replaced(start=start).up_to(len(keys) - 1).chain, keys


def step_probabilities(chain: Chain, keys: Sequence[Hashable]) -> list[Scalar]:
    """Return the probability of each step of a path from the start, given the steps before it.

    A square may have several states, so this follows their distribution. It stops after a 0.
    """
    nodes = {key: chain.places.select(key) for key in dict.fromkeys(keys)}
    here: Vector = chain.start
    found = []
    for key in keys[1:]:
        rows = ((x, chain.step_matrix[i]) for i, x in here.items())
        later = sum_by_key((j, x * p) for x, row in rows for j, p in row.items() if j in nodes[key])
        found.append(total(later.values()))
        if not found[-1]:
            break
        here = {node: x / found[-1] for node, x in later.items()}
    return found


def as_list(given: object, known: Layout | None, purpose: str) -> list[Hashable]:
    """Return a sequence as a list. Text is split at its commas or spaces, or else into letters."""
    if isinstance(given, str):
        words = given.replace(",", " ").split()
        is_word = len(words) > 1 or (known is not None and given in Places(known, {}, {}))
        given = words if is_word else list(given)
    given = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(given, Iterable) and not isinstance(given, Mapping | Set):
        keys = [tuple(key) if isinstance(key, list) else key for key in given]
        if len(keys) > (limits := in_force()).steps:
            raise limits.refusal("steps", "The list is too long")
        if keys and _is_hashable(tuple(keys)):
            return keys
    raise ExactboardError(
        f"{purpose} needs a list with one item for each time, such as [0, 1, 1], "
        f"not {quoted(given)}."
    )


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def product_of(factors: Sequence[tuple[Scalar, int]], digits: int | None) -> Scalar:
    """Return the product of some powers: with `digits` as a real, which takes no long numbers."""
    factors = [(x, count) for x, count in factors if x != 1]
    if not all(x for x, _ in factors):
        return ZERO
    if not (factors and is_numeric(x for x, _ in factors)):
        return math.prod((power(x, count) for x, count in factors), start=ONE)
    ratios = [(as_ratio(x), count) for x, count in factors]

    def exact() -> Ratio:
        require_short(sum(count * math.log10(int(x.q)) for x, count in ratios))
        terms = [x**count for x, count in ratios]
        while len(terms) > 1:  # Factors of like length multiply soonest.
            terms = [x * y for x, y in zip(terms[::2], [*terms[1::2], Ratio(1)], strict=False)]
        return terms[0]

    def bounds(digits: int) -> Bounds:
        with working_precision(bits_for(digits, sum(count for _, count in ratios))):
            return ends_of(math.prod((Ball(x) ** count for x, count in ratios), start=Ball(1)))

    return Real(bounds, exact) if digits else exact()  # type: ignore[return-value]


def bits_for(digits: int, operations: int) -> int:
    """Return the bits that keep some digits through so many sums and products of positive balls."""
    return 10 * digits // 3 + operations.bit_length() + 20


def require_short(digits: float) -> None:
    """Refuse a fraction of about so many digits, if that passes the limit."""
    if digits > (limits := in_force()).digits:
        raise limits.refusal("digits", "The fraction is too long; ask for it under approximate")
