"""One part of a program's result, on a chain whose states hold enough of it.

States hold no running count, and no list that only grows. That is enough for most questions. For
the rest, the program is searched again with states that hold more.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import sympy

from exactboard.errors import ExactboardError
from exactboard.models.chain import Chain
from exactboard.models.horizon import HorizonModel
from exactboard.models.programs.endings import Path, Unlisted, leaves
from exactboard.models.programs.model import ProgramModel
from exactboard.numbers.scalars import Scalar
from exactboard.questions.programs.law import ResultLaw
from exactboard.questions.truncation import may_be_cut, probability_in
from exactboard.questions.view import ModelView


class Part:
    """The part at a `path` of what a view's program returns."""

    def __init__(self, view: ModelView, path: Path | None) -> None:
        self.view, self.path = view, path

    @cached_property
    def outline(self) -> ResultLaw:
        """Its law on the view's own chain, in which a returned history has no values."""
        return ResultLaw(self.view.chain, self.path)

    @property
    def law(self) -> ResultLaw:
        """Its law, with any history in it."""
        return (self._with_histories or self).outline

    @property
    def joint(self) -> Part:
        """The same part with states that hold its bounded counts, so that those go together."""
        return self._with_counts or self

    def probability(self, of: Callable[[ResultLaw], Scalar]) -> sympy.Expr:
        """Return a probability that its law gives: from the first states, if there are too many."""
        own = self._with_histories or self

        def on(chain: Chain) -> Scalar:
            is_whole = own.view.is_built and chain is own.view.chain
            law = own.outline if is_whole else ResultLaw(chain, self.path)
            if law.unlisted():
                raise ExactboardError(f"{law.name} holds a list that grows. Ask for another part.")
            return of(law)

        return probability_in(own.view, on)

    @cached_property
    def _with_histories(self) -> Part | None:
        return None if may_be_cut(self.view) else self._holding(self.outline.unlisted())

    @cached_property
    def _with_counts(self) -> Part | None:
        if may_be_cut(self.view):
            return None
        histories = self.outline.unlisted()
        return self._holding(counts + histories) if (counts := self.law.bounded_counts()) else None

    def _holding(self, paths: Sequence[Path]) -> Part | None:
        model = self.view.model
        assert isinstance(model, ProgramModel | HorizonModel)
        if not paths:
            return None
        compiled = self.view.compiled.with_model(model.holding(paths))
        return Part(replace(self.view, compiled=compiled), self.path)


def parts_at_hand(view: ModelView) -> list[Path]:
    """Return the paths of the plain parts that every result has, and that the states hold."""
    values = [dict(leaves(x)) for x in ResultLaw(view.chain, ()).nodes]
    held = [{path for path, part in own.items() if type(part) is not Unlisted} for own in values]
    return [path for own in values[:1] for path in own if all(path in x for x in held)]
