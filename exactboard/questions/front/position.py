"""An `Analysis`'s questions on position."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import sympy

from exactboard.lazy import question
from exactboard.numbers.enclosure import answered
from exactboard.questions import position
from exactboard.questions.arguments import is_formula, is_infinite, whole_number
from exactboard.questions.front.base import Questions
from exactboard.results.cost import Cost, costs
from exactboard.results.matrix import NamedMatrix
from exactboard.results.table import Table


class PositionQuestions(Questions):
    """Where play stands after some steps and in the long run, and how fast it settles."""

    @question
    @costs(Cost.STEPS)
    def after(self, n: object) -> Table:
        """Return the distribution after n steps: the probability of standing on each square.

        Args:
            n: A number of steps, a symbol for a closed form, or `oo` for the limit.

        >>> from exactboard import analyze
        >>> dict(analyze("[1/2 1/2; 1/4 3/4]").after(2))
        {0: 3/8, 1: 5/8}
        """
        is_whole = is_formula(n) or is_infinite(n)
        view = self._view if is_whole else self._view.up_to(whole_number(n, "after", 0))
        return position.after(view.chain, n)

    @question
    @costs(Cost.STEPS)
    def probability(
        self, states: Mapping[Any, object], given: Mapping[Any, object] | None = None
    ) -> sympy.Expr:
        """Return the probability of being in some states at some times, as `P(...)` does in text.

        If `given` fixes the state at the earliest time named, the chain starts there and then.

        Args:
            states: For each number of steps, a square or a list of squares.
            given: The condition, in the same form.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").probability({1: 0, 3: [1]}, given={0: 1})
        5/32
        """
        from exactboard.questions.text.probabilities import Conditional

        return Conditional.of_states(self._view, states, given).mean()

    @cached_property
    @question
    @costs(Cost.TABLE)
    def long_run(self) -> Table:
        """The long-run share of steps that end on each square, from the start.

        It is the limit of the average of `after(1)` to `after(n)`, which every chain has. In
        continuous time it is the share of time.

        >>> from exactboard import analyze
        >>> dict(analyze("[0 1/3 2/3; 0 1 0; 0 0 1]").long_run)
        {0: 0, 1: 1/3, 2: 2/3}
        """
        return position.long_run(self._view.chain)

    @cached_property
    @question
    @costs(Cost.TABLE)
    def stationary(self) -> Table:
        """The stationary distribution π, with πP = π or πQ = 0. Of several, none is chosen.

        >>> from exactboard import analyze
        >>> dict(analyze("[1/2 1/2; 1/4 3/4]").stationary)
        {0: 1/3, 1: 2/3}
        """
        return position.stationary(self._view.chain)

    @property
    @question
    def mean_passage_times(self) -> sympy.Matrix:
        """The mean steps from each state until another is first reached, with 0 on the diagonal.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").mean_passage_times.tolist()
        [[0, 2], [4, 0]]
        """
        from exactboard.questions import ergodic

        return NamedMatrix.of(ergodic.mean_passage_times(self._exact_chain), self._names)

    @property
    @question
    def ergodic_fundamental(self) -> sympy.Matrix:
        """The matrix Z = (I − P + W)⁻¹, where each row of W is the stationary distribution.

        >>> from exactboard import analyze
        >>> analyze("[0 1; 1 0]").ergodic_fundamental.tolist()
        [[3/4, 1/4], [1/4, 3/4]]
        """
        from exactboard.questions import ergodic

        return NamedMatrix.of(ergodic.fundamental(self._exact_chain), self._names)

    @cached_property
    @question
    def kemeny(self) -> sympy.Expr:
        """Kemeny's constant: the mean time, from any start, to a state drawn from `stationary`.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").kemeny
        4/3
        """
        from exactboard.questions import ergodic

        return answered(ergodic.kemeny(self._exact_chain), self._view.digits)

    @cached_property
    @question
    def visits_per_return(self) -> Table:
        """The expected visits to each square between two visits to the start.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").visits_per_return[1]
        2
        """
        from exactboard.questions import ergodic

        return ergodic.visits_per_return(self._view.chain)

    @question
    @costs(Cost.STEPS)
    def distance(self, n: object) -> sympy.Expr:
        """Return the total variation distance between `after(n)` and `stationary`.

        Args:
            n: A number of steps, or a symbol.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").distance(2)
        1/24
        """
        from exactboard.questions import ergodic

        chain = self._view.chain
        return ergodic.distance(self._exact_chain if chain.symbols else chain, n)

    @question
    def mixing_time(self, epsilon: object = "1/4") -> sympy.Expr:
        """Return the least n at which `distance(n)` is at most epsilon from every start, or `oo`.

        Args:
            epsilon: A distance from 0 to 1.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").mixing_time(0.01)
        4
        """
        from exactboard.questions import ergodic

        return ergodic.mixing_time(self._exact_chain, epsilon)
