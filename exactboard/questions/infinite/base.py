"""What the analyses of chains with no finite matrix share: text, views and symbols."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Self

import sympy

from exactboard.errors import ExactboardError, located
from exactboard.lazy import LazyResult, question
from exactboard.numbers.enclosure import USUAL_DIGITS
from exactboard.questions.arguments import digits_to_prove
from exactboard.questions.front.equations import EquationQuestions
from exactboard.questions.text.calls import Call, Expression, parsed
from exactboard.results.display import html_table


class NotAskedError(ExactboardError, AttributeError):
    """A question that such a chain lacks. It is an `AttributeError` too, as `hasattr` needs."""


class Entries(LazyResult):
    """Answers by state, where the states can't be listed. Text may look one up with `[ ]`."""

    @abstractmethod
    @question
    def __getitem__(self, key: object) -> Any:
        """Return the answer for one state."""


class InfiniteQuestions(EquationQuestions):
    """An analysis whose model yields no finite matrix. A subclass adds what it can answer."""

    def __repr__(self) -> str:
        view = self._view
        words = [repr(view.model.name), *(["given"] if view.conditions else [])]
        if view.digits:
            words.append(f"to {view.digits} digits")
        return f"<Analysis of {', '.join(words)}>"

    def _repr_html_(self) -> str:
        return html_table([repr(self)[1:-1]], [])

    @property
    def _symbols(self) -> Mapping[str, sympy.Expr]:
        """What the model's own names stand for in a question: symbols, or their values."""
        return {}

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            if not name.startswith("_"):
                self._require_known(name)
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _require_known(self, name: str) -> None:
        """Refuse a question that only a finite chain answers."""
        from exactboard.questions.analysis import Analysis

        if (hasattr(Analysis, name) or name == "recurrence") and not hasattr(type(self), name):
            self._refuse_question(name)

    def _refuse_question(self, name: str) -> NoReturn:
        own = (
            x
            for x in dir(self)
            if x[0] != "_" and x not in ("ask", "notes") and "equations" not in x
        )
        advice = f"Ask for one of {', '.join(own)}."
        if not hasattr(self._view.model, "formula"):
            raise NotAskedError(f"{name} isn't answered for such a process. {advice}")
        if name == "by_start":
            advice = "For a formula in the start, write starting_at(i), with the variable's name."
        need = "a finite chain, whose ranges end in numbers"
        if self._view.model.formula.size:
            need = f"a list of the states, which are past the limit of {self._view.limits.states:,}"
        raise NotAskedError(f"{name} needs {need}. {advice}")

    @abstractmethod
    def _expectation(self, call: Call, value: Callable[[Expression], object]) -> object:
        """Answer `P(...)`, `E(...)` or `Var(...)`. `value` evaluates what has no state in it."""

    @question
    def ask(self, question: str) -> Any:
        """Answer a question that is written as text. It is interpreted, never executed.

        Args:
            question: A question as Python spells it, or arithmetic on several.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 0 1]").ask("1 - length.at_most(3)")
        1/8
        """
        from exactboard.questions.text.interpreter import Interpreter

        with parsed(question) as asked:
            return Interpreter(self).value(asked)

    @property
    @question
    def notes(self) -> list[str]:
        """What was repaired or assumed in reading the model."""
        return list(self._view.model.notes)

    @question
    def starting_at(self, where: object) -> Self:
        """Return the view with another initial distribution.

        Args:
            where: A state, a formula for one, or a mapping of states to probabilities.

        >>> from exactboard import analyze
        >>> analyze("[1/2 1/2; 1/4 3/4]").starting_at(1).time_to(0).mean
        4
        """
        with located("starting_at"):
            return self._with(start=self._view.compiled.start_at(where))

    @question
    def approximate(self, digits: int = USUAL_DIGITS) -> Self:
        """Return the view whose numeric answers are `Enclosure`s, with every digit proved.

        Args:
            digits: The significant digits to prove.

        >>> from exactboard import analyze
        >>> analyze("[1/4 3/4; 0 1]").approximate(6).length.mean
        1.33333…
        """
        return self._with(digits=digits_to_prove(digits))

    def _with(self, **changes: object) -> Self:
        view = self._view.replaced(**changes)
        return self if view is self._view else type(self)(view)
