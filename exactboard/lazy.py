"""Lazy results, which work an answer out only when it is asked for.

By then the call that made the result has returned, so the result keeps two things: the limits that
were in force, and its recipe, which is what a pickle holds in place of its solvers. Each public
member is marked `@question`, which hands both on to the answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Concatenate, NamedTuple, ParamSpec, Protocol, Self, TypeVar

from exactboard.limits import Limits, in_force
from exactboard.storable import reduced

Owner = TypeVar("Owner", bound="HasRecipe")
Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class HasRecipe(Protocol):
    """What can be asked a `question`."""

    @property
    def _recipe(self) -> Recipe: ...


class LazyResult:
    """A result that never changes, and keeps its limits and its recipe."""

    def __init__(self, recipe: Recipe | None = None) -> None:
        self._recipe = recipe or Recipe(in_force())

    __reduce__ = reduced

    def __copy__(self) -> Self:
        return self


@dataclass(eq=False, slots=True)
class Recipe:
    """How to make a lazy result again: from its `source`, or as the answer to what was `asked`.

    A recipe never refers to its result, so no reference cycle keeps large arrays alive.

    Attributes:
        limits: The limits that the result keeps.
        source: An analysis's view, a length's law or a race's players.
        asked: The question that the result answers.
        is_final: Whether the questions lead back to an analysis. Until they do, a question that
            passes the result on replaces the one that made it.
    """

    limits: Limits
    source: object = None
    asked: Asked | None = None
    is_final: bool = False


class Asked(NamedTuple):
    """A question as it was put: to which result, by which member, and with which arguments."""

    of: Recipe
    name: str
    arguments: Sequence[object]
    keywords: Mapping[str, object]


def question(
    member: Callable[Concatenate[Owner, Arguments], Answer],
) -> Callable[Concatenate[Owner, Arguments], Answer]:
    """Run a member within its result's limits, and write it into the recipe of a lazy answer.

    It goes below `@property` or `@cached_property`.
    """

    @wraps(member)
    def ask(self: Owner, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        with self._recipe.limits:
            answer = member(self, *arguments, **keywords)
        # An iterator has been used up, so its question couldn't be asked again.
        if (
            answer is not self
            and _needs_recipe(answer)
            and not any(isinstance(x, Iterator) for x in (*arguments, *keywords.values()))
        ):
            positional = tuple(map(_snapshot, arguments))
            named = {name: _snapshot(x) for name, x in keywords.items()}
            _record(answer, Asked(self._recipe, member.__name__, positional, named))
        return answer

    return ask


def _needs_recipe(answer: object) -> bool:
    first = answer[0] if type(answer) is list and answer else answer
    return isinstance(first, LazyResult) and not first._recipe.is_final


def _record(answer: object, asked: Asked) -> None:
    """Write a question into the recipe of its answer, or of each item of a list of answers."""
    if type(answer) is list:
        whole = Recipe(asked.of.limits, asked=asked, is_final=asked.of.is_final)
        for index, item in enumerate(answer):
            _record(item, Asked(whole, "__getitem__", (index,), {}))
    elif isinstance(answer, LazyResult) and not answer._recipe.is_final:
        answer._recipe.asked, answer._recipe.is_final = asked, asked.of.is_final


def _snapshot(argument: object) -> object:
    """Return a copy of an argument that its owner may go on to change."""
    if type(argument) is list or type(argument) is tuple:
        return type(argument)(map(_snapshot, argument))
    if isinstance(argument, dict):
        return {key: _snapshot(x) for key, x in argument.items()}
    # Sympy's expressions never change, and the `copy` of an atom fails.
    is_mutable = not hasattr(argument, "is_Atom")
    return argument.copy() if is_mutable and hasattr(argument, "copy") else argument
