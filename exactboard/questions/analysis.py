"""`analyze`, and the `Analysis` that it returns, with its views."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any, cast

from exactboard.errors import ExactboardError, ExactboardWarning, located
from exactboard.formats.load import load
from exactboard.lazy import question
from exactboard.limits import Limits, as_limits
from exactboard.models.game_model import ExplodingModel
from exactboard.models.horizon import HorizonModel
from exactboard.numbers.enclosure import USUAL_DIGITS
from exactboard.questions.arguments import digits_to_prove, question_text
from exactboard.questions.front.absorption import AbsorptionQuestions
from exactboard.questions.front.base import Questions
from exactboard.questions.front.equations import EquationQuestions
from exactboard.questions.front.observation import ObservationQuestions
from exactboard.questions.front.play import PlayQuestions
from exactboard.questions.front.position import PositionQuestions
from exactboard.questions.front.rewards import RewardQuestions
from exactboard.questions.front.structure import StructureQuestions
from exactboard.questions.text.calls import parsed
from exactboard.questions.text.interpreter import Interpreter
from exactboard.questions.view import ModelView
from exactboard.results.cost import Cost, costs
from exactboard.results.display import html_table
from exactboard.results.table import Table


def analyze(
    model: object, /, *, limits: Limits | Mapping[str, int] | None = None, **rules: object
) -> Analysis:
    """Return the `Analysis` of a model, which answers every question about it.

    Args:
        model: A catalogue game's name; a file of rules or of a chain; a transition matrix or a
            generator, as text or as a Python object; dice notation; a `Game`, a `Track` or a
            `Loop`; an `MDP`; a function with keyword parameters that returns a model; or an
            analysis.
        limits: A `Limits`, or a mapping of some limits' names to values.
        rules: Rules to lay over the model's own: the arguments of a `Track`, a `Loop` or the
            function; a matrix's `start`, `finished`, `states`, `normalize`, `orientation`,
            `time` and `earn_on`; `values` for symbols; `goal`, the endings that win; and
            `maximize`, `minimize` and `strategy`, which settle choices; `horizon`, the steps that
            are played; and `emits`, what is seen of hidden states. `table`, `sheet` and
            `encoding` say how to read a file.
    >>> from exactboard import Track
    >>> analyze("[1-p p; 0 1]").length.mean
    1/p
    >>> analyze("[1-p p; 0 1]", values={"p": "1/6"}).length.mean
    6
    >>> analyze(Track(squares=2, dice="d2"), overshoot="win").length.mean
    3/2
    """
    return analyzed(model, rules, limits)


def analyzed(
    model: object, rules: Mapping[str, object], limits: Limits | Mapping[str, int] | None
) -> Analysis:
    """Do what `analyze` does, with the rules in a table."""
    if isinstance(model, Questions):
        before = model._view
        view = before.with_rules(rules, as_limits(limits or before.limits))
        told = before.model.notes
    else:
        with as_limits(limits):
            view, told = ModelView.of(load(model, rules)), ()
    for note in view.model.notes:
        if note not in told:
            warnings.warn(note, ExactboardWarning, stacklevel=3)
    return Analysis(view)


def as_analysis(model: object) -> Analysis:
    """Return an action's first argument as an analysis."""
    return cast(Analysis, model) if isinstance(model, Questions) else analyze(model)


