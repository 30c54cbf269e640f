"""The thin front over the topics: every question, by name.

A topic that a plain mean doesn't need is imported when it is asked, to keep start-up short.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

import sympy

from exactboard.analysis import cautions, outcomes, position, rewards, structure
from exactboard.analysis.arguments import whole_number
from exactboard.analysis.fundamental import fundamental
from exactboard.analysis.lengths import passage
from exactboard.analysis.lengths.length import Length
from exactboard.analysis.queries.interpreter import Interpreter, parsed
from exactboard.analysis.view import ModelView
from exactboard.errors import ExactboardError, ExactboardWarning, LimitError, located
from exactboard.expressions.answers import USUAL_DIGITS, answered
from exactboard.expressions.enclosure import MAX_DIGITS
from exactboard.formats.load import load
from exactboard.games.chain import Chain
from exactboard.games.rules.cards import require_unaveraged
from exactboard.games.rules.overrides import idle_changes
from exactboard.limits import Limits, as_limits
from exactboard.notation.html import html_table
from exactboard.notation.matrix import NamedMatrix
from exactboard.notation.numbers import text
from exactboard.notation.record import Record
from exactboard.notation.table import Table

if TYPE_CHECKING:
    import networkx as nx

    from exactboard.analysis import sequences
    from exactboard.analysis.choices.listing import Choices
    from exactboard.analysis.lengths.accumulated import Accumulated
    from exactboard.analysis.lengths.race import Race
    from exactboard.analysis.shortest import ShortestWins


def analyze(
    model: Any, /, *, limits: Limits | Mapping[str, int] | None = None, **rules: Any
) -> Analysis:
    """Return the analysis of a model, with keyword rules laid over its own.

    The model is a catalogue name, a file, a `Game`, a `Track`, a `Loop` or a matrix.

    >>> analyze("chutes-and-ladders", overshoot="win").length.exactly(7)
    23/11664
    """
    return analyzed(model, rules, limits)


def analyzed(
    model: Any, rules: Mapping[str, Any], limits: Limits | Mapping[str, int] | None
) -> Analysis:
    """Do what `analyze` does, with the rules in a table."""
    if isinstance(model, Analysis):
        before = view_of(model)
        view, told = (
            before.with_rules(rules, as_limits(limits or before.limits)),
            before.model.notes,
        )
    else:
        with as_limits(limits):
            view, told = ModelView.of(load(model, rules)), ()
    for note in *view.model.notes, *idle_changes(view.spec.rules, rules):
        if note not in told:
            warnings.warn(note, ExactboardWarning, stacklevel=3)
    return Analysis(view)


def as_analysis(model: Any) -> Analysis:
    """Return an action's first argument as an analysis."""
    return model if isinstance(model, Analysis) else analyze(model)


