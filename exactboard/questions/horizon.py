"""The `Analysis` of a model under a horizon: the questions that differ, and those it refuses."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Set
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import sympy

from exactboard.errors import ExactboardError, located, note, quoted
from exactboard.lazy import question
from exactboard.linalg.arrays import distinct
from exactboard.models.horizon import CompiledHorizon
from exactboard.models.induction import FEW_STATES, induction_for
from exactboard.models.names import in_order
from exactboard.models.policy import Aim
from exactboard.numbers.enclosure import Enclosure, answered
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ZERO
from exactboard.questions import outcomes
from exactboard.questions.analysis import Analysis
from exactboard.questions.arguments import question_text
from exactboard.questions.view import ModelView
from exactboard.results.layout import Layout, Places
from exactboard.results.table import Table

if TYPE_CHECKING:
    from exactboard.questions.programs.result import Result


def _refusal(name: str, nearest: str) -> Callable[..., NoReturn]:
    """Return a method that refuses a question about endless play."""
    message = f"{name} looks past the horizon, where play ends. Ask for {nearest}, or drop horizon."

    def refuse(*_: object, **__: object) -> NoReturn:
        raise ExactboardError(message)

    refuse.__doc__ = message
    return refuse


class HorizonAnalysis(Analysis):
    """Every question about the first steps of a model. `analyze` returns one under `horizon`.

    Play ends at the horizon, wherever it stands, so most questions are inherited.

    >>> from exactboard import analyze
    >>> three = analyze("[1/2 1/2; 0 1]", horizon=3)
    >>> three.reaches(1), three.length.mean
    (7/8, 7/4)
    """

    stationary = property(_refusal("stationary", "after(n)"))
    long_run = property(_refusal("long_run", "after(n) or visits"))
    kemeny = property(_refusal("kemeny", "reaches(x)"))
    ergodic_fundamental = property(_refusal("ergodic_fundamental", "fundamental"))
    visits_per_return = property(_refusal("visits_per_return", "visits"))
    reversed = property(_refusal("reversed", "P(X1 = x | X2 = y)"))
    rate = _refusal("rate", "total")
    distance = _refusal("distance", "after(n)")
    mixing_time = _refusal("mixing_time", "after(n)")
    race = _refusal("race", "length.at_most(n)")
    jump_effects = _refusal("jump_effects", "a sweep over the jumps")

    @cached_property
    @question
    def ends(self) -> sympy.Expr:
        """The probability that play finishes, if only because the horizon is reached."""
        chain = self._view.chain
        if self._compiled.usual.space.finished.any():
            note("The horizon ends play too. For an ending within it, ask outcomes[x].")
        return answered(chain.solutions.absorption_probability(chain.finished), chain.digits)

    @cached_property
    @question
    def dice(self) -> Table:
        """The probability of each total of one roll."""
        if not self._view.model.has_dice or self._is_program:
            return super().dice
        return Analysis(ModelView.of(self._view.spec.changed({"horizon": None}))).dice

    @cached_property
    @question
    def result(self) -> Result:
        """The distribution of what a program returns: "unfinished", if the horizon comes first."""
        from exactboard.questions.programs.result import Result

        return Result(self._view) if self._is_program else super().result

    @cached_property
    @question
    def outcomes(self) -> Table:
        """The probability of standing on each square when play ends, at the horizon or before."""
        view, model = self._view, self._compiled.model
        if self._is_program:
            from exactboard.questions.programs import result

            return result.outcomes(view)
        layers = model.layers_from(tuple(view.start or ()))
        if layers.size < FEW_STATES or view.conditions or model.parts:
            return outcomes.outcomes(view.chain)
        space, met = layers.plain.space, distinct(np.concatenate(layers.nodes))
        squares = model.squares_of(space.states)
        last = {squares[x] for x in np.append(met[space.finished[met]], layers.nodes[-1]).tolist()}
        layout = model.layout or Layout(in_order(squares))
        listed = list(layout.squares)

        def measure(places: Set[int]) -> sympy.Expr:
            keys = [listed[place] for place in places if listed[place] in last]
            if not keys:
                return answered(ZERO)
            if len(keys) == 1 and (found := self._by_induction("outcomes[]", *keys)) is not None:
                return found
            chain = view.chain
            nodes = chain.finished & chain.places.select(*keys)
            return answered(chain.solutions.absorption_probability(nodes), chain.digits)

        return Table(_places(layout), measure, [x for x in listed if x in last])

    @question
    def total(self, what: str | Mapping[Any, object]) -> sympy.Expr:
        """Return the expected sum of rewards up to the horizon.

        Args:
            what: An event's name, or a mapping of events to weights and of squares to rewards.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1 0]", horizon=2).total({1: 4})
        3
        """
        found = self._by_induction("total()", what)
        return super().total(what) if found is None else found

    @question
    def discounted(self, what: str | Mapping[Any, object], factor: object) -> sympy.Expr:
        """Return the expected sum of rewards up to the horizon, with step k weighted by factorᵏ.

        Args:
            what: An event's name or a mapping, as for `total`.
            factor: A number from 0 to 1, or a symbol.

        >>> from exactboard import analyze
        >>> analyze("[0 1; 1 0]", horizon=3).discounted({1: 1}, "1/2")
        5/8
        """
        with located("discounted"):
            exact = answered(scalar(factor))
        found = self._by_induction("discounted()", what, exact)
        return super().discounted(what, factor) if found is None else found

    @question
    def reaches(self, *squares: object) -> sympy.Expr:
        """Return the probability of standing on one of some squares by the horizon.

        Args:
            squares: Squares or groups of them.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1 0]", horizon=2).reaches(1)
        3/4
        """
        found = self._by_induction("reaches()", *squares)
        return super().reaches(*squares) if found is None else found

    @question
    def by_start(self, question: str) -> Table:
        """Return a question's answer from every start, each with the whole horizon ahead.

        Args:
            question: Any question as text. If its answers aren't numbers, the result is a dict.

        >>> from exactboard import analyze
        >>> dict(analyze("[1/2 1/2; 1 0]", horizon=2).by_start("visits[1]"))
        {0: 1/2, 1: 1}
        """
        question, plain = question_text(question, "by_start"), self._compiled.model.plain
        squares = list(plain.model.states) or in_order(
            self._view.chain.squares_of(self._view.chain.step_boundaries)
        )

        def answer(square: Hashable) -> Any:
            return self.starting_at(square).ask(question)

        def measure(places: Set[int]) -> Any:
            if len(places) != 1:
                raise ExactboardError(
                    f"The answers to {quoted(question)} from several starts don't add up. "
                    "Ask for one start."
                )
            return answer(squares[min(places)])

        if not isinstance(answer(squares[0]), sympy.Expr | Enclosure):
            return {square: answer(square) for square in squares}  # type: ignore[return-value]
        noun = plain.model.layout.noun if plain.model.layout else "square"
        return Table(_places(Layout(squares, noun=noun)), measure)

    @property
    def _compiled(self) -> CompiledHorizon:
        assert isinstance(self._view.compiled, CompiledHorizon)
        return self._view.compiled

    @property
    def _is_program(self) -> bool:
        return self._compiled.model.plain.model.is_program

    def _by_induction(self, form: str, *arguments: object) -> sympy.Expr | None:
        """Return the answer for a large model, if backward induction gives it without the chain."""
        view = self._view
        if view.is_built or view.conditions or view.by_roll or view.start is None:
            return None
        aim = Aim(form, arguments, by_roll=False)
        induction = induction_for(self._compiled, tuple(view.start), aim)
        return induction and induction.value(view.start, view.digits)


def _places(layout: Layout) -> Places:
    """Return places in which each square stands for its own position."""
    return Places(layout, {square: [k] for k, square in enumerate(layout.squares)}, {})
