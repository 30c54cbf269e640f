"""How a board's rules are declared, checked, and laid over one another."""

from __future__ import annotations

import numbers
import operator
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set, Sized
from dataclasses import Field, field, fields
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple, Self, TypeGuard, TypeVar

from exactboard.errors import ExactboardError, listed, located, quoted, suggestion
from exactboard.frozen import FrozenMap
from exactboard.models.dice.distribution import Distribution, from_icepool
from exactboard.models.policy import POLICY_RULES
from exactboard.numbers.reading import symbol_values
from exactboard.results.layout import WHOLE

Key = TypeVar("Key")
Value = TypeVar("Value")

# Python can't print a longer whole number, so no message could name it.
_MOST_BITS = 14_000
# What people put over a file's rules, which need none.
HEADINGS = ("board", "game", "rules", "track")
_ELSEWHERE = {
    "players": "For two players, ask race(2).wins.",
    **dict.fromkeys(HEADINGS, "Rules stand at the top of a file, under no [heading]."),
}
# An empty table clears these. For the other tables, it isn't clear whether it should.
_CLEARED_BY_EMPTY = ("opening", "leave_with")
# Each family's rules, once they have been read off its fields.
_declared: dict[type[RuleSet], Mapping[str, Rule]] = {}


class Rule(NamedTuple):
    """All about one rule but its effect on a move.

    Attributes:
        default: Its value unless it is set. The default isn't checked, and a report omits it.
        check: A function that refuses a bad value, and returns a good one in its one spelling.
        needs: The attributes of the board that `check` takes after the value.
        example: For a rule that is a table, one that messages show. `check` then gets a dict, and
            changes merge key by key.
        words: A function from the board to the rule as a report states it.
        event: The event that the rule gives rise to.
        tag: What a picture writes on each square that the rule lists, or a function from the
            rule's value to such a text by square.
        legend: What the picture's legend says of those squares.
    """

    default: object
    check: Callable[..., object] | None = None
    needs: Sequence[str] = ()
    example: str = ""
    words: Callable[[Any], str] | None = None
    event: str = ""
    tag: str | Callable[[Any], Mapping[Hashable, str]] = ""
    legend: str = ""


def rule(default: object, check: Callable[..., object] | None = None, **details: Any) -> Any:
    """Return the dataclass field for a rule. The arguments are those of `Rule`."""
    return field(default=default, metadata={"rule": Rule(default, check, **details)})


class RuleSet:
    """The base of a frozen dataclass whose fields are each made by `rule`."""

    # The rules that other rules' checks depend on. The rest are checked after them, in order.
    _checked_first: ClassVar[tuple[str, ...]]
    __dataclass_fields__: ClassVar[dict[str, Field[object]]]
    # Every board has these.
    values: Mapping[str, Any]
    variants: Mapping[str, Mapping[str, object]]
    decks: Mapping[str, Mapping[str, Any]]
    chain_cards: bool

    def __new__(cls, *_: object, **rules: object) -> Self:
        # Python's own TypeError wouldn't offer the nearest rule.
        require_known(rules, rule_names(cls), f"A {cls.__name__.lower()}")
        return super().__new__(cls)

    def __getstate__(self) -> dict[str, object]:
        # A pickle holds the rules alone, and nothing that was worked out from them.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _check_rules(self) -> None:
        """Replace each rule's value by its checked form."""
        given, rules = vars(self), rules_of(type(self))
        given["values"] = FrozenMap(symbol_values(self.values))
        with located("variants"):
            given["variants"] = _variants(self.variants, [*rule_names(type(self)), *POLICY_RULES])
        for name in dict.fromkeys([*self._checked_first, *rules]):
            own, value = rules[name], given[name]
            if value is own.default or own.check is None:
                continue
            needed = [getattr(self, each) for each in own.needs]
            try:
                given[name] = own.check(
                    table(value, own.example) if own.example else value, *needed
                )
            except ExactboardError:
                with located(name):
                    raise


