"""An `Analysis`'s questions on what is observed: paths, hidden states, and groups of states."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy

from exactboard.lazy import question
from exactboard.numbers.enclosure import answered
from exactboard.questions.arguments import whole_number
from exactboard.questions.front.base import Questions
from exactboard.results.cost import Cost, costs
from exactboard.results.table import Table

if TYPE_CHECKING:
    from exactboard.questions.analysis import Analysis
    from exactboard.questions.hidden.trellis import LikeliestPath, Trellis


class PathQuestions(Questions):
    """What needs only the states on one path, and so suits an infinite chain too."""

    @question
    @costs(Cost.NOTHING)
    def likelihood(self, sequence: object) -> sympy.Expr:
        """Return the probability of a path, given its first state.

        Args:
            sequence: The square at each time, in a list.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").likelihood([1, 1, 0])
        3/16
        """
        from exactboard.questions.paths import likelihood

        return likelihood(self._view, sequence)


class ObservationQuestions(PathQuestions):
    """A chain that was fitted to what was seen, or is seen only in part."""

    @property
    @question
    @costs(Cost.NOTHING)
    def counts(self) -> sympy.Matrix:
        """For a fitted chain, how often each transition was observed. It leaves out the prior.

        >>> from exactboard import fit
        >>> fit(["a", "a", "b", "a", "b"]).counts.tolist()
        [[1, 2], [1, 0]]
        """
        from exactboard.formats.observed.fitted import counts_of

        return counts_of(self._view.model)

    @question
    @costs(Cost.NOTHING)
    def filtered(self, seen: object) -> Table:
        """Return the distribution of a hidden chain's last state, given all that was seen.

        Args:
            seen: What was seen at each time from 0, in a list. `"?"` or None stands for no look.

        >>> from exactboard import analyze
        >>> dict(analyze("[1/2 1/2; 1/2 1/2]", emits="[3/4 1/4; 1/4 3/4]").filtered([0, 1]))
        {0: 1/4, 1: 3/4}
        """
        trellis = self._trellis(seen, "filtered")
        return trellis.posterior(len(trellis.seen) - 1)

    @question
    @costs(Cost.NOTHING)
    def smoothed(self, seen: object, k: object) -> Table:
        """Return the distribution of a hidden chain's state at one time, given all that was seen.

        Args:
            seen: What was seen at each time from 0, as for `filtered`.
            k: The time, counted from 0. Past the end of the list, the answer is a prediction.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 0 1]", emits="[3/4 1/4; 1/4 3/4]").smoothed([0, 0, 1], 1)[0]
        2/3
        """
        trellis, time = self._trellis(seen, "smoothed"), whole_number(k, "smoothed, for k,", 0)
        trellis.wait_until(time)
        return trellis.posterior(time)

    @question
    @costs(Cost.NOTHING)
    def evidence(self, seen: object) -> sympy.Expr:
        """Return the probability that a hidden chain shows a whole list, from its start.

        Args:
            seen: What was seen at each time from 0, as for `filtered`.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 0 1]", emits="[3/4 1/4; 1/4 3/4]").evidence([0, 1])
        3/8
        """
        trellis = self._trellis(seen, "evidence")
        return answered(trellis.evidence, trellis.digits)

    @question
    @costs(Cost.NOTHING)
    def likeliest_path(self, seen: object) -> LikeliestPath:
        """Return the likeliest hidden `states`, with their `probability` and `joint` probability.

        Args:
            seen: What was seen at each time from 0, as for `filtered`.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 0 1]", emits="[3/4 1/4; 1/4 3/4]").likeliest_path([0, 1]).states
        [0, 1]
        """
        from exactboard.questions.hidden.trellis import LikeliestPath

        return LikeliestPath(self._trellis(seen, "likeliest_path"))

    @question
    @costs(Cost.NOTHING)
    def is_lumpable(self, by: object) -> bool:
        """Say whether groups of states are a Markov chain, with one matrix from every start.

        With symbols, they must be one for all their values.

        Args:
            by: A list of lists of states, a mapping of names to such lists, an expression in the
                state X such as `"abs(X)"`, or a function of the state.

        >>> from exactboard import analyze
        >>> analyze("[0 2/3 1/3; 1/4 1/4 1/2; 3/4 1/4 0]").is_lumpable([[0], [1, 2]])
        False
        """
        from exactboard.questions.lumping import is_lumpable

        return is_lumpable(self._view, by)

    @question
    def lumped(self, by: object = None) -> Analysis:
        """Return the view whose states are groups of these. Its `notes` list the groups.

        Args:
            by: The groups, as for `is_lumpable`. Lists are numbered from 0, and an expression's
                values name them. With none, they are the coarsest that keep endings, labels and
                rewards apart, numbered by their first states.

        >>> from exactboard import analyze
        >>> analyze("[0 1/2 1/2; 1/4 1/4 1/2; 1/4 0 3/4]").lumped([[0], [1, 2]]).matrix.tolist()
        [[0, 1], [1/4, 3/4]]
        """
        from exactboard.questions.analysis import Analysis
        from exactboard.questions.lumping import lumped_view

        return Analysis(lumped_view(self._view, by))

    def _trellis(self, seen: object, purpose: str) -> Trellis:
        from exactboard.questions.hidden.trellis import Trellis

        return Trellis(self._view.chain, seen, purpose)
