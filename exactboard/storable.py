"""The hooks by which values and results pickle as public names and plain data.

The work is done in `exactboard.pickles`, which is imported only when something is pickled.
"""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, wraps
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

Class = TypeVar("Class", bound=type)


def restore(kind: str, *parts: Any) -> Any:
    """Rebuild a pickled value. Pickles call this, and later versions will take the same calls.

    Args:
        kind: What the value is, such as ``"analysis"`` or ``"table"``.
        parts: The plain data that it is made from.

    >>> restore("number", 1, 3)
    1/3
    """
    return import_module("exactboard.pickles.restoring").restored(kind, parts)


restore.__module__ = "exactboard"
__test__ = {"restore": restore}


def reduced(value: Any) -> Any:
    """Return what `pickle` should store for a value, as `__reduce__` does."""
    return import_module("exactboard.pickles.storing").reduced(value)


def storable(cls: Class) -> Class:
    """Make a class of values that never change pickle through `restore`."""
    copyreg.pickle(cls, reduced)
    cls.__copy__ = lambda self: self  # type: ignore[attr-defined]
    return cls


def public(cls: Class) -> Class:
    """Make pickles name a class as `exactboard.NAME`, so that its module is free to move."""
    # Doctest would take the class for another module's, and skip its examples.
    vars(sys.modules[cls.__module__]).setdefault("__test__", {})[cls.__name__] = cls
    cls.__module__ = "exactboard"
    return cls


class Question(NamedTuple):
    """A member of another result, with the arguments that it was called with."""

    of: Origin
    name: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class Origin:
    """How a lazy result came about: the call of its class, and the question that it answers.

    It `is_final` once its questions lead back to a model. Until then, an outer question replaces an
    inner one. It never refers to the result, so that no reference cycle keeps large arrays alive.
    """

    __slots__ = ("arguments", "cls", "is_final", "limits", "question")

    def __init__(self, cls: type, arguments: tuple[Any, ...] = (), limits: Any = None) -> None:
        self.cls, self.arguments, self.limits = cls, arguments, limits
        self.question: Question | None = None
        self.is_final = False


def origin_of(result: Any) -> Origin | None:
    """Return the origin of a lazy result, or None for any other value."""
    return getattr(result, "_origin", None)


def traced(method: Callable[..., Any]) -> Callable[..., Any]:
    """Make a result's member note itself in the origin of each lazy result that it gives."""

    @wraps(method)
    def tracing(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        answer = method(self, *arguments, **keywords)
        origin = origin_of(answer[0] if type(answer) is list and answer else answer)
        if origin is None or origin.is_final or answer is self:
            return answer
        given = (*arguments, *keywords.values())
        if not any(isinstance(each, Iterator) for each in given):
            question = Question(self._origin, method.__name__, *_copied((arguments, keywords)))
            _note(answer, question)
        return answer

    return tracing


def with_origins(cls: Class) -> Class:
    """Make a class of lazy numbers keep an origin, also through arithmetic."""
    origin = cached_property(lambda _: Origin(cls))
    origin.__set_name__(cls, "_origin")
    cls._origin = origin  # type: ignore[attr-defined]
    binary = [f"__{r}{name}__" for name in ("add", "sub", "mul", "truediv") for r in ("", "r")]
    for name in "narrow", "__neg__", "__abs__", "__pow__", *binary:
        setattr(cls, name, traced(getattr(cls, name)))
    return cls


def _note(answer: Any, question: Question) -> None:
    origin = Origin(list) if type(answer) is list else origin_of(answer)
    if origin and not origin.is_final:
        origin.question, origin.is_final = question, question.of.is_final
        for index, each in enumerate(answer if type(answer) is list else ()):
            _note(each, Question(origin, "__getitem__", (index,), {}))


def _copied(value: Any) -> Any:
    """Return arguments as they are now, as their owner may go on to change them."""
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    return value.copy() if hasattr(value, "copy") and not hasattr(value, "is_Atom") else value