def rule_names(family: type[RuleSet]) -> tuple[str, ...]:
    """Return the names that a family's rules may be given by, such as `ladders` for `jumps`."""
    return tuple(family.__dataclass_fields__)


def rules_of(family: type[RuleSet]) -> Mapping[str, Rule]:
    """Return a family's rules by name."""
    if family not in _declared:
        _declared[family] = {each.name: each.metadata["rule"] for each in fields(family)}
    return _declared[family]


def changed_rules(board: RuleSet, besides: Collection[str] = ()) -> dict[str, Rule]:
    """Return the rules of a board that are not at their defaults, apart from some."""
    return {
        name: own
        for name, own in rules_of(type(board)).items()
        if name not in besides
        and (value := getattr(board, name)) is not own.default
        and value != own.default
    }


def require_known(keys: Iterable[object], known: Collection[str], owner: str) -> None:
    """Refuse a key that isn't known, and offer the nearest one."""
    for key in keys:
        if key not in known:
            is_letter = "values" in known and len(str(key)) == 1 < min(map(len, known))
            advice = f"For a symbol, set values.{key}." if is_letter else suggestion(key, known)
            advice = _ELSEWHERE.get(str(key), advice) if "dice" in known else advice
            if owner == "A track" and str(key).startswith(("jail", "doubles")):
                advice = "If the board goes round, add kind = 'loop'."
            raise ExactboardError(f"{owner} has no rule {quoted(key)}. {advice}")


def _variants(given: object, known: list[str]) -> FrozenMap[str, object]:
    variants = {}
    for label, rules in table(given, "[variants.'a label']").items():
        if not isinstance(rules, Mapping):
            raise ExactboardError(f"{quoted(label)} is no table of rules. Make it one.")
        require_known((str(key).partition(".")[0] for key in rules), known, quoted(label))
        variants[str(label)] = frozen(rules)
    return FrozenMap(variants)


def frozen(value: object) -> object:
    """Return a copy of nested tables and lists that never changes."""
    if isinstance(value, Mapping):
        return FrozenMap({key: frozen(each) for key, each in value.items()})
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


# Rules laid over other rules, as `extends`, keywords and `--set` do.


def overridden(
    rules: Mapping[str, Any], changes: Mapping[str, object], tables: Mapping[str, str] = FrozenMap()
) -> dict[str, Any]:
    """Return the rules with the changes made. `values` and `tables` merge, and the rest replace.

    `tables` has an example of each, for messages.

    >>> overridden({"jumps": {1: 38, 4: 14}}, {"jumps.4": 2, "dice": "d4"}, {"jumps": "{3 = 11}"})
    {'jumps': {1: 38, 4: 2}, 'dice': 'd4'}
    """
    result, tables = dict(rules), {**tables, "values": "{p = '1/2'}"}
    for key, value in nested(changes).items():
        if key in tables and is_none(value):
            value = {}
        elif key in tables:
            with located(key):
                value = table(value, tables[key])
            if key == "values":
                value = {str(symbol): each for symbol, each in value.items()}
            elif key not in _CLEARED_BY_EMPTY:
                require_clear_meaning(key, value, result.get(key, {}))
            if value or key not in _CLEARED_BY_EMPTY:
                value = merged(result.get(key, {}), value)
        result[key] = value
    return result


def is_none(value: object) -> bool:
    """Say whether a rule's value is the word that clears it."""
    return isinstance(value, str) and value.strip().lower() == "none"


def require_clear_meaning(name: str, change: object, present: Sized) -> None:
    """Refuse an empty table that is laid over a rule's entries."""
    if isinstance(change, Sized) and not len(change) and len(present):
        raise ExactboardError(
            f"{name}: An empty table may add nothing to the {len(present):,} that there are, or "
            f"take them all away. Leave it out, or set {name} = 'none'."
        )


def nested(rules: Mapping[str, object]) -> dict[str, Any]:
    """Return the rules with dotted keys as tables."""
    result: dict[str, object] = {}
    for dotted, value in rules.items():
        value = from_icepool(value)
        first, *inner = str(dotted).split(".")
        for key in reversed(inner):
            value = {key: value}
        result = merged(result, {first: value})
    return result


