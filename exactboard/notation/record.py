"""Results that have named parts."""

from collections.abc import Mapping
from typing import Any, ClassVar

from exactboard.limits import KeepsLimits
from exactboard.notation.html import html_table
from exactboard.notation.numbers import shortened, with_decimal

_MOST_ITEMS = 12


class Record(KeepsLimits):
    """A result whose public attributes are questions. `_shown` names those that sum it up."""

    _shown: ClassVar[tuple[str, ...]] = ()

    @property
    def _kind(self) -> str:
        return type(self).__name__

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"{type(self).__name__} never changes, so {name} can't be set.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={_brief(value)}" for name, value in fields_of(self).items())
        return f"{self._kind}({parts})"

    def _repr_html_(self) -> str:
        rows = [[name, _brief(value)] for name, value in fields_of(self).items()]
        return html_table([self._kind, ""], rows)


def fields_of(record: Record) -> dict[str, Any]:
    """Return the parts that sum a result up."""
    return {name: getattr(record, name) for name in record._shown}  # noqa: SLF001


def _brief(value: object) -> str:
    if isinstance(value, list) and len(value) > _MOST_ITEMS:
        return f"{shortened(value[:_MOST_ITEMS])[:-1]}, … {len(value) - _MOST_ITEMS:,} more]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_brief(each)}" for key, each in value.items()) + "}"
    return with_decimal(shortened(value), value, 6)
