"""A function as a program: telling one from a function that makes a model, and its rules."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy

from exactboard.boards.catalogue import game_names
from exactboard.boards.rules import words
from exactboard.errors import located
from exactboard.formats.parameters import arguments_for, as_python_number, parameters_of
from exactboard.models.dice.notation import looks_like_dice
from exactboard.models.programs.endings import FIRST
from exactboard.models.programs.model import ProgramModel
from exactboard.models.programs.playing import first_result
from exactboard.models.programs.program import Program
from exactboard.models.programs.results import Held
from exactboard.models.programs.running.signals import MakesModel
from exactboard.numbers.reading import scalar, symbol_values
from exactboard.numbers.scalars import substituted

_RULES_OF_MODELS = {"squares", "jumps", "ladders", "snakes", "chutes", "matrix", "extends"}


def is_program(function: Callable[..., object], rules: Mapping[str, Any]) -> bool:
    """Say whether a function that can draw or choose returns something other than a model."""
    given = _arguments(function, rules)
    try:
        return not _is_model(*first_result(function, given))
    except (MakesModel, Exception):
        return False  # If it holds what can't be copied, only `Program` need explain that.


def _is_model(value: Any, has_drawn: bool = False) -> bool:
    """Tell a matrix, or other rules, from the result of one game."""
    if isinstance(value, str) and has_drawn:
        return bool(re.search(r"\d[^\n;]*[\n;][^\n;]*\d[ ,\t]+\.?\d|\[\[|->.*\d", value))
    if isinstance(value, str):
        is_chain = any(mark in value for mark in ("[", ";", "->", "\n"))
        return is_chain or value in game_names() or looks_like_dice(value)
    if isinstance(value, Mapping):
        rows = [*value.values()]
        is_chain = bool(rows) and all(
            isinstance(x, Mapping) and _sums_to_one(x.values()) for x in rows
        )
        is_by_pair = bool(rows) and all(type(key) is tuple and len(key) == 2 for key in value)
        has_squares = type(value.get("squares")) is int or "kind" in value
        has_rule = any(not isinstance(value.get(x, 0), int) for x in _RULES_OF_MODELS)
        return is_chain or is_by_pair or has_squares or has_rule
    if isinstance(value, list | tuple | np.ndarray):
        are_rows = len(value) > 1 and all(isinstance(x, list | tuple | np.ndarray) for x in value)
        return are_rows and not isinstance(value, tuple) and _are_transitions(value)
    return type(value).__module__.partition(".")[0] in (
        "exactboard",
        "networkx",
        "pandas",
        "scipy",
    ) or (isinstance(value, sympy.MatrixBase))


def _are_transitions(rows: Any) -> bool:
    """Say whether some rows are a square matrix, or edges with their probabilities."""
    is_square = all(len(row) == len(rows) for row in rows)
    return is_square or all(len(row) == 3 and not isinstance(row[2], int) for row in rows)


def _sums_to_one(row: Any) -> bool:
    return not all(isinstance(x, int) for x in row) or sum(row) == 1


def _arguments(function: Callable[..., object], rules: Mapping[str, Any]) -> dict[str, object]:
    """Return the arguments that some rules give. A float stays the float that Python would see."""
    given = arguments_for(function, rules)
    return {name: rules[name] if type(rules[name]) is float else x for name, x in given.items()}


def program_model(program: Program, rules: Mapping[str, Any]) -> ProgramModel:
    """Return the model of a program under some rules. Its parameters win over other rules."""
    parameters = parameters_of(program.function)
    others = {name: x for name, x in rules.items() if name not in parameters}
    values, valued = symbol_values(others.get("values", {})), set[str]()
    given = _arguments(program.function, rules)
    for name, value in (parameters | given).items():
        if values and isinstance(value, sympy.Expr):
            valued.update(map(str, value.free_symbols))
            given[name] = as_python_number(substituted(scalar(value), values))
    with located("name"):
        title = words(others.get("name", getattr(program.function, "__name__", "Program")))
    held = _held_for(str(others.get("maximize") or others.get("minimize") or ""))
    return ProgramModel.of(program, given, title, values, frozenset(valued), held)


def _held_for(objective: str) -> Held:
    """Return the counts that best play must see: all but those of which it wants the mean."""
    if not objective or objective.rstrip().endswith(".mean"):
        return frozenset()
    return frozenset([FIRST if objective.lstrip().startswith("outcomes") else ()])