def merged(base: Mapping[Key, object], changes: Mapping[Key, object]) -> dict[Key, object]:
    """Return two tables merged key by key, all the way down."""
    result = dict(base)
    for key, value in changes.items():
        old = result.get(key)
        result[key] = merged(old, value) if is_table(old) and is_table(value) else value
    return result


def is_table(value: object) -> TypeGuard[Mapping[Hashable, object]]:
    """Say whether a value merges key by key. A `Distribution` is replaced whole."""
    return isinstance(value, Mapping) and not isinstance(value, Distribution)


# Checks on the values of single rules.


def plain(value: Value) -> Value | int:
    """Return a whole number as an `int`, however it is held, and anything else as it is.

    >>> plain("47"), plain("Go")
    (47, 'Go')
    """
    if isinstance(value, int) and type(value) is int:
        if value.bit_length() > _MOST_BITS:
            raise ExactboardError("This number has thousands of digits. Give a shorter one.")
        return value
    if isinstance(value, str):
        return int(value) if WHOLE.fullmatch(value) else value
    if isinstance(value, float | Decimal) and re.fullmatch(r"-?[0-9]{1,15}\.0*", str(value)):
        return int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return operator.index(value)
    return value


def are_plain_ints(values: Collection[Any]) -> bool:
    """Say whether all the values are ints that `plain` would pass, without a call for each."""
    all_ints = set(map(type, values)) <= {int}
    return all_ints and max(map(int.bit_length, values), default=0) <= _MOST_BITS


def integer(
    value: object, least: int = 0, most: int | None = None, noun: str = "whole number"
) -> int:
    """Return a whole number within bounds."""
    number = plain(value)
    if type(number) is int and least <= number and (most is None or number <= most):
        return number
    span = f"{least} or more" if most is None else f"from {least} to {most}"
    raise ExactboardError(f"{quoted(number)} won't do. Give a {noun}, {span}.")


def board_square(value: object, last: int) -> int:
    """Return a square's number, if it is on the board."""
    number = plain(value)
    if type(number) is int:
        if 0 <= number <= last:
            return number
        raise ExactboardError(f"{quoted(number)} is off the board. Give a square from 0 to {last}.")
    return integer(number, 0, last, "square's number")


def flag(value: object) -> bool:
    """Return true or false."""
    if isinstance(value, bool):
        return value
    raise ExactboardError(f"{quoted(value)} won't do. Give true or false.")


def words(value: object) -> str:
    """Return a piece of text."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(plain(value))
    raise ExactboardError(f"{quoted(value)} is not text. Put it in quotes.")


def choice(value: object, options: Collection[str]) -> str:
    """Return the option that a word names, in capitals or not."""
    if isinstance(value, str) and (word := value.strip().lower()) in options:
        return word
    raise ExactboardError(f"{quoted(value)} is not a choice. Choose from {listed(options)}.")


def several(value: object) -> tuple[object, ...]:
    """Return the items of a list. One value stands for a list of one."""
    if isinstance(value, Set):
        return tuple(sorted(value, key=repr))
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return tuple(value)
    return (value,)


def table(value: object, example: str) -> dict[Any, Any]:
    """Return a table, or a list of pairs, as a dict whose whole-number keys are ints."""
    if isinstance(value, dict | FrozenMap) and are_plain_ints(value):
        return dict(value.items())
    pairs = value.items() if isinstance(value, Mapping) else map(several, several(value))
    result: dict[Any, Any] = {}
    for pair in pairs:
        if len(pair) != 2 or isinstance(pair[0], list | dict):
            raise ExactboardError(f"{quoted(value)} is no table. Give one such as {example}.")
        key = plain(pair[0])
        if (first := result.setdefault(key, pair[1])) is not pair[1] and first != pair[1]:
            raise ExactboardError(f"{quoted(key)} is given twice. Keep one of them.")
    return result
