"""A table whose keys are listed only when they are wanted, as there may be no end to them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from html import escape
from typing import Any

import sympy

from exactboard.errors import ExactboardError
from exactboard.results.layout import Layout, Places
from exactboard.results.table import Table


class OpenTable(Table):
    """A table that gives the `sum_of` any keys. If `keys` gives None, listing them is refused."""

    def __init__(
        self,
        sum_of: Callable[[Sequence[Any]], sympy.Expr],
        keys: Callable[[], Collection[Hashable] | None],
        why_unlisted: str,
        noun: str = "square",
    ) -> None:
        super().__init__(Places(Layout((), noun=noun), {}, {}), lambda _: sympy.S.Zero)
        self._sum_of, self._keys_of, self._why_unlisted = sum_of, keys, why_unlisted

    @cached_property
    def _listed(self) -> Collection[Hashable] | None:
        with self._recipe.limits:
            return self._keys_of()

    def _entry(self, key: object) -> sympy.Expr:
        return self._sum_of([key])

    def _sum(self, keys: Iterable[Hashable]) -> sympy.Expr:
        return self._sum_of(list(keys))

    def __contains__(self, key: object) -> bool:
        return self[key] != 0 if self._listed is None else key in self._listed

    def __iter__(self) -> Iterator[Hashable]:
        if self._listed is None:
            raise ExactboardError(self._why_unlisted)
        return iter(self._listed)

    def __len__(self) -> int:
        return sum(1 for _ in iter(self))

    def __repr__(self) -> str:
        return f"<{self._why_unlisted}>" if self._listed is None else super().__repr__()

    def _repr_html_(self) -> str:
        return escape(repr(self)) if self._listed is None else super()._repr_html_()
