"""An `Analysis`'s questions on absorption and hitting."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING

import sympy

from exactboard.errors import ExactboardError
from exactboard.lazy import question
from exactboard.questions import outcomes, truncation
from exactboard.questions.front import base
from exactboard.questions.front.base import Questions
from exactboard.questions.lengths import passage
from exactboard.questions.lengths.length import Length
from exactboard.results.cost import Cost, costs
from exactboard.results.table import Table

if TYPE_CHECKING:
    from exactboard.questions.programs.result import Result


class AbsorptionQuestions(Questions):
    """Where play ends or passes, and how long that takes."""

    @cached_property
    @question
    def ends(self) -> sympy.Expr:
        """The probability that play ever finishes.

        >>> from exactboard import analyze
        >>> analyze("[0 1/3 2/3; 0 1 0; 0 0 1]", finished=[2]).ends
        2/3
        """
        return truncation.ends(self._view)

    @property
    @question
    @costs(Cost.NOTHING)
    def traps(self) -> list[Hashable]:
        """The squares that play can reach and can't finish from.

        >>> from exactboard import Track, analyze
        >>> analyze(Track(squares=4, dice=[2, 3])).traps
        [3]
        """
        return outcomes.traps(self._view.chain)

    @cached_property
    @question
    def outcomes(self) -> Table:
        """The absorption probabilities: the chance of finishing on each final square.

        For a program, it is the chance of returning each value, or each first item of a tuple.

        >>> from exactboard import analyze
        >>> dict(analyze("[1/2 1/6 1/3; 0 1 0; 0 0 1]").outcomes)
        {1: 1/3, 2: 2/3}
        """
        if self._view.model.is_program:
            from exactboard.questions.programs import result

            return result.outcomes(self._view)
        if truncation.may_be_cut(self._view):
            return truncation.endings(self._view)
        return outcomes.outcomes(self._view.chain)

    @cached_property
    @question
    def result(self) -> Result:
        """The distribution of what a program returns.

        >>> import random
        >>> from exactboard import analyze
        >>> def rolls_until_six():
        ...     rolls = 1
        ...     while random.randint(1, 6) != 6:
        ...         rolls += 1
        ...     return rolls
        >>> result = analyze(rolls_until_six).result
        >>> result.mean, result.at_most(2)
        (6, 11/36)
        """
        if not self._view.model.is_program:
            raise ExactboardError(
                "Only a program has a result: a Python function that draws with random. "
                "Ask for outcomes or length."
            )
        from exactboard.questions.programs.result import Result

        return Result(self._view)

    @question
    def reaches(self, *squares: object) -> sympy.Expr:
        """Return the hitting probability: the chance of ever standing on one of some squares.

        Args:
            squares: Squares or groups of them.

        >>> from exactboard import Track, analyze
        >>> analyze(Track(squares=3, dice="d2")).reaches(2)
        3/4
        """
        if truncation.may_be_cut(self._view):
            return truncation.reaches(self._view, squares)
        base.note_squares_passed_through(self._view, squares, "reaches")
        return outcomes.reaches(self._view.chain, squares)

    @cached_property
    @question
    def length(self) -> Length:
        """The distribution of the time to absorption: the steps until play finishes.

        >>> from exactboard import analyze
        >>> length = analyze("[5/6 1/6; 0 1]").length
        >>> length.mean, length.at_most(2)
        (6, 11/36)
        """
        return passage.length_of_play(self._view)

    @question
    def time_to(self, *squares: object) -> Length:
        """Return the distribution of the hitting time of some squares, which is 0 from one of them.

        Args:
            squares: Squares or groups of them. Only a step that ends there counts.

        >>> from exactboard import analyze
        >>> analyze("[2/3 1/3; 1 0]").time_to(1).mean
        3
        """
        base.note_squares_passed_through(self._view, squares, "time_to")
        return passage.time_to(self._view.chain, squares)

    @cached_property
    @question
    def return_time(self) -> Length:
        """The distribution of the first return time: the steps until one ends on the start again.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").return_time.mean
        3
        """
        return passage.return_time(self._view.chain)
