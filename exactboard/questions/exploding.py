"""The analysis of exploding dice alone."""

from __future__ import annotations

from functools import cached_property
from typing import NoReturn

from exactboard.errors import ExactboardError
from exactboard.lazy import question
from exactboard.models.dice.exploding import EndlessTable, ExplodingDice
from exactboard.models.game_model import ExplodingModel
from exactboard.questions.front.base import Questions
from exactboard.questions.infinite.base import InfiniteQuestions
from exactboard.results.table import Table


class ExplodingAnalysis(InfiniteQuestions):
    """The questions about one roll of dice that explode. Get one from `analyze`.

    >>> from exactboard import analyze
    >>> analyze("2d6+d8!").dice.mean
    85/7
    """

    @cached_property
    @question
    def dice(self) -> Table:
        """The probability of each total. It has a table's statistics, but its keys have no end.

        >>> from exactboard import analyze
        >>> analyze("d6!").dice[7], analyze("d6!").dice.at_least(10)
        (1/36, 1/12)
        """
        return EndlessTable(exploding_dice(self), self._view.digits)

    @property
    @question
    def outcomes(self) -> Table:
        """The same as `dice`, as one roll is the whole game.

        >>> from exactboard import analyze
        >>> analyze("d6!").outcomes[7]
        1/36
        """
        return self.dice

    def _expectation(self, *_: object) -> NoReturn:
        _refuse("P, E or Var")

    def _refuse_question(self, name: str) -> NoReturn:
        _refuse(name)

    # These are named, so that a question in text meets the same refusal.

    @property
    @question
    def length(self) -> NoReturn:
        """Refused, as one roll takes no steps."""
        _refuse("length")

    @question
    def starting_at(self, where: object) -> NoReturn:
        """Refuse any start, as dice have none."""
        _refuse("starting_at")


def _refuse(name: str) -> NoReturn:
    raise ExactboardError(
        f"Exploding dice alone have no chain of steps, and so no {name}. "
        "Ask for dice.mean, dice.at_least(10) or dice[7]."
    )


def exploding_dice(analysis: Questions) -> ExplodingDice:
    """Return the dice of an analysis of exploding dice."""
    model = analysis._view.model
    assert isinstance(model, ExplodingModel)
    assert isinstance(model.rolled, ExplodingDice)
    return model.rolled
