"""Rules as `--set` spells them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from exactboard.boards.rules import merged
from exactboard.errors import ExactboardError, located, quoted
from exactboard.formats.pasted.literals import literal, split
from exactboard.models.dice.distribution import Endless
from exactboard.results.numbers import text


def read_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Return the rules of some `KEY=VALUE` texts.

    >>> read_settings(["jumps.47=26", "enter=1,6", "values.p=1/2"])
    {'jumps': {47: 26}, 'enter': [1, 6], 'values': {'p': '1/2'}}
    """
    rules: dict[str, Any] = {}
    for setting in settings:
        with located(f"--set {quoted(setting)}"):
            key, value = halves(setting)
            listed = len(split(value, ",")) > 1 and key != "name"
            rules = merged(rules, under(key, literal(f"[{value}]" if listed else value)))
    return rules


def halves(setting: str) -> tuple[str, str]:
    """Return the key and the value of `KEY=VALUE`."""
    key, _, value = (part.strip() for part in setting.partition("="))
    if not (key and value):
        raise ExactboardError("Give a rule and its value, as in overshoot=win.")
    return key, value


def under(dotted: str, value: Any) -> dict[str, Any]:
    """Return the value in the tables that a dotted key names."""
    first, *rest = split(dotted, r"\.")
    for part in reversed(rest):
        key = literal(part)
        value = {key if isinstance(key, int | str) else part: value}
    return {first: value}


def spelled(value: Any) -> str:
    """Return a rule's value as `--set` reads it.

    >>> spelled({47: 26, "to 0": [True, "1/2"]})
    '{47=26,to 0=[true,1/2]}'
    """
    if isinstance(value, Mapping) and not isinstance(value, Endless):
        return "{" + ",".join(f"{spelled(k)}={spelled(x)}" for k, x in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(spelled, value)) + "]"
    if isinstance(value, bool):
        return str(value).lower()
    words = text(value)
    return f'"{words}"' if isinstance(value, str) and re.search(r"[,=:\[\]{}]", words) else words


def plain_rules(value: Any) -> Any:
    """Return rules in types that JSON can write. A square stays an int, even as a key."""
    if isinstance(value, Mapping) and not isinstance(value, Endless):
        return {key if type(key) is int else str(key): plain_rules(x) for key, x in value.items()}
    if isinstance(value, list | tuple):
        return [plain_rules(each) for each in value]
    return value if isinstance(value, int | str | None) else text(value)


def as_flags(rules: Mapping[str, Any]) -> str:
    """Return rules as `--set` flags that a shell takes as they are.

    >>> as_flags({"jumps": {47: 26}, "roll_again": [6]})
    "--set jumps.47=26 --set 'roll_again=[6]'"
    """
    return " ".join(f"--set {shlex.quote(setting)}" for setting in _dotted(rules, ""))


def _dotted(rules: Mapping[Any, Any], prefix: str) -> Iterator[str]:
    for key, value in rules.items():
        name = f'{prefix}"{key}"' if prefix and "." in str(key) else f"{prefix}{key}"
        if isinstance(value, Mapping) and name != "dice" and value:
            yield from _dotted(value, f"{name}.")
        else:
            yield f"{name}={spelled(value)}"
