"""A figure as somebody printed it."""

import re
from dataclasses import dataclass
from typing import Any

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.exact.reading import scalar
from exactboard.exact.scalars import expression

_WORDS = {"": 0, "%": -2, "percent": -2, "per cent": -2}
_WORDS |= {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_RELATIONS = {"≤": "<=", "≥": ">=", "less than": "<", "under": "<", "more than": ">", "over": ">"}
_NAMED = {"true": True, "yes": True, "false": False, "no": False}
_NAMED |= dict.fromkeys(["oo", "inf", "infinite", "infinity", "∞"], sympy.oo)
_SUPERSCRIPTS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")
_GROUPED = r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+\b"
_DECIMAL = re.compile(
    r"(?P<sign>[-+]?)(?=\.?[0-9])(?P<whole>[1-9][0-9]{0,2}(?:[, _][0-9]{3})+|[0-9]*)"
    r"(?:\.(?P<places>[0-9]*))?(?:\s*(?:e|[x×*·]\s*10\s*(?:\^|\*\*))(?P<power>[-+]?[0-9]{1,5}))?"
    rf"\s*(?P<word>{'|'.join(_WORDS)})"
)


@dataclass(frozen=True)
class Printed:
    """A figure's value and how finely it was printed.

    `unit` is its last place, and `loose` the same if zeros that end a whole number are rounding;
    both are 0 for a fraction. `odds` says that it was "1 in" the value. `relation` is an
    inequality's sign.
    """

    value: Any
    unit: Any = 0
    loose: Any = 0
    digits: int = 0
    odds: bool = False
    relation: str = ""

    @property
    def meant(self) -> Any:
        """The number that it stands for."""
        return 1 / self.value if self.odds else self.value


def read_printed(text: str) -> Printed:
    """Read a figure such as `0.1597%`, `73/46656`, `1 in 5.59 billion`, `< 1e-6` or `true`.

    >>> figure = read_printed("1 in 1,300")
    >>> figure.meant, figure.unit, figure.loose
    (1/1300, 1, 100)
    """
    words = re.sub(r"\s+", " ", text.strip())
    lead = re.match(rf"(?i)(?:(<=|>=|<|>|{'|'.join(_RELATIONS)})|≈|~|=|about|roughly)? ?", words)
    relation = (lead[1] or "").lower() if lead else ""
    words = words[lead.end() if lead else 0 :].removesuffix("…").removesuffix("...")
    odds = re.match(r"(?i)(?:1|one) (?:in|out of) ", words)
    words = words[odds.end() if odds else 0 :]
    value, unit, loose, digits = _number(words)
    is_number = isinstance(value, sympy.Expr) and value.is_number
    if ((relation or odds) and not is_number) or (odds and value <= 0):
        raise ExactboardError(
            f"{quoted(text)} can't be read. Put a positive number after its words."
        )
    return Printed(value, unit, loose, digits, bool(odds), _RELATIONS.get(relation, relation))


def _number(words: str) -> tuple[Any, Any, Any, int]:
    if words.lower() in _NAMED:
        return _NAMED[words.lower()], 0, 0, 0
    raised = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", words.lower())
    match = _DECIMAL.fullmatch(raised.translate(_SUPERSCRIPTS))
    if not match:
        try:
            return (
                expression(scalar(re.sub(_GROUPED, lambda x: x[0].replace(",", ""), words))),
                0,
                0,
                0,
            )
        except LimitError:
            raise
        except ExactboardError:
            raise ExactboardError(
                f"{quoted(words)} is no figure. Write it like 39.2, 0.16%, 73/46656, 1 in 640, "
                "< 1e-6 or true."
            ) from None
    whole, places = re.sub(r"\D", "", match["whole"]), match["places"] or ""
    power = int(match["power"] or 0) + _WORDS[match["word"]] - len(places)
    unit, figures = expression(scalar(f"1e{power}")), (whole + places).lstrip("0")
    zeros = 0 if match["places"] is not None else len(figures[2:]) - len(figures[2:].rstrip("0"))
    value = expression(scalar(f"{match['sign']}{figures or 0}e{power}"))
    return value, unit, unit * 10**zeros, len(figures)
