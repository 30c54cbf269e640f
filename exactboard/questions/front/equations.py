"""An `Analysis`'s questions on equations: those in a symbol of the model, and Kolmogorov's."""

from __future__ import annotations

import sympy

from exactboard.lazy import question
from exactboard.questions.front.base import Questions
from exactboard.questions.text.calls import unanswered
from exactboard.results.cost import Cost, costs


class EquationQuestions(Questions):
    """Which values of a symbol give an answer or make it best, and the equations of P(t)."""

    @question
    @costs(Cost.NOTHING)
    def solve(self, equation: str, symbol: object = None) -> list[sympy.Expr]:
        """Return the real values of a symbol that solve an equation and leave the model a chain.

        They are exact, and in rising order. A whole interval of solutions is refused.

        Args:
            equation: Two questions or numbers as text, with `=` between them.
            symbol: The unknown. Any other symbol needs a value.

        >>> from exactboard import analyze
        >>> analyze("[1-p p; 3/10 7/10]").solve("stationary[0] = 2/5", "p")
        [9/20]
        """
        from exactboard.questions.solving import solve

        return solve(self._view, unanswered(equation, "solve"), symbol)

    @question
    @costs(Cost.NOTHING)
    def argmax(self, question: str, symbol: object = None) -> list[sympy.Expr]:
        """Return the values of a symbol at which an answer is greatest, as `solve` lists them.

        An optimum that isn't attained, or that is on a whole interval, is refused.

        Args:
            question: Any question as text whose answer is a number.
            symbol: The unknown. Any other symbol needs a value.

        >>> from exactboard import analyze
        >>> analyze("[1-p p 0; 0 0 1; 0 0 1]").argmax("after(3)[1]", "p")
        [1/3]
        """
        from exactboard.questions.solving import optimize

        return optimize(self._view, unanswered(question, "argmax"), symbol, 1)

    @question
    @costs(Cost.NOTHING)
    def argmin(self, question: str, symbol: object = None) -> list[sympy.Expr]:
        """Return the values of a symbol at which an answer is least, as `argmax` lists them.

        Args:
            question: Any question as text whose answer is a number.
            symbol: The unknown. Any other symbol needs a value.

        >>> from exactboard import analyze
        >>> analyze("[1-p p 0; 0 p 1-p; 0 0 1]").argmin("length.mean", "p")
        [1/2]
        """
        from exactboard.questions.solving import optimize

        return optimize(self._view, unanswered(question, "argmin"), symbol, -1)

    @property
    @question
    @costs(Cost.NOTHING)
    def forward_equations(self) -> list[sympy.Eq]:
        """In continuous time, Kolmogorov's equations P'(t) = P(t)Q, row by row.

        `P_i_j(t)` is the probability of being in j a time t after being in i.

        >>> from exactboard import analyze
        >>> analyze([[0, 2], [3, 0]], time="continuous").forward_equations[0]
        Eq(Derivative(P_0_0(t), t), -2*P_0_0(t) + 3*P_0_1(t))
        """
        from exactboard.questions.continuous.kolmogorov import equations

        return equations(self._view, is_forward=True)

    @property
    @question
    @costs(Cost.NOTHING)
    def backward_equations(self) -> list[sympy.Eq]:
        """In continuous time, Kolmogorov's equations P'(t) = QP(t), row by row.

        >>> from exactboard import analyze
        >>> analyze([[0, 2], [3, 0]], time="continuous").backward_equations[0]
        Eq(Derivative(P_0_0(t), t), -2*P_0_0(t) + 2*P_1_0(t))
        """
        from exactboard.questions.continuous.kolmogorov import equations

        return equations(self._view, is_forward=False)
