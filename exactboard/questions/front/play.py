"""An `Analysis`'s questions on rolls, choices and races."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

import sympy

from exactboard.errors import ExactboardError, located
from exactboard.lazy import question
from exactboard.questions import rewards
from exactboard.questions.front import base
from exactboard.questions.front.base import Questions
from exactboard.results.cost import Cost, costs
from exactboard.results.table import Table

if TYPE_CHECKING:
    from exactboard.questions import sequences
    from exactboard.questions.choices import Choices
    from exactboard.questions.lengths.race import Race
    from exactboard.questions.shortest import ShortestWins


class PlayQuestions(Questions):
    """What a game has beyond its chain: rolls, choices and several players."""

    @cached_property
    @question
    @costs(Cost.NOTHING)
    def dice(self) -> Table:
        """The probability of each total of one roll.

        >>> from exactboard import analyze
        >>> analyze("2d6").dice[7]
        1/6
        """
        from exactboard.questions.sequences import dice_totals

        self._view.model.require("dice")
        return dice_totals(self._view.unconditioned)

    @cached_property
    @question
    def rolls_per_turn(self) -> sympy.Expr:
        """Rolls for each turn, in the long run; mean over mean in a game that ends.

        >>> from exactboard import Loop, analyze
        >>> analyze(Loop(squares=4, dice="2d6")).rolls_per_turn
        6/5
        """
        self._view.model.require("rolls_per_turn")
        return rewards.rolls_per_turn(self._view.replaced(by_roll=False).chain)

    @question
    @costs(Cost.NOTHING)
    def sequence(self, *rolls: object) -> sequences.Played:
        """Play some rolls from the start, and return their `path`, `probability` and ending.

        Args:
            rolls: Each is a total, or the dice in order, as `(2, 2)` is. For a matrix, a roll is
                the next state.

        >>> from exactboard import Track, analyze
        >>> played = analyze(Track(squares=3, dice="d2")).sequence(1, 2)
        >>> played.path, played.probability, played.finishes
        ([0, 1, 3], 1/4, True)
        """
        from exactboard.questions import sequences

        self._view.model.require("sequence")
        return sequences.sequence(self._view.unconditioned, rolls, self._view.chain.condition)

    @question
    @costs(Cost.NOTHING)
    def always(self, *rolls: object) -> sequences.Repeated:
        """Play a pattern of rolls over and over, until play finishes or goes round a `cycle`.

        Args:
            rolls: The pattern, as for `sequence`.

        >>> from exactboard import Track, analyze
        >>> game = analyze(Track(squares=3, dice="d2"))
        >>> game.always(1).turns, game.always(2).cycle
        (3, [2])
        """
        from exactboard.questions import sequences

        self._view.model.require("always")
        return sequences.always(self._view.unconditioned, rolls, self._view.chain.condition)

    @cached_property
    @question
    @costs(Cost.NOTHING)
    def shortest_wins(self) -> ShortestWins:
        """The roll sequences that win in the fewest steps.

        >>> from exactboard import Track, analyze
        >>> list(analyze(Track(squares=3, dice="d2")).shortest_wins)
        [(1, 2), (2, 1)]
        """
        from exactboard.questions.shortest import ShortestWins

        self._view.model.require("shortest_wins")
        return ShortestWins(self._view.chain)

    @question
    def advice(self, state: object, roll: object = None, *, steps_left: object = None) -> Table:
        """Return the objective's value after each option of a decision, by its label.

        Args:
            state: Any state, also one that best play avoids.
            roll: The roll that the choice comes after, or None for a choice before the roll.
            steps_left: Under the rule `horizon`, the steps that are left; by default, all.

        >>> from exactboard import Track, analyze
        >>> pick = Track(squares=1, dice={"choose": ["d2", "d4"]})
        >>> dict(analyze(pick, minimize="length.mean").advice(0))
        {'d2': 2, 'd4': 5/2}
        """
        from exactboard.questions.choices import advice

        with located("advice"):
            return advice(self._view, state, roll, steps_left)

    @cached_property
    @question
    def choices(self) -> Choices:
        """Every decision, each with `state`, `roll`, `player`, `best` and `chosen`.

        >>> from exactboard import Track, analyze
        >>> pick = Track(squares=1, dice={"choose": ["d2", "d4"]})
        >>> analyze(pick, minimize="length.mean").choices[0].chosen
        'd2'
        """
        from exactboard.questions.choices import Choices

        self._view.model.require("choices")
        return Choices(self._view)

    @question
    def race(self, players: int | Iterable[object]) -> Race:
        """Return the race of players who take turns until one wins.

        Where the rules let them interact, it is answered on their joint chain.

        Args:
            players: Their number, or a list of their start squares.

        >>> from exactboard import analyze
        >>> dict(analyze("[1/2 1/2; 0 1]").race(2).wins)
        {1: 2/3, 2: 1/3}
        """
        from exactboard.questions.lengths.race import race, seats

        self._view.model.require("race")
        if self._view.conditions:
            raise ExactboardError("A race has no condition, as its players end apart. Drop given.")
        starts = seats(players, self._view.compiled, self._view.start)
        base.note_race_by_roll(self._view)
        if starts not in self._races:
            self._races[starts] = race(self._view, starts)
        return self._races[starts]

    @cached_property
    def _races(self) -> dict[object, Race]:
        return {}
