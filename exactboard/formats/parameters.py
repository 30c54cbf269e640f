"""A function that returns a model. Its keyword parameters are rules."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

from exactboard.boards.rules import flag, integer, require_known
from exactboard.errors import ExactboardError, located, quoted
from exactboard.models.game import is_users_function
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import Ratio, Scalar, expression

_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
NO_DEFAULT = inspect.Parameter.empty


def parameters_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return a function's keyword parameters, each with its default or `NO_DEFAULT`."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return {}
    return {each.name: each.default for each in parameters if each.kind in _NAMED}


def may_be_program(function: Callable[..., Any]) -> bool:
    """Say whether a function of the user's can reach a generator or `choose`."""
    if not is_users_function(function):
        return False
    from exactboard.models.chance import sources_of

    sources = sources_of([function])
    return bool(sources.generators or sources.entropy or "choose" in sources.names)


def arguments_for(function: Callable[..., Any], rules: Mapping[str, Any]) -> dict[str, Any]:
    """Return the rules that are a function's parameters, checked."""
    parameters = parameters_of(function)
    given = {name: _checked(function, name, rules[name]) for name in parameters if name in rules}
    for name, default in parameters.items():
        if default is NO_DEFAULT and name not in given:
            raise ExactboardError(
                f"The rule {name} has no default. Give it, as in --set {name}=..., or give the "
                "parameter a default, such as rng=random for a generator."
            )
    return given


def called(function: Callable[..., Any], rules: Mapping[str, Any]) -> Any:
    """Return what a function makes of the rules that are its parameters."""
    given = arguments_for(function, rules)
    shown = ", ".join(f"{name}={quoted(value)}" for name, value in given.items())
    call = f"{getattr(function, '__name__', 'The function')}({shown})"
    try:
        model = _with_fractions(function, given, rules)
    except ExactboardError:
        raise
    except Exception as error:
        raise ExactboardError(
            f"{call} raised {type(error).__name__}: {error}. Check the rules, or mend the function."
        ) from error
    if model is None or callable(model):
        raise ExactboardError(f"{call} returned {quoted(model)}. Make it return a model.")
    if isinstance(model, Real):
        raise ExactboardError(
            f"{call} draws nothing, and returned {quoted(model)}, which is no model. If it deals "
            "from a shuffled list, move the shuffle into it."
        )
    return model


def _with_fractions(
    function: Callable[..., object], given: Mapping[str, object], rules: Mapping[str, object]
) -> object:
    """Call a function with its checked parameters, or with the user's floats if it needs those."""
    floats = {name: rules[name] for name in given if isinstance(rules[name], float)}
    if floats:
        # Most of numpy's functions take no Fraction, and nor does a format such as `.2f`.
        with suppress(TypeError):
            return function(**given)
    return function(**{**given, **floats})


def _checked(function: Callable[..., Any], name: str, value: Any) -> Any:
    """Return a parameter's value, as its annotation or its default calls for."""
    parameter = inspect.signature(function).parameters[name]
    annotation, default = parameter.annotation, parameter.default
    with located(name):
        if isinstance(value, dict) and is_dataclass(default) and not isinstance(default, type):
            require_known(value, [x.name for x in fields(default)], type(default).__name__)
            return replace(default, **value)
        if annotation in (bool, "bool"):
            return flag(value)
        if annotation in (int, "int") and value is not None and type(value) is not int:
            return integer(value, 0)
    if isinstance(value, str | Decimal | float) and annotation not in (str, "str"):
        with suppress(ExactboardError):
            number = scalar(value)
            is_for_number = isinstance(default, Real) and not isinstance(default, bool)
            if is_for_number or (isinstance(number, Ratio) and not isinstance(default, str)):
                return as_python_number(number)
    return value


def as_python_number(number: Scalar) -> object:
    """Return a scalar as a user's function takes it: an int, a Fraction or a sympy expression."""
    if not isinstance(number, Ratio):
        return expression(number)
    return int(number) if number.q == 1 else Fraction(int(number.p), int(number.q))
