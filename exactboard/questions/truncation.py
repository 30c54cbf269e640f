"""Proved decimals for a model with too many states, from the first states alone.

Cut the chain off after the states nearest the start. An event of the paths that end within the cut
has at least its probability there, and at most that plus the probability of leaving the cut.
The cut grows until those bounds agree, which they do if play can't drift away for ever.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import sympy

from exactboard.errors import LimitError, collected_notes
from exactboard.linalg.graph import NodeSet
from exactboard.markov.solutions import ChainSolutions
from exactboard.models.chain import Chain
from exactboard.models.first_steps import FirstSteps, first_states
from exactboard.models.names import unpacked
from exactboard.numbers.enclosure import Enclosure, answered, real_of
from exactboard.numbers.real import Bounds, Real, agree
from exactboard.numbers.scalars import Ratio, Scalar, as_float
from exactboard.questions import outcomes
from exactboard.questions.view import ModelView
from exactboard.results.open_table import OpenTable
from exactboard.results.table import Table

# The first cut has so many states, and each has so many times those of the last.
_FIRST_CUT, _GROWTH = 64, 4
# From this size, a cut that leaves out over half as much as the last shows that cutting won't do.
_FAIR_TRIAL = 1000
_MOST_STATES = 300_000
Event = Callable[[Chain], Scalar]


def may_be_cut(view: ModelView) -> bool:
    """Say whether a view wants decimals of a model whose search hasn't come to an end."""
    if not view.digits or view.is_built or view.needs_whole_chain or view.start is None:
        return False
    return not view.model.board and view.compiled.glance(tuple(view.start)).frontier is not None


def probability_in(view: ModelView, event: Event, stops: Sequence[object] = ()) -> Any:
    """Return the probability of an event that is settled where play ends, or on some squares."""
    if may_be_cut(view):
        cuts = _Cuts(view, event, stops)
        assert view.digits
        if agree(cuts.bounds(view.digits, is_patient=False), view.digits):
            return Enclosure(Real(cuts.bounds), view.digits)
        try:
            _ = view.chain
        except LimitError as refusal:
            if agree(bounds := cuts.bounds(view.digits), view.digits):
                return Enclosure(Real(cuts.bounds), view.digits)
            raise LimitError(f"{refusal} {cuts.in_words(bounds)}") from None
    return answered(event(view.chain), view.digits)


class _Cuts:
    """Ever larger cuts of a view, and the bounds that they give on an event's probability."""

    def __init__(self, view: ModelView, event: Event, stops: Sequence[object]) -> None:
        self.view, self.event, self.stops = view, event, stops
        self.size, self.left_out = _FIRST_CUT, [Ratio(1)]
        self.known: Bounds = Ratio(0), Ratio(1)

    def bounds(self, digits: int, *, is_patient: bool = True) -> Bounds:
        """Return bounds that agree to so many digits, or else the closest that can be had."""
        with suppress(LimitError):
            for _ in self._larger_cuts(digits):
                earlier, last = self.left_out[-2:]
                is_slow = self.size >= _FAIR_TRIAL and last > earlier / (2 if is_patient else 8)
                if agree(self.known, digits) or is_slow or not last:
                    break
        return self.known

    def _larger_cuts(self, digits: int) -> Iterator[None]:
        view = self.view
        while self.size <= _MOST_STATES:
            first = first_states(view.compiled, tuple(view.start or ()), self.size)
            chain = replace(view, compiled=first, digits=digits + 2).chain
            with collected_notes():
                lower, upper = real_of(self.event(chain)).narrowed(digits + 2)
            self.left_out.append(real_of(self._leaving(chain, first)).narrowed(2)[1])
            self.known = lower, min(upper + self.left_out[-1], Ratio(1))
            yield
            self.size *= _GROWTH

    def _leaving(self, chain: Chain, first: FirstSteps) -> Scalar:
        """Return the probability of leaving the cut before the event is settled."""
        outside = first.outside
        rim = NodeSet.of([node for node, state in enumerate(chain.states) if state in outside])
        stops = NodeSet.of(met_among(chain, self.stops))
        stopped = chain.stopped_at(rim | stops)
        return ChainSolutions(stopped).absorption_probability(rim - stops)

    def in_words(self, bounds: Bounds) -> str:
        """Say how far the cuts got."""
        lower, left_out = as_float(bounds[0]), as_float(self.left_out[-1])
        return (
            f"Its first {min(self.size, _MOST_STATES):,} states give about {lower:.3g}, but play "
            f"leaves them with a probability of about {left_out:.2g}, which is too much for "
            f"{self.view.digits} digits."
        )


def met_among(chain: Chain, keys: Sequence[object]) -> list[int]:
    """Return the nodes of some squares. One that lies beyond a cut has none."""
    keys = list(map(chain.model.as_square, unpacked(keys)))
    return sorted(chain.places.select(*(key for key in keys if key in chain.places)))


def ends(view: ModelView) -> sympy.Expr:
    """Return the probability that play ever finishes."""
    return probability_in(
        view, lambda chain: chain.solutions.absorption_probability(chain.finished)
    )


def reaches(view: ModelView, keys: Sequence[object]) -> sympy.Expr:
    """Return the probability of ever standing on one of some squares."""

    def event(chain: Chain) -> Scalar:
        is_cut = isinstance(chain.compiled, FirstSteps)
        nodes = met_among(chain, keys) if is_cut else outcomes.targets(chain, keys, "reaches")
        return ChainSolutions(chain.stopped_at(nodes)).finishing_probability()

    return probability_in(view, event, keys)


def endings(view: ModelView) -> Table:
    """Return the probability of finishing on each final square."""

    def ending_on(wanted: Sequence[object], chain: Chain) -> Scalar:
        is_cut = isinstance(chain.compiled, FirstSteps)
        nodes = met_among(chain, wanted) if is_cut else chain.places.select(*wanted)
        return chain.solutions.absorption_probability(chain.finished & nodes)

    def keys() -> list[Hashable] | None:
        with suppress(LimitError):
            return view.chain.squares_of(view.chain.finished)
        return None

    unlisted = "The game has too many states to list its endings. Name one, as in outcomes[0]."
    return OpenTable(lambda x: probability_in(view, partial(ending_on, x)), keys, unlisted)
