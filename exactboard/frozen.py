"""A mapping that is a value."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from exactboard.storable import storable

Key = TypeVar("Key")
Value = TypeVar("Value")


@storable
class FrozenMap(Mapping[Key, Value]):
    """A mapping that never changes. Unlike `MappingProxyType`, it hashes and pickles."""

    def __init__(self, items: Mapping[Key, Value] | Iterable[tuple[Key, Value]] = ()) -> None:
        self._items = dict(items)

    def __getitem__(self, key: Key) -> Value:
        return self._items[key]

    def __contains__(self, key: object) -> bool:
        return key in self._items

    def __iter__(self) -> Iterator[Key]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items))

    def __repr__(self) -> str:
        return repr(self._items)
