"""What a sweep varies: lists and ranges of values, and ranges of keys."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from exactboard.boards.fields import plain, several
from exactboard.errors import ExactboardError, located, quoted
from exactboard.exact.reading import scalar
from exactboard.exact.scalars import Ratio, expression
from exactboard.files.literals import literal, split
from exactboard.files.settings import halves
from exactboard.limits import Limits


@dataclass(frozen=True)
class Axis:
    """One `--vary`: the names of its columns, and for each choice their values and its rules."""

    names: tuple[str, ...]
    choices: list[tuple[tuple[Any, ...], dict[str, Any]]]


def axes_of(vary: Any, limits: Limits) -> list[Axis]:
    """Return the axes of a mapping from rules to values, or of texts `KEY=VALUES`.

    >>> [rules for _, rules in axes_of("jumps.{1..2}=100", Limits())[0].choices]
    [{'jumps.1': 100}, {'jumps.2': 100}]
    """
    axes = []
    given = (
        list(vary.items())
        if isinstance(vary, Mapping)
        else [vary]
        if isinstance(vary, str)
        else vary
    )
    for each in several(given or ()):
        if not isinstance(each, str) and not (isinstance(each, tuple) and len(each) == 2):
            raise ExactboardError(f"vary: {quoted(each)} names no rule. Give {{'start': [0, 1]}}.")
        with located(f"--vary {quoted(each if isinstance(each, str) else each[0])}"):
            key, values = halves(each) if isinstance(each, str) else each
            axes.append(_axis(str(key), _values(values, limits), limits))
    names = [name for axis in axes for name in axis.names]
    if not axes or len(set(names)) < len(names):
        raise ExactboardError("A sweep needs each rule to vary once, as in --vary dice=d2..d20.")
    return axes


def _axis(key: str, values: list[Any], limits: Limits) -> Axis:
    match = re.fullmatch(r"(.*)\{(.*)\}(.*)", key)
    if not match:
        return Axis((key,), [((value,), {key: value}) for value in values])
    places = _values(match[2], limits)
    if len(places) * len(values) > limits.rows:
        raise limits.refusal("rows", "The sweep is too large")
    choices = [
        ((place, value)[: 1 + len(values[1:2])], {f"{match[1]}{place}{match[3]}": value})
        for place in places
        for value in values
    ]
    return Axis((key, f"{key} value")[: 1 + len(values[1:2])], choices)


def _values(given: Any, limits: Limits) -> list[Any]:
    if isinstance(given, str):
        given = (x for item in split(given, ",") if item.strip() for x in _item(item.strip()))
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        given = [given]
    values = list(islice(given, limits.rows + 1))
    if len(values) > limits.rows:
        raise limits.refusal("rows", "The sweep is too large")
    if not values:
        raise ExactboardError("There are no values. Give a list or a range, as in 1..6.")
    return values


def _item(text: str) -> Iterable[Any]:
    """Return the values of `win`, `1..6`, `d2..d20` or `0.1..0.9:0.1`."""
    ends = split(text, r"\.\.")
    if len(ends) == 1:
        return [literal(text)]
    first, (last, _, step) = ends[0].strip(), ends[-1].strip().partition(":")
    for pattern in r"()([-+\d./]+%?)()", r"(.*?)(\d+)(\D*)", r"(\D*)(\d+)(.*)":
        a, b = re.fullmatch(pattern, first), re.fullmatch(pattern, last)
        if len(ends) == 2 and a and b and (a[1], a[3]) == (b[1], b[3]):
            numbers = _counted(scalar(a[2]), scalar(b[2]), step)
            return (f"{a[1]}{x}{a[3]}" if a[1] or a[3] else plain(x) for x in numbers)
    raise ExactboardError(f"{quoted(text)} is no range. Write it like 1..6, d2..d20 or 0..1:0.1.")


def _counted(first: Any, last: Any, step: str) -> Iterable[Any]:
    if not step and (first.q != 1 or last.q != 1):
        raise ExactboardError("A range of fractions needs its step, as in 0.1..0.9:0.1.")
    stride = scalar(step or 1)
    if not isinstance(stride, Ratio) or stride == 0:
        raise ExactboardError(f"{quoted(step)} can't be a step. Give a number that isn't 0.")
    stride = abs(stride) if first <= last else -abs(stride)
    return (
        expression(first + k * stride) for k in range(int(((last - first) / stride).floor()) + 1)
    )
