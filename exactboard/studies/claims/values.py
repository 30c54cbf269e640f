"""The verdict on a single value: a number, a formula, a word, or true or false."""

import re
from dataclasses import replace
from typing import Any, Protocol

import sympy
from sympy.logic.boolalg import BooleanAtom

from exactboard.errors import ExactboardError, quoted
from exactboard.markov.infinite.facts import UndecidedError
from exactboard.numbers.balls import always_guarded, ball_of
from exactboard.numbers.enclosure import Enclosure, narrowed
from exactboard.numbers.scalars import from_sympy, require_no_symbols
from exactboard.questions.analysis import Analysis
from exactboard.results.latex import latex
from exactboard.results.numbers import shortened, text
from exactboard.studies.claims.entries import equal_forms, without_label
from exactboard.studies.claims.findings import Claim, Entry, Finding, judge_figure, together
from exactboard.studies.claims.formulas import compare
from exactboard.studies.claims.notation import WHICH_KIND, WORDS, read_formula
from exactboard.studies.claims.printed import Interval, NoFigureError, Printed, bare, read_printed
from exactboard.studies.claims.symbols import Symbols
from exactboard.studies.claims.typeset import as_typed

_COMPLEX = re.compile(r"(-?[\d.]+)?\s*(?:(?(1)([-+])|([-+]?)))\s*([\d.]+)\s*\*?\s*[iIj]")


class Context(Protocol):
    """What a value is the answer to. Among entries, `unit` is the last place that any has."""

    @property
    def analysis(self) -> Analysis: ...
    @property
    def claim(self) -> Claim: ...
    @property
    def symbols(self) -> Symbols: ...
    @property
    def subject(self) -> str: ...
    @property
    def always_spread(self) -> bool: ...
    @property
    def unit(self) -> sympy.Rational | None: ...


def judge_value(context: Context, value: Any, printed: str) -> Finding:
    """Judge a figure such as `E[T] = 4/3 ≈ 1.33`, each of whose forms must hold."""
    if value is None or isinstance(value, bool | str | BooleanAtom):
        return _word(context, value, printed)
    if not isinstance(value, int | sympy.Basic | Enclosure):
        return Finding(value, "exact" if _folded(printed) == _folded(text(value)) else "wrong")
    value = sympy.Integer(value) if isinstance(value, int) else value
    if isinstance(value, Enclosure) and value.lower == value.upper:
        value = value.lower
    if context.subject == "period" and printed.lower() == "aperiodic":
        printed = "1"
    forms = equal_forms(without_label(printed, {x.name for x in value.free_symbols}))
    # A long value that is cut for the screen leaves only its decimal to judge.
    whole = [x for x in forms if "…" not in x or x != shortened(value)] or forms
    return Finding.of_forms(_form(context, value, each) for each in whole)


def _word(context: Context, value: object, printed: str) -> Finding:
    words = _folded(printed)
    if value in WORDS and context.subject == "recurrence":
        kinds = _kinds_meant(words)
        if (holds := value in kinds) and len(kinds) > 1:
            raise ExactboardError(WHICH_KIND)
    elif isinstance(value, str):
        holds = words == _folded(value)
    elif value is None:
        holds = words in ("none", "null", "undefined")
    else:
        # A property may be said in its own word, as in "not reversible".
        own = context.subject.removeprefix("is_")
        truths = {"true": True, "yes": True, "false": False, "no": False}
        truths |= {own: True, f"not {own}": False}
        truths |= {"reducible": False} if own == "irreducible" else {}
        truth = truths.get(_folded(without_label(printed)))
        if truth is None:
            raise ExactboardError(
                f"{quoted(context.claim.question)} gives no answer of the kind of "
                f"{quoted(printed)}. Write true or false."
            )
        holds = truth == bool(value)
    return Finding(value, "exact" if holds else "wrong")


def _kinds_meant(words: str) -> set[str]:
    """Return the kinds of class that words such as "null" or "not recurrent" allow."""
    found = re.fullmatch(
        r"(not |non ?)?(?:(positive|null|transient)(?:ly)?(?: recurrent)?|recurrent)", words
    )
    if found is None and re.search("recurren|transien|ergodic|persistent", words):
        raise ExactboardError(WHICH_KIND)
    if found is None:
        return set()
    kinds = {x for x in WORDS if (found[2] or "recurrent") in x}
    return {*WORDS} - kinds if found[1] else kinds


def _folded(words: str) -> str:
    """Return words without their case, quotes, hyphens and full stop."""
    words = re.sub(r"(?<=\w)-(?=[^\W\d])|['\"‘’“”]", " ", words)
    return " ".join(words.casefold().split()).rstrip(".")