class Analysis(
    EquationQuestions,
    StructureQuestions,
    AbsorptionQuestions,
    RewardQuestions,
    PositionQuestions,
    PlayQuestions,
    ObservationQuestions,
):
    """Every question about one model, answered exactly. Get one from `analyze`.

    It never changes. It works out each answer when asked, and remembers it. A step is a turn,
    or a roll in the view `by_roll`.

    >>> weather = analyze("[1/2 1/2; 1/4 3/4]", states=["sun", "rain"])
    >>> weather.stationary["sun"], weather.after(2)["rain"], weather.time_to("rain").mean
    (1/3, 5/8, 2)
    """

    def __new__(cls, view: ModelView) -> Analysis:
        if isinstance(view.model, ExplodingModel):
            from exactboard.questions.exploding import ExplodingAnalysis

            return cast(Analysis, ExplodingAnalysis(view))
        if not view.model.has_matrix:
            from exactboard.questions.infinite.dispatch import analysis_of

            return cast(Analysis, analysis_of(view))
        if view.model.time == "continuous":
            from exactboard.questions.continuous.analysis import ContinuousAnalysis

            return super().__new__(ContinuousAnalysis)
        if isinstance(view.model, HorizonModel):
            from exactboard.questions.horizon import HorizonAnalysis

            return super().__new__(HorizonAnalysis)
        return super().__new__(cls)

    def __repr__(self) -> str:
        view = self._view
        words = [repr(view.model.name), "by roll" if view.by_roll else "by turn"]
        if view.conditions:
            words.append("given")
        if view.digits:
            words.append(f"to {view.digits} digits")
        return f"<Analysis of {', '.join(words)}>"

    def _repr_html_(self) -> str:
        small = len(self._view.chain.order) <= 200
        return html_table([repr(self)[1:-1]], []) + (self.matrix._repr_html_() if small else "")

    @question
    def ask(self, question: str) -> Any:
        """Answer a question that is written as text. It is interpreted, never executed.

        Args:
            question: A question as Python spells it, or arithmetic on several. It may also use
                `P(...)`, `E(...)` and `Var(...)`, where `X3` is the square after 3 steps.

        >>> coin = analyze("[1/2 1/2; 0 1]")
        >>> coin.ask("1 - length.at_most(3)"), coin.ask("P(X2 = 1 | X1 = 0)")
        (1/8, 1/2)
        """
        with parsed(question) as asked:
            return Interpreter(self).value(asked)

    @property
    @question
    @costs(Cost.NOTHING)
    def notes(self) -> list[str]:
        """What was repaired or assumed in reading the model.

        >>> analyze("[1/2 1/2; 0 1]").notes
        []
        """
        return self._view.notes

    @cached_property
    @question
    def by_roll(self) -> Analysis:
        """The view in which each roll is a step.

        >>> from exactboard import Track
        >>> game = analyze(Track(squares=2, dice=[1], roll_again=[1]))
        >>> game.length.mean, game.by_roll.length.mean
        (1, 2)
        """
        self._view.model.require("by_roll")
        return self._with(by_roll=True)

    @question
    def starting_at(self, where: object) -> Analysis:
        """Return the view with another initial distribution.

        Args:
            where: A square, a mapping of squares to probabilities, or `"stationary"`.

        >>> analyze("[1/2 1/2; 1/4 3/4]").starting_at(1).time_to(0).mean
        4
        """
        with located("starting_at"):
            view = self._view.starting_at(where)
        return self if view is self._view else Analysis(view)

    @question
    def given(self, *outcomes: object) -> Analysis:
        """Return the view that is conditioned on how play ends.

        Args:
            outcomes: Play ends on one of these squares. With none, it merely ends.

        >>> game = analyze("[0 1/2 1/2 0; 0 0 0 1; 0 0 1 0; 0 0 0 1]")
        >>> game.length.mean, game.given(3).length.mean
        (3/2, 2)
        """
        return self._with(conditions=(*self._view.conditions, outcomes))

    @question
    def approximate(self, digits: int = USUAL_DIGITS) -> Analysis:
        """Return the view whose numeric answers are `Enclosure`s, for when fractions are too long.

        Every digit is proved. What the graph alone settles (0, 1 and `oo`), numbers of steps and
        formulas in symbols stay exact.

        Args:
            digits: The significant digits to prove.

        >>> analyze("[1/4 3/4; 0 1]").approximate(6).length.mean
        1.33333…
        """
        return self._with(digits=digits_to_prove(digits))

    @cached_property
    @question
    def reversed(self) -> Analysis:
        """The time-reversed chain, as a matrix with the same states and start.

        >>> analyze("[0 1 0; 0 0 1; 1 0 0]").reversed.matrix.tolist()
        [[0, 0, 1], [1, 0, 0], [0, 1, 0]]
        """
        from exactboard.questions.ergodic import reversed_view

        return Analysis(reversed_view(self._view))

    @cached_property
    @question
    def jump_chain(self) -> Analysis:
        """In continuous time, the discrete chain of the states that are visited, in order.

        >>> analyze([[0, 2], [3, 0]], time="continuous").jump_chain.matrix.tolist()
        [[0, 1], [1, 0]]
        """
        raise ExactboardError(
            "jump_chain needs a chain in continuous time, and this one takes discrete steps. "
            "Drop it; or if the entries are rates, set time=continuous."
        )

    @question
    @costs(Cost.EVERY_ENTRY)
    def by_start(self, question: str) -> Table:
        """Return a question's answer from every start, by one solve where the question allows.

        Args:
            question: Any question as text. If its answers aren't numbers, the result is a dict.

        >>> dict(analyze("[1/2 1/2; 1/4 3/4]").by_start("time_to(0).mean"))
        {0: 0, 1: 4}
        """
        from exactboard.questions.by_start import by_start

        table: Table = by_start(self, question_text(question, "by_start"))
        return table

    @question
    def jump_effects(self, question: str = "length.mean") -> Table:
        """Return for each jump's square the answer without that jump, minus the answer with it.

        Args:
            question: Any question whose answer is a number.

        >>> from exactboard import Track
        >>> dict(analyze(Track(squares=3, dice="d2", ladders={1: 3})).jump_effects())
        {1: 1}
        """
        from exactboard.questions.jump_effects import jump_effects

        question = question_text(question, "jump_effects")
        return jump_effects(self._view, partial(_asked, question), question)

    def _with(self, **changes: object) -> Analysis:
        view = self._view.replaced(**changes)
        return self if view is self._view else Analysis(view)


def _asked(question: str, view: ModelView) -> Any:
    return Analysis(view).ask(question)


def in_turns(analysis: Analysis) -> Analysis:
    """Return the analysis in which each turn is a step: the inverse of `by_roll`."""
    view = analysis._view
    return Analysis(view.replaced(by_roll=False)) if view.by_roll else analysis
