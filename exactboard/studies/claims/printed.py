"""A figure as somebody printed it: a number, a formula or a range, with the words around it."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import expression

# Patterns for one number.
_SCALE_EXPONENTS = {"%": -2, "percent": -2, "per cent": -2, "‰": -3}
_SCALE_EXPONENTS |= {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALE = "|".join(_SCALE_EXPONENTS)
_SHARE = re.compile(r"(?i)(?P<count>\S+) (?P<link>in|out of|per(?! cent)) (?P<denominator>.+)")
_NAMED = {"true": True, "yes": True, "false": False, "no": False}
_NAMED |= dict.fromkeys(["oo", "inf", "infinite", "infinity", "∞"], sympy.oo)
_NAMED |= dict.fromkeys(["-oo", "-inf", "-infinity", "-∞"], -sympy.oo)
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_GROUPED = r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+\b"
_DECIMAL = re.compile(
    r"(?P<sign>[-+]?)(?=\.?[0-9])(?P<integer>[1-9][0-9]{0,2}(?:[, _][0-9]{3})+|[0-9]*)"
    r"(?:\.(?P<places>[0-9]*))?(?:\s*(?:e|[x×*·]\s*10\s*(?:\^|\*\*))(?P<power>[-+]?[0-9]{1,5}))?"
    rf"\s*(?P<scale>{_SCALE})?"
)
_EXAMPLES = "Write it like 39.2, 0.16%, 73/46656, 1 in 640, 39 to 40, < 1e-6 or true."

# Patterns for the words around a number.
_RELATIONS = {"<=": "<=", "≤": "<=", "at most": "<=", ">=": ">=", "≥": ">=", "at least": ">="}
_RELATIONS |= dict.fromkeys(["<", "less than", "fewer than", "under"], "<")
_RELATIONS |= dict.fromkeys([">", "more than", "over"], ">")
_PREFIX = re.compile(
    rf"(?i:({'|'.join(_RELATIONS)})|≈|~|=|about|around|roughly|approximately)"
    r"(?!(?<=[a-zA-Z])[a-zA-Z_]) ?"
)
# Only these units are ignored, since another word may change the number, as "dozen" does.
_NOUN = (
    r"(?:turn|roll|move|step|round|game|play|trial|spin|throw|flip|square|space|visit|time|chance"
    r"|ladder|chute|snake|card|dollar|minute|hour|day|week|month|year)s?|toss|tosses|try|tries"
)
_UNIT = re.compile(
    rf"(?i)(?:(?<=[0-9%)])| )(?:(?:per|a|of|of the|of all) )?(?:{_NOUN}|on average|long)"
    r"(?=$| ?[-±]| \+/| (?:to|and|in|out of|per) )"
)
# Consecutive units, as in "rolls per turn on average", are removed one at a time, last first.
_MAX_UNITS = 4
_DASHES = str.maketrans("−–—‐‑‒", "------")  # noqa: RUF001 (these are meant to look alike)

# Patterns for a range.
_EXPONENT = r"e[-+]?[0-9]+| ?[x×*·] ?10(?:(?:\^|\*\*)[-+]?[0-9]+|[⁻⁰¹²³⁴-⁹]+)"
_NUMBER = rf"[-+]?[0-9.](?:[0-9.,_/]| (?=[0-9]))*(?:{_EXPONENT})?(?: ?(?:{_SCALE}))?"
_END = rf"(?:(?:one|{_NUMBER}) (?:in|out of|per) )?{_NUMBER}"
_DASHED = re.compile(rf"(?i)(?:from |between )?({_END}) ?- ?({_END})")
_WORDED = re.compile(r"(?i)between (.+?) (?:and|to) (.+)|(?:from )?(.+?) to (.+)")
_MARGIN = re.compile(rf"(?i)({_NUMBER}) ?(?:±|\+/?-|\\pm|plus or minus) ?({_NUMBER})")


class NoFigureError(ExactboardError):
    """The text is no number and no range. It may still be a formula."""


@dataclass(frozen=True)
class Printed:
    """A figure's value and how finely it was printed.

    `unit` is the place value of its last digit. `loose` is the same, but takes an integer's
    trailing zeros for rounding: for 1,300 they are 1 and 100. Both are 0 for a fraction.
    `digits` counts its significant digits. `odds` says that it was "1 in" the value.
    `relation` is an inequality's sign. `in_full` says that it is a whole number with all its
    digits, which no float prints.
    """

    value: Any
    unit: sympy.Rational = 0
    loose: sympy.Rational = 0
    digits: int = 0
    odds: bool = False
    relation: str = ""
    in_full: bool = False

    @property
    def meant(self) -> sympy.Expr:
        """The number that it stands for."""
        return 1 / self.value if self.odds else self.value

    @property
    def is_number(self) -> bool:
        """Whether it is a rational or an infinity, and so neither a boolean nor a formula."""
        is_expression = isinstance(self.value, sympy.Expr)
        return is_expression and bool(self.value.is_Rational or self.value.is_infinite)


@dataclass(frozen=True)
class Interval:
    """A range with both its ends. `centre` is the number before a ±.

    `difference` is set where the dash may as well be a minus, as in `1 - 25%` and `1/6 - 1/2`.
    """

    low: Printed
    high: Printed
    centre: Printed | None = None
    difference: sympy.Rational | None = None


def read_printed(text: str, symbols: Collection[str] = ()) -> Printed | Interval:
    """Read a figure such as `0.1597%`, `1 in 5.59 billion`, `39-40 turns`, `< 1e-6` or `true`.

    >>> read_printed("about 1.2 rolls per turn").value
    6/5
    """
    words = bare(text, symbols)
    prefix = _PREFIX.match(words)
    relation = _RELATIONS.get((prefix[1] or "").casefold(), "") if prefix else ""
    words = words[prefix.end() :] if prefix else words
    figure = _interval(words) or _read_number(words, symbols)
    if not relation:
        return figure
    if isinstance(figure, Interval) or not figure.is_number:
        raise ExactboardError(f"{quoted(text)} can't be read. Put one number after its words.")
    return replace(figure, relation=relation)


def bare(text: str, symbols: Collection[str] = ()) -> str:
    """Return a figure with plain dashes and spaces, and without its units."""
    words = " ".join(re.sub("[$£€]", " ", text).translate(_DASHES).split())
    for _ in range(_MAX_UNITS):
        words = _UNIT.sub(lambda x: x[0] if set(x[0].split()) & set(symbols) else "", words)
    words = re.sub(r"(?<=\d)…(?=e| ±)", "", words)
    return words.removesuffix("…").removesuffix("...")


def finest_unit(entries: Iterable[str]) -> sympy.Rational:
    """Return the place of the last digit that any of some decimals has, or else 0."""
    decimals = (re.fullmatch(r"-?\d*\.(\d{1,999})\s*(%?)", each) for each in entries)
    places = max((len(x[1]) + 2 * len(x[2]) for x in decimals if x), default=0)
    return sympy.Rational(1, 10**places) if places else sympy.S.Zero


def is_per_cent(text: str) -> bool:
    """Say whether a figure is given in per cent."""
    return bool(re.search(r"(?i)%|per ?cent", text))


def step_named(text: str) -> str | None:
    """Return "roll" or "turn", if a figure is in just one of these units."""
    steps = set(re.findall(r"(?<![a-z])(roll|turn)s?\b", text.lower()))
    return steps.pop() if len(steps) == 1 else None


def is_dashed(words: str) -> bool:
    """Say whether the words are two numbers with a dash between them."""
    return bool(_DASHED.fullmatch(words))


def _read_number(words: str, symbols: Collection[str] = ()) -> Printed:
    """Read a number, a boolean or a formula. A word is a symbol only if it is among `symbols`.

    >>> figure = _read_number("1 in 1,300")
    >>> figure.meant, figure.unit, figure.loose
    (1/1300, 1, 100)
    """
    share = _SHARE.fullmatch(words)
    return _share(share) if share else _single_number(words, symbols)


def _single_number(words: str, symbols: Collection[str] = ()) -> Printed:
    if words.lower() in _NAMED:
        return Printed(_NAMED[words.lower()])
    return _decimal(words) or _formula(words, symbols)


def _share(share: re.Match[str]) -> Printed:
    """In `1 in 640` it is 640 that was rounded, and in `2 in 1000` it is 2."""
    count_text = "1" if share["count"].lower() == "one" else share["count"]
    denominator_text = re.sub(rf"(?i)^(?:a )?(?={_SCALE})", "1 ", share["denominator"])
    count, denominator = _single_number(count_text), _single_number(denominator_text)
    are_numbers = count.is_number and denominator.is_number
    if not (are_numbers and 0 <= count.value < sympy.oo and denominator.value > 0):
        raise ExactboardError(
            f"{quoted(share[0])} is no share. Give two positive numbers, as in 2 in 1000."
        )
    if count_text == "1" and share["link"].lower() != "per":
        return replace(denominator, odds=True)
    size = denominator.value
    return replace(
        count, value=count.value / size, unit=count.unit / size, loose=count.loose / size
    )


def _decimal(words: str) -> Printed | None:
    """Read a decimal, perhaps with groups of digits, an exponent, and a scale such as `%`."""
    raised = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", words.lower())
    match = _DECIMAL.fullmatch(raised.translate(_SUPERSCRIPTS))
    if not match:
        return None
    integer_part, places = re.sub(r"\D", "", match["integer"]), match["places"] or ""
    power = int(match["power"] or 0) + _SCALE_EXPONENTS.get(match["scale"], 0) - len(places)
    unit, figures = expression(scalar(f"1e{power}")), (integer_part + places).lstrip("0")
    zeros = 0 if match["places"] is not None else len(figures[2:]) - len(figures[2:].rstrip("0"))
    value = expression(scalar(f"{match['sign']}{figures or 0}e{power}"))
    in_full = match["places"] is None and match["power"] is None
    return Printed(value, unit, unit * 10**zeros, len(figures), in_full=in_full)


def _formula(words: str, symbols: Collection[str]) -> Printed:
    # LaTeX's commands and subscripts don't count as words.
    for name in re.findall(r"\\?[^\W\d](?:_\{|\w)*", words):
        if len(name) > 1 and name.isalpha() and name not in symbols:
            raise NoFigureError(
                f"{quoted(words)} is no figure, as {quoted(name)} is no known unit or symbol. "
                f"{_EXAMPLES}"
            )
    ungrouped = re.sub(_GROUPED, lambda grouped: grouped[0].replace(",", ""), words)
    try:
        return Printed(expression(scalar(ungrouped)))
    except LimitError:
        raise
    except ExactboardError:
        raise NoFigureError(f"{quoted(words)} is no figure. {_EXAMPLES}") from None


def _interval(words: str) -> Interval | None:
    """Return the range that the words give, if they give one.

    >>> interval = _interval("40-50%")
    >>> interval.low.meant, interval.high.meant, _interval("1 - 1/6")
    (2/5, 1/2, None)
    """
    if margin := _MARGIN.fullmatch(re.sub(rf"(?i)^\((.*)\) ?({_SCALE})$", r"\1 \2", words)):
        return _from_margin(*margin.groups())
    if worded := _WORDED.fullmatch(words):
        if interval := _between(*filter(None, worded.groups())):
            return interval
        raise ExactboardError(
            f"{quoted(words)} is no range. Put the lower end first, or for odds write 1 in 6."
        )
    # TeX's dash is --, but in -5--3 the second mark is a sign.
    dashed = _DASHED.fullmatch(re.sub("^([^-]+)--", r"\1-", words))
    interval = _between(*dashed.groups()) if dashed else None
    if interval and re.fullmatch(r"1 ?-[ 0-9.]+%|[-+ 0-9.,]*/[-+ 0-9.,/%]*", words):
        return replace(interval, difference=_read_number(words).value)
    return interval


def _from_margin(first: str, second: str) -> Interval:
    """Return the range of `first ± second`."""
    centre, margin = map(_endpoint, _on_one_scale(first, second))
    if margin.value < 0:
        raise ExactboardError(f"The margin {quoted(second)} is negative. Drop its sign.")
    low, high = (replace(centre, value=centre.value + sign * margin.value) for sign in (-1, 1))
    return Interval(low, high, centre)


def _between(first: str, second: str) -> Interval | None:
    """Return the range, if its ends are in order. One end may complete the other."""
    left, right = _SHARE.fullmatch(first), _SHARE.fullmatch(second)
    if left and right:
        ends = [first, second]
    elif left:  # 1 in 600-700
        denominators = _ascending(left["denominator"], second)
        ends = [f"{left['count']} {left['link']} {denominator}" for denominator in denominators]
    elif right:  # 2-3 in 1000
        counts = _ascending(first, right["count"])
        ends = [f"{count} {right['link']} {right['denominator']}" for count in counts]
    else:
        ends = _ascending(first, second)
    if not ends:
        return None
    low, high = sorted(map(_endpoint, ends), key=lambda end: end.meant)
    return Interval(low, high)


def _ascending(first: str, second: str) -> list[str]:
    """Return the ends if they ascend: on one scale as in `1-2 million`, or else as written."""
    for low, high in _on_one_scale(first, second), (first, second):
        if _endpoint(low).meant < _endpoint(high).meant:
            return [low, high]
    return []


def _on_one_scale(first: str, second: str) -> list[str]:
    """Give a bare decimal the other number's `%` or `million`."""
    scales = re.findall(rf"(?im)(?:{_SCALE})$", f"{first}\n{second}")
    return [
        f"{each} {scales[0]}" if scales and re.fullmatch(r"[-+0-9., _]+", each) else each
        for each in (first, second)
    ]


def _endpoint(words: str) -> Printed:
    end = _read_number(words)
    if not (end.is_number and end.value.is_finite):
        raise ExactboardError(f"{quoted(words)} can't end a range. Give a finite number.")
    return end