class Analysis(Record):
    """Every question about one model, answered exactly. Get one from `analyze`.

    It never changes. It works out each answer when asked, and remembers it. A step is a turn,
    or a roll in the view `by_roll`.
    """

    def __new__(cls, view: ModelView) -> Analysis:
        if view.model.time == "continuous":
            from exactboard.analysis.continuous.analysis import ContinuousAnalysis

            return super().__new__(ContinuousAnalysis, view)
        return super().__new__(cls, view)

    def __init__(self, view: ModelView) -> None:
        self._view, self._limits = view, view.limits
        self._origin.is_final = True
        self._races: dict[object, Race] = {}

    def __repr__(self) -> str:
        model, view = self._view.model, self._view
        steps = "by roll" if view.by_roll else "by turn"
        more = ", given" * bool(view.conditions) + f", to {view.digits} digits" * bool(view.digits)
        return f"<Analysis of {model.game.name!r}, {steps}{more}>"

    def _repr_html_(self) -> str:
        small = len(self._view.chain.order) <= 200
        return html_table([repr(self)[1:-1]], []) + (self.matrix._repr_html_() if small else "")

    def ask(self, question: str) -> Any:
        """Answer a question that is written as text. It is interpreted, never executed.

        >>> analyze("chutes-and-ladders").ask("1 - length.at_most(6)")
        1
        """
        with parsed(question) as tree:
            return interpreter_of(self).value(tree)

    @property
    def notes(self) -> list[str]:
        """What was mended or assumed in reading the model."""
        return self._view.notes

    # Views

    @cached_property
    def by_roll(self) -> Analysis:
        """The view in which each roll is a step."""
        return self._with(by_roll=True)

    def starting_at(self, where: Any) -> Analysis:
        """Return the view from a square, a mapping of squares to probabilities, or "stationary"."""
        with located("starting_at"):
            view = self._view.starting_at(where)
        return self if view is self._view else Analysis(view)

    def given(self, *outcomes: Any) -> Analysis:
        """Return the view on condition that play ends on one of these squares, or ends at all."""
        return self._with(conditions=(*self._view.conditions, outcomes))

    def approximate(self, digits: int = USUAL_DIGITS) -> Analysis:
        """Return the view whose numeric answers are `Enclosure`s, for when fractions are too long.

        Every digit is proved. What the graph alone settles (0, 1 and `oo`), numbers of steps and
        formulas in symbols stay exact.

        Args:
            digits: The significant digits to prove.

        >>> analyze("chutes-and-ladders").approximate(10).length.mean
        39.59836564…
        """
        count = whole_number(digits, "approximate, for its digits,", 1)
        if count > MAX_DIGITS:
            raise LimitError(f"An enclosure gives {MAX_DIGITS:,} digits at most. Ask for fewer.")
        return self._with(digits=count)

    @cached_property
    def reversed(self) -> Analysis:
        """The time-reversed chain, as a matrix with the same states and start."""
        from exactboard.analysis.textbook.reversal import reversed_view

        return Analysis(reversed_view(self._view))

    @cached_property
    def jump_chain(self) -> Analysis:
        """In continuous time, the discrete chain of the states that are visited, in order."""
        raise ExactboardError(
            "jump_chain needs a chain in continuous time, and this one takes discrete steps. "
            "Drop it; or if the entries are rates, set time=continuous."
        )

    # Structure

    @cached_property
    def graph(self) -> nx.MultiDiGraph[Any]:
        """The frozen graph of states, with an edge for each way that a roll can turn out.

        Edges have `roll`, `probability`, `events`, `amounts` and `ends_turn`.
        """
        return self._view.chain.multigraph()

    @property
    def states(self) -> list[Any]:
        """The states that steps begin and end in, in the order of `matrix`."""
        return self._view.chain.states_of(self._view.chain.step_boundaries)

    @property
    def matrix(self) -> sympy.Matrix:
        """The transition matrix: rows are from, columns are to."""
        return NamedMatrix.of(self._matrix, self._names)

    @property
    def transient(self) -> list[Any]:
        """The states that play is sure to leave for good."""
        return self._view.chain.states_of(self._view.chain.transient)

    @property
    def absorbing(self) -> list[Any]:
        """The states where play has finished. One where it is merely stuck is in `traps`."""
        return self._view.chain.states_of(self._view.chain.finished)

    @property
    def fundamental(self) -> sympy.Matrix:
        """The matrix (I − Q)⁻¹, in the order of `transient`."""
        cautions.note_no_transient_state(self._view.chain)
        if self._view.digits and not self._view.chain.symbols:
            return self._view.fundamental_entries
        return NamedMatrix.of(self._fundamental, [*map(text, self.transient)])

    @property
    def classes(self) -> list[structure.CommunicatingClass]:
        """The communicating classes, each with `states`, `closed` and `period`."""
        return list(self._classes)

    @property
    def is_absorbing(self) -> bool:
        """Whether play can finish from every state."""
        return len(self._view.chain.can_finish) == len(self._view.chain.matrix)

    @property
    def is_irreducible(self) -> bool:
        """Whether every state can be reached from every other."""
        return len(self._classes) == 1

    @property
    def is_regular(self) -> bool:
        """Whether some power of the matrix is all positive: it is irreducible, with period 1."""
        return self.is_irreducible and self.period == 1

    @property
    def eigenvalues(self) -> dict[sympy.Expr, sympy.Integer]:
        """The matrix's eigenvalues, each with its multiplicity."""
        from exactboard.exact.series.spectrum import eigenvalues

        return eigenvalues(self._exact_chain.step_matrix)

    @cached_property
    def is_reversible(self) -> bool:
        """Whether some distribution that leaves no state out is in detailed balance."""
        return structure.is_reversible(self._view.chain)

    @cached_property
    def period(self) -> sympy.Integer:
        """The period that all classes share."""
        return structure.period(self._classes)

    # Endings and lengths

    @cached_property
    def ends(self) -> sympy.Expr:
        """The chance that play ever finishes."""
        return outcomes.ends(self._view.chain)

    @property
    def traps(self) -> list[Any]:
        """The squares that play can reach and can't finish from."""
        return outcomes.traps(self._view.chain)

    @cached_property
    def outcomes(self) -> Table:
        """The chance of finishing on each final square."""
        return outcomes.outcomes(self._view.chain)

    def reaches(self, *squares: Any) -> sympy.Expr:
        """Return the chance of ever standing on one of these squares."""
        cautions.note_squares_passed_through(self._view, squares, "reaches")
        return outcomes.reaches(self._view.chain, squares)

    @cached_property
    def length(self) -> Length:
        """The distribution of the game's length."""
        return passage.length(self._view.chain, by_roll=self._view.by_roll)

    def time_to(self, *squares: Any) -> Length:
        """Return the steps until one first ends on one of these squares; 0 if play starts there."""
        cautions.note_squares_passed_through(self._view, squares, "time_to")
        return passage.time_to(self._view.chain, squares, by_roll=self._view.by_roll)

    @cached_property
    def return_time(self) -> Length:
        """The steps until one first ends on the starting square again."""
        return passage.return_time(self._view.chain)

    # Sums and shares

    @cached_property
    def visits(self) -> Table:
        """The expected number of steps that begin on each square."""
        return rewards.visits(self._view.chain)

    def total(self, what: str | Mapping[Any, Any]) -> sympy.Expr:
        """Return the expected sum of rewards over a game.

        Args:
            what: An event's name, for the sum of its amounts; or a mapping of events to weights,
                and of squares to the reward for a roll that ends there.

        >>> from exactboard import Game, Move
        >>> game = Game(0, "d6", lambda _, roll: Move(roll, events={"pts": roll}), lambda x: x == 6)
        >>> analyze(game).total("pts"), analyze(game).total({"pts": 2, 1: -10})
        (21, 32)
        """
        return rewards.total(self._view.chain, what)

    def rate(self, what: str | Mapping[Any, Any]) -> sympy.Expr:
        """Return the long-run sum of rewards for each step.

        Args:
            what: An event's name or a mapping, as for `total`.

        >>> analyze("[1/2 1/2; 1 0]").rate({1: 6})
        2
        """
        return rewards.rate(self._view.chain, what)

    def discounted(self, what: str | Mapping[Any, Any], factor: Any) -> sympy.Expr:
        """Return the expected sum of rewards, with step k (from 0) weighted by factorᵏ.

        Args:
            what: An event's name or a mapping, as for `total`.
            factor: A number from 0 to 1, or a symbol.

        >>> analyze("[0 1; 1 0]").discounted({1: 1}, "1/2")
        4/3
        """
        return rewards.discounted(self._view.chain, what, factor)

    def accumulated(self, what: str | Mapping[Any, Any]) -> Accumulated:
        """Return the distribution of the sum of rewards over a game, whose mean is `total`.

        Args:
            what: An event's name or a mapping, as for `total`.

        >>> chutes = analyze("chutes-and-ladders").accumulated("chute")
        >>> chutes.median, chutes.shortest
        (3, 0)
        """
        from exactboard.analysis.lengths.accumulated import Accumulated, RewardSum

        require_unaveraged(self._view.model.averaged_events, what)
        return Accumulated(RewardSum(rewards.Rewards.of(self._view.chain, what)))

    @cached_property
    def rolls_per_turn(self) -> sympy.Expr:
        """Rolls for each turn, in the long run; mean over mean in a game that ends."""
        return rewards.rolls_per_turn(self._view.replaced(by_roll=False).chain)

    def after(self, n: Any) -> Table:
        """Return the chance of standing on each square after n steps, where n may be a symbol."""
        return position.after(self._view.chain, n)

    @cached_property
    def long_run(self) -> Table:
        """The long-run share of steps that end on each square, from the start."""
        return position.long_run(self._view.chain)

    @cached_property
    def stationary(self) -> Table:
        """The stationary distribution, if there is just one."""
        return position.stationary(self._view.chain)

    # Choices

    def advice(self, state: Any, roll: Any = None) -> Table:
        """Return the objective's value after each option of a decision, by its label.

        Args:
            state: Any state, also one that best play avoids.
            roll: The roll that the choice comes after, or None for a choice before the roll.

        >>> dict(analyze("shut-the-box").advice((1, 2, 3), 3))
        {(3,): 1/18, (1, 2): 1/18}
        """
        from exactboard.analysis.choices.advice import advice

        with located("advice"):
            return advice(self._view, state, roll)

    @cached_property
    def choices(self) -> Choices:
        """Every decision, each with `state`, `roll`, `player`, `best` and `chosen`."""
        from exactboard.analysis.choices.listing import Choices

        return Choices(self._view)

    # Textbook questions

    def probability(
        self, states: Mapping[Any, Any], given: Mapping[Any, Any] | None = None
    ) -> sympy.Expr:
        """Return the probability of being in some states at some times, as `P(...)` does in text.

        If `given` fixes the state at the earliest time named, the chain starts there and then.

        Args:
            states: For each number of steps, a square or a list of squares.
            given: The condition, in the same form.

        >>> analyze("[1/2 1/2; 1/4 3/4]").probability({1: 0, 3: [1]}, given={0: 1})
        5/32
        """
        from exactboard.analysis.textbook.joint import probability

        return probability(self._view, states, given)

    def by_start(self, question: str) -> Table:
        """Return a question's answer from every start, by one solve where the question allows.

        Args:
            question: Any question as text. If its answers aren't numbers, the result is a dict.

        >>> dict(analyze("[1/2 1/2; 1/4 3/4]").by_start("time_to(0).mean"))
        {0: 0, 1: 4}
        """
        from exactboard.analysis.textbook.by_start import by_start

        table: Table = by_start(self, view_of, question)
        return table

    @property
    def mean_passage_times(self) -> sympy.Matrix:
        """The mean steps from each state until another is first reached, with 0 on the diagonal."""
        from exactboard.analysis.textbook import ergodic

        return NamedMatrix.of(ergodic.mean_passage_times(self._exact_chain), self._names)

    @property
    def ergodic_fundamental(self) -> sympy.Matrix:
        """The matrix Z = (I − P + W)⁻¹, where each row of W is the stationary distribution."""
        from exactboard.analysis.textbook import ergodic

        return NamedMatrix.of(ergodic.fundamental(self._exact_chain), self._names)

    @cached_property
    def kemeny(self) -> sympy.Expr:
        """The mean time to a state drawn from `stationary`, which is the same from every start."""
        from exactboard.analysis.textbook import ergodic

        return answered(ergodic.kemeny(self._exact_chain), self._view.digits)

    @cached_property
    def visits_per_return(self) -> Table:
        """The expected visits to each square between two visits to the start."""
        from exactboard.analysis.textbook import ergodic

        return ergodic.visits_per_return(self._view.chain)

    def distance(self, n: Any) -> sympy.Expr:
        """Return the total variation distance between `after(n)` and `stationary`.

        Args:
            n: A number of steps, or a symbol.

        >>> analyze("[1/2 1/2; 1/4 3/4]").distance(2)
        1/24
        """
        from exactboard.analysis.textbook import ergodic

        return ergodic.distance(self._view.chain, n)

    def mixing_time(self, epsilon: Any = "1/4") -> sympy.Expr:
        """Return the least n at which `distance(n)` is at most epsilon from every start, or `oo`.

        Args:
            epsilon: A distance from 0 to 1.

        >>> analyze("[1/2 1/2; 1/4 3/4]").mixing_time(0.01)
        4
        """
        from exactboard.analysis.textbook import ergodic

        return ergodic.mixing_time(self._exact_chain, epsilon)

    # Rolls

    @cached_property
    def dice(self) -> Table:
        """The chance of each total."""
        from exactboard.analysis.dice import dice_totals

        return dice_totals(self._view.unconditioned)

    def sequence(self, *rolls: Any) -> sequences.Played:
        """Play these rolls. Each is a total, or the dice in order, as `(2, 2)` is."""
        from exactboard.analysis import sequences

        return sequences.sequence(self._view.unconditioned, rolls, self._view.chain.condition)

    def always(self, *rolls: Any) -> sequences.Repeated:
        """Play this pattern of rolls over and over."""
        from exactboard.analysis import sequences

        return sequences.always(self._view.unconditioned, rolls, self._view.chain.condition)

    @cached_property
    def shortest_wins(self) -> ShortestWins:
        """The roll sequences that win in the fewest steps."""
        from exactboard.analysis.shortest import ShortestWins

        return ShortestWins(self._view.chain)

    def jump_effects(self, question: str = "length.mean") -> Table:
        """Return for each jump's square the answer without that jump, minus the answer with it.

        Args:
            question: Any question whose answer is a number.

        >>> round(float(analyze("chutes-and-ladders").jump_effects()[80]), 1)
        19.8
        """
        from exactboard.analysis.jump_effects import jump_effects

        return jump_effects(self._view, partial(_asked, question), question)

    def race(self, players: int | Iterable[Any]) -> Race:
        """Return the race of players who take turns until one wins.

        Where the rules let them interact, it is answered on their joint chain.

        Args:
            players: Their number, or a list of their start squares.

        >>> analyze("goose").approximate(4).race(2).draws
        0.2263…
        """
        from exactboard.analysis.lengths.race import race, seats

        if self._view.conditions:
            raise ExactboardError("A race has no condition, as its players end apart. Drop given.")
        starts = seats(players, self._view.compiled, self._view.start)
        cautions.note_race_by_roll(self._view)
        if starts not in self._races:
            self._races[starts] = race(self._view, starts)
        return self._races[starts]

    # What the answers share

    def _with(self, **changes: Any) -> Analysis:
        view = self._view.replaced(**changes)
        return self if view is self._view else Analysis(view)

    @cached_property
    def _exact_chain(self) -> Chain:
        return self._view.replaced(digits=None).chain

    @property
    def _names(self) -> list[str]:
        return [*map(text, self.states)]

    @cached_property
    def _matrix(self) -> sympy.Matrix:
        return structure.matrix(self._view.chain)

    @cached_property
    def _fundamental(self) -> sympy.Matrix:
        return fundamental(self._view.chain)

    @cached_property
    def _classes(self) -> list[structure.CommunicatingClass]:
        return structure.classes(self._view.chain)


def _asked(question: str, view: ModelView) -> Any:
    return Analysis(view).ask(question)


def view_of(analysis: Analysis) -> ModelView:
    """Return the view behind an analysis, for the package's own use."""
    return analysis._view  # noqa: SLF001


def in_turns(analysis: Analysis) -> Analysis:
    """Return the analysis in which each turn is a step: the inverse of `by_roll`."""
    view = view_of(analysis)
    return Analysis(view.replaced(by_roll=False)) if view.by_roll else analysis


def interpreter_of(analysis: Analysis) -> Interpreter:
    """Return the interpreter of questions about an analysis."""
    return Interpreter(analysis, view_of)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # Pickles of version 0.1.0 look for these two here.
        if name not in ("View", "_restored"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module("exactboard.pickles.released").named(name)
