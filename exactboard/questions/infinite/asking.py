"""How a view's question is answered: in formulas, or else by exploring its states."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy

from exactboard.errors import ExactboardError, LimitError
from exactboard.markov.infinite.facts import LEVEL, UndecidedError
from exactboard.markov.infinite.forms import at
from exactboard.markov.infinite.rule import Reward
from exactboard.numbers.enclosure import UserNumber
from exactboard.questions.analysis import Analysis
from exactboard.questions.infinite.reading import Reading, flattened
from exactboard.questions.infinite.solving import Setting, Work, answer, handed_over
from exactboard.questions.view import ModelView

_FAR = 10_000


class Asking:
    """A view of a chain with no finite matrix."""

    def __init__(self, view: ModelView) -> None:
        self.view, self.reading = view, Reading.of(view.model)

    @property
    def setting(self) -> Setting:
        """Its start and its conditions."""
        return Setting.of(self.view, self.reading)

    @property
    def without_start(self) -> Setting:
        """Its conditions alone."""
        return Setting(self.reading, conditions=[*map(self.reading.states, self.view.conditions)])

    def starting_at(self, key: object) -> Setting:
        """Return the setting from another start, or with None from its own."""
        if key is None:
            return self.setting
        return replace(self.without_start, start={self.reading.state(key): sympy.S.One})

    def answer(
        self,
        work: Work,
        setting: Setting | None = None,
        *,
        targets: Sequence[object] = (),
        others: Sequence[object] = (),
        rewards: Sequence[Reward] = (),
    ) -> UserNumber:
        """Return what some work gives, by default from the start. The states are as users' keys."""
        symbols = self._symbols_in([*targets, *others])
        setting, states = setting or self.setting, self.reading.states
        targets = states(targets) or setting.targets
        setting = replace(
            setting, targets=targets, others=states(others), rewards=rewards, symbols=symbols
        )
        try:
            return answer(setting, work, self.view.digits)
        except LimitError:
            if len(setting.start) != 1 or symbols:
                raise
            (start,) = setting.start
            if not start.level.is_Integer or abs(start.level) < _FAR:
                raise
        # The work has powers of the start that are too long to hold, but the answer may have none.
        general = replace(setting, start={start._replace(level=self.reading.level): sympy.S.One})
        formula = sympy.S(answer(general, work, None)).xreplace({self.reading.level: LEVEL})
        return handed_over(at(formula, start.level), self.view.digits)

    def or_explored(
        self,
        in_formulas: Callable[[], UserNumber],
        explored: Callable[[Analysis], UserNumber],
        keys: Sequence[object] = (),
        *,
        is_chance: bool = False,
    ) -> UserNumber:
        """Return an answer in formulas, or where there are none, by exploring the states.

        That serves if play reaches few states, and for a chance, also if decimals will do.
        """
        try:
            return in_formulas()
        except UndecidedError as error:
            view, is_continuous = self.view, self.view.model.time == "continuous"
            if view.start is None or self._has_formulas(keys) or (is_continuous and not is_chance):
                raise
            view = view.with_rules({"time": "jumps"}) if is_continuous else view
            roots = tuple(view.start or ())
            if (is_chance and view.digits) or view.compiled.glance(roots).frontier is None:
                return explored(by_exploring(view))
            if is_chance:
                error.args = (f"{error} Under approximate, decimals may still be proved.",)
            raise

    def require_steps(self) -> None:
        """Refuse a question on the first steps, if time is continuous."""
        if self.view.model.time == "continuous":
            raise ExactboardError(
                "In continuous time, the distribution at a time needs a finite chain. Give the "
                "variable a finite range, or ask jump_chain about its first steps."
            )

    def is_plain(self, keys: Sequence[object]) -> bool:
        """Say whether the first steps can be explored, as no ending or formula is given."""
        return not (self.view.conditions or self._has_formulas(keys))

    def _has_formulas(self, keys: Sequence[object]) -> bool:
        return self.reading.has_symbolic_levels or bool(self._symbols_in(keys))

    def _symbols_in(self, keys: Sequence[object]) -> set[sympy.Symbol]:
        """Return the symbols in some states, and in the start."""
        reading = self.reading
        states = map(reading.as_key, [*flattened(keys), *(self.view.start or ())])
        parts = (x for state in states for x in reading.formula.coordinates(state))
        return {symbol for x in parts if isinstance(x, sympy.Expr) for symbol in x.free_symbols}


def by_exploring(view: ModelView) -> Analysis:
    """Return the ordinary analysis, which explores as many states as a question needs."""
    analysis = object.__new__(Analysis)
    Analysis.__init__(analysis, view)
    return analysis