def _form(context: Context, value: sympy.Basic | Enclosure, printed: str) -> Finding:
    """Judge a number or a formula, whichever the text is."""
    if isinstance(value, sympy.Basic) and not value.is_Rational and _is_own_text(value, printed):
        return Finding(value, "exact")
    if printed.lower() in ("none", "null", "undefined"):
        return Finding(value, "wrong")
    if (parts := _COMPLEX.fullmatch(printed)) and "." in printed and not value.free_symbols:
        return _complex(context, value, parts[1] or "0", f"{parts[2] or parts[3]}{parts[4]}")
    names = context.symbols.names(value) if re.search(r"[^\W\d]", printed) else set()
    if figure := _figure(value, printed, names):
        if finding := _number(context, value, figure):
            return finding
        if isinstance(figure, Printed) and figure.is_number:
            printed = text(figure.meant)  # Such as "1 in 3", which is no formula as it stands.
    words = bare(printed.replace("\n", "; "), names) if "..." not in printed else printed
    if isinstance(value, Enclosure):
        return _against_bounds(value, words, names)
    found = compare(value, words, context.symbols)
    return Finding(value, found.verdict, reasons=found.reasons)


def _figure(value: Any, printed: str, names: set[str]) -> Printed | Interval | None:
    """Return the number, range or truth value that a text is, or None if it may be a formula."""
    try:
        figure = read_printed(printed, names)
    except NoFigureError:
        words = {*re.findall(r"[^\W\d]\w*", printed)}
        if value.free_symbols or words & {*names, *"eiIπ", "pi"} or {*printed} & {*"(√^"}:
            return None
        raise
    is_plain = isinstance(figure, Interval) or figure.is_number or isinstance(figure.value, bool)
    return figure if is_plain else None


def _is_own_text(value: sympy.Basic, printed: str) -> bool:
    if printed == text(value):
        return True
    # Reading back all that sympy can typeset would take a parser of LaTeX.
    return printed.split() == as_typed(rf"\({latex(value)}\)").split()


def _number(context: Context, value: Any, figure: Printed | Interval) -> Finding | None:
    """Judge a number, a range or an inequality. Return None if the answer needs a formula."""
    is_one_number = isinstance(figure, Printed) and not figure.relation
    if isinstance(figure, Printed) and isinstance(figure.value, bool):
        if isinstance(value, sympy.Piecewise):
            return None
        raise ExactboardError(
            f"{quoted(context.claim.question)} gives no answer of the kind of "
            f"{quoted(context.claim.printed)}. Give a number."
        )
    if value.free_symbols:
        # A decimal for a model's formula was most likely printed for values that were left out.
        is_decimal = isinstance(figure, Printed) and figure.unit and figure.meant not in (0, 1)
        is_alone = context.unit is None and not isinstance(value, sympy.Piecewise)
        if not is_one_number or (is_decimal and is_alone and not context.symbols.has_steps(value)):
            require_no_symbols({x.name for x in value.free_symbols} - {*WORDS}, "This figure")
        return None
    if is_one_number and isinstance(value, sympy.Expr) and _is_complex(value):
        return Finding(value, "wrong")
    # Among entries, a bare 0 or 1 is as fine as the others, and not rounded to a whole number.
    is_bare = isinstance(figure, Printed) and figure.unit == 1 and figure.value in (0, 1)
    if isinstance(figure, Printed) and is_bare and context.unit is not None:
        figure = replace(figure, unit=context.unit, loose=context.unit)
    return judge_figure(context.analysis, context.claim, value, figure, context.always_spread)


def _is_complex(value: sympy.Expr) -> bool:
    return bool(value.has(sympy.I, sympy.CRootOf) and value.is_real is False)


def _complex(context: Context, value: Any, *printed: str) -> Finding:
    """Judge a complex number in decimals, by its two parts."""
    if isinstance(value, Enclosure):
        return Finding(value, "wrong")
    if isinstance(value, sympy.CRootOf):
        parts = [_part_of_root(value, k) for k in (0, 1)]
    else:
        parts = [*sympy.expand(value).as_real_imag()]
    found = zip(("real part", "imaginary part"), printed, parts, strict=True)
    return together(value, [Entry(name, x, _form(context, part, x)) for name, x, part in found])


def _part_of_root(root: sympy.CRootOf, place: int) -> Enclosure:
    def bounds(digits: int) -> Any:
        gap = sympy.Rational(1, 10 ** min(digits, 30))
        middle = root.eval_rational(gap, gap).as_real_imag()[place]
        return from_sympy(middle - gap), from_sympy(middle + gap)

    return Enclosure(bounds, 6)


def _against_bounds(value: Enclosure, printed: str, names: set[str]) -> Finding:
    """Judge a formula for a number that is known by bounds, which can only confirm a fraction."""
    claim = read_formula(printed, names)
    if claim.is_Rational:
        if value == claim:
            return Finding(value, "exact")
    elif claim.free_symbols or ball_of(claim, 100) is None:
        return Finding(value, "wrong")
    close, number = narrowed(value, 30), always_guarded(claim)
    if number < close.lower or number > close.upper:
        return Finding(value, "wrong")
    raise UndecidedError(
        f"{quoted(printed)} can be proved neither equal nor different. Give its decimal."
    )
