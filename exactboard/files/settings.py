"""Rules as `--set` spells them."""

from collections.abc import Iterable
from typing import Any

from exactboard.boards.overrides import merged
from exactboard.errors import ExactboardError, located, quoted
from exactboard.files.literals import literal, split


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
