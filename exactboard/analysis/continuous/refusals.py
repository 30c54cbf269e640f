"""Questions that count steps or rolls, which a chain in continuous time doesn't have."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from exactboard.errors import ExactboardError

Result = TypeVar("Result", bound=type)


def refusing(nearest: Mapping[str, str]) -> Callable[[Result], Result]:
    """Make a class refuse some inherited questions, each naming the nearest one that works."""

    def decorate(cls: Result) -> Result:
        for name, advice in nearest.items():
            refuse = _refusal(f"{name} has no meaning in continuous time. Ask for {advice}.")
            is_method = inspect.isfunction(getattr(cls, name))
            setattr(cls, name, refuse if is_method else property(refuse))
        return cls

    return decorate


def _refusal(message: str) -> Callable[..., NoReturn]:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise ExactboardError(message)

    refuse.__doc__ = message
    return refuse
