"""Verdicts, and how they are put into words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sympy

from exactboard.errors import printable
from exactboard.formats.settings import as_flags
from exactboard.numbers.balls import Guarded, always_guarded
from exactboard.numbers.enclosure import Enclosure, approximated, narrowed
from exactboard.questions.plain import as_plain_data
from exactboard.questions.structure import CommunicatingClass
from exactboard.results.display import html_table, plural
from exactboard.results.numbers import decimal, percent, shortened, text
from exactboard.storable import storable
from exactboard.studies.claims.explanations import MAX_RULE_SETS, Explanation
from exactboard.studies.claims.findings import VERDICTS, Finding
from exactboard.studies.claims.printed import is_per_cent
from exactboard.studies.simulation.sampling import Spread

# The probability of a normal variable's being three standard deviations from its mean.
_FALSE_POSITIVE_RATE = sympy.Rational(27, 10_000)
_MAX_EXPLANATIONS_SHOWN = 5
_LONGEST_LINE, _MOST_ITEMS = 200, 12


@storable
@dataclass(frozen=True, repr=False)
class Verdict:
    """One claim, judged. Get one from `check`.

    Attributes:
        question: The question, as text.
        printed: The figure, as it was printed.
        trials: The number of trials, if it was simulated.
        explained_by: For a wrong figure, each change of `rules` that gives it another `verdict`.
        tried: How many sets of rules were tried on a wrong figure.
        error: Why the claim couldn't be judged, in which case `verdict` is None.
        untried: How many more sets were too costly to try. Past 1,000, not all are counted.

    >>> from exactboard import check
    >>> judged = check("[1/4 3/4; 0 1]", "length.mean", "1.33")
    >>> judged.verdict, judged.exact, judged.remarks
    ('rounded', 4/3, ['0.0033 too low'])
    """

    question: str
    printed: str
    trials: int | None = None
    explained_by: Sequence[Explanation] = ()
    tried: int = 0
    error: str | None = None
    _finding: Finding | None = None
    _slip: str = ""
    untried: int = 0

    @property
    def verdict(self) -> str | None:
        """One of exact, rounded, truncated, sampling and wrong."""
        return self._finding.verdict if self._finding else None

    @property
    def exact(self) -> Any:
        """The true value. A fraction that the verdict did without is worked out now."""
        if self._finding and self._finding.deferred:
            return self._finding.deferred.fraction
        return self._finding.value if self._finding else None

    @property
    def remarks(self) -> list[str]:
        """Where and how far the figure is off, a slip to account for it, and what wasn't tried."""
        if (finding := self._finding) is None:
            return []
        faults = _faults(finding, self.printed, self.trials)
        return list(filter(None, [*faults, self._slip, _untried_text(self.untried)]))

    def __repr__(self) -> str:
        heading = f"{self.verdict or 'error':10} {printable(self.question)}"
        return "\n".join([heading, *(" " * 11 + printable(line) for line in self._details())])

    def _repr_html_(self) -> str:
        return Verdicts("", [self])._repr_html_()

    def _details(self) -> Iterator[str]:
        if self._finding is None:
            yield str(self.error)
            return
        simulated = f" from {self.trials:,} trials" if self.trials else ""
        true = _true_value_text(self._finding, is_per_cent(self.printed))
        yield f"printed {_on_one_line(self.printed)}{simulated}; true {true}"
        yield from self.remarks
        if self.verdict == "wrong":
            yield from self._explanations()

    def _explanations(self) -> Iterator[str]:
        tried = f"{self.tried:,} other sets of rules tried"
        if not self.explained_by:
            if self.tried:
                yield f"explained by none of the {tried}"
            elif not self.untried and self._finding and self._finding.figure:
                yield "there are no other rules to try"
            return
        yield f"of {tried}, it holds with these (maybe by chance):"
        for each in self.explained_by[:_MAX_EXPLANATIONS_SHOWN]:
            yield f"  {as_flags(each.rules)}    # {each.verdict}"
        if more := self.explained_by[_MAX_EXPLANATIONS_SHOWN:]:
            yield f"  and {len(more)} more, which --json lists"


@storable
@dataclass(frozen=True, repr=False)
class Verdicts(Sequence[Verdict]):
    """The verdicts on a claims file, in its order.

    Attributes:
        source: Where the figures were printed.
        claims: Each claim's `Verdict`.
        best_rules: The changes under which the most claims hold, or None if no change does better
            than the stated rules.

    >>> from exactboard import check
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "claims.toml")
    ...     _ = path.write_text('model = "d6"\\nclaim = [{ask = "dice.mean", printed = "3.5"}]')
    ...     verdicts = check(path)
    >>> verdicts[0].verdict, verdicts.best_rules, verdicts.remarks
    ('exact', None, [])
    """

    source: str
    claims: Sequence[Verdict]
    best_rules: Mapping[str, Any] | None = None
    _best_count: int = 0

    def __getitem__(self, index: Any) -> Any:
        return self.claims[index]

    def __len__(self) -> int:
        return len(self.claims)

    def _repr_html_(self) -> str:
        rows = [[x.verdict or "error", x.question, _in_sentences(x)] for x in self]
        return html_table(["verdict", "question", self.source], rows)

    @property
    def remarks(self) -> list[str]:
        """What is said of the claims together: the risk of a false alarm, and the best rules."""
        remarks = []
        if (simulated := sum(bool(each.trials) for each in self)) > 1:
            alarm = percent(1 - (1 - _FALSE_POSITIVE_RATE) ** simulated, 1)
            remarks.append(
                f"Of {simulated} sound simulations, one fails by chance {alarm} of the time."
            )
        if self.best_rules is not None:
            flags = printable(as_flags(self.best_rules))
            remarks.append(f"The most claims hold, {self._best_count} of them, with:\n  {flags}")
        return remarks

    def __repr__(self) -> str:
        counts = Counter(each.verdict or "error" for each in self)
        tally = ", ".join(f"{counts[name]} {name}" for name in (*VERDICTS, "error") if counts[name])
        closing = [f"{len(self)} claim{'' if len(self) == 1 else 's'}: {tally}.", *self.remarks]
        return "\n\n".join([printable(self.source), "\n".join(map(repr, self)), "\n".join(closing)])


def _in_sentences(verdict: Verdict) -> str:
    return ". ".join(verdict._details())  # noqa: SLF001


def _untried_text(count: int) -> str:
    if not count:
        return ""
    sets = plural(count, "set")
    if count >= MAX_RULE_SETS:
        sets = f"at least {sets}"
    return f"{sets} of rules would cost too much to try; to judge by one, give it with --set"


def _faults(finding: Finding, printed: str, trials: int | None) -> Iterator[str]:
    """Yield how far a number is off, or which entries are wrong, and any other reasons."""
    if gap := _discrepancy_text(finding, trials, is_per_cent(printed)):
        yield f"its {finding.part} is {gap}" if finding.part else gap
    for label, words, entry in finding.entries:
        true = _true_value_text(entry, is_per_cent(words))
        details = [f"{label}: printed {_on_one_line(words)}", f"true {true}"]
        yield "; ".join([*details, *_faults(entry, words, trials if entry.spread else None)])
    yield from finding.reasons


def _on_one_line(words: str) -> str:
    line = "; ".join(" ".join(each.split()) for each in words.strip().splitlines())
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"


def _in_brief(value: object) -> str:
    """Return the beginning of any answer."""
    if isinstance(value, list) and value and isinstance(value[0], CommunicatingClass):
        return ", ".join(f"{{{text(x.states)[1:-1]}}}" for x in value[:_LONGEST_LINE])
    if isinstance(value, Mapping):
        first = islice(value.items(), _MOST_ITEMS)
        parts = [f"{text(key)}: {_in_brief(x)}" for key, x in first]
        return f"{{{', '.join(parts)}{', …' if len(value) > _MOST_ITEMS else ''}}}"
    plain = as_plain_data(value)
    plain = plain.tolist() if isinstance(plain, sympy.MatrixBase) else plain
    if isinstance(plain, dict):
        return _in_brief(plain)
    if isinstance(plain, list):
        more = ", …" if len(plain) > _MOST_ITEMS else ""
        return f"[{', '.join(map(_in_brief, plain[:_MOST_ITEMS]))}{more}]"
    is_word = plain is None or isinstance(plain, bool)
    if isinstance(plain, sympy.Basic) and plain.free_symbols:
        return text(plain)
    return str(plain).lower() if is_word else shortened(plain)


def _true_value_text(finding: Finding, per_cent: bool) -> str:
    """Return the true value in the printed figure's own form, and exactly."""
    value, figure = always_guarded(finding.value), finding.figure
    if finding.shown:
        return finding.shown
    if figure is None or not value.is_finite:
        return _on_one_line(_in_brief(value))
    digits = min(max(figure.digits + 3, 7), 30)
    if decimal(value, digits) is None:
        return shortened(value)
    if figure.odds and value != 0:
        shown = f"1 in {decimal(1 / value, digits)}"
    else:
        shown = f"{decimal(100 * value, digits)}%" if per_cent else str(decimal(value, digits))
    is_enclosed = isinstance(finding.deferred.enclosure if finding.deferred else value, Enclosure)
    exact = "proved by bounds" if is_enclosed else shortened(value)
    return shown if exact == shown else f"{shown} ({exact})"


def _discrepancy_text(finding: Finding, trials: int | None, per_cent: bool) -> str:
    """Return how far a figure is from the true value, and in standard errors if it has trials."""
    value, figure, spread = always_guarded(finding.value), finding.figure, finding.spread
    if finding.verdict == "exact" or figure is None or figure.relation:
        return ""
    if not (value.is_finite and figure.value.is_finite):
        return "" if finding.part else "one is infinite, and the other isn't"
    if isinstance(value, Guarded) and not value.has(sympy.exp):
        value = approximated(value, 6)  # To divide by a root, sympy would factor what is under it.
    if isinstance(value, Enclosure):
        close = narrowed(value, figure.digits + 6)
        if figure.meant in close:
            return ""
        value = close.lower
    gap = figure.meant - value
    if decimal(gap, 2) is None:
        return ""
    size = f"{decimal(100 * abs(gap), 2)} points" if per_cent else decimal(abs(gap), 2)
    words = f"{size} too {'high' if gap > 0 else 'low'}"
    if value != 0 and (ratio := abs(figure.meant / value)) != 0 and not 1 < 2 * ratio < 4:
        words += f", by a factor of {decimal(ratio if ratio > 1 else 1 / ratio, 3)}"
    return words + _error_text(abs(gap), spread, trials) if trials and spread else words


def _error_text(gap: sympy.Expr, spread: Spread, trials: int) -> str:
    """Return the clause that measures a gap in standard errors."""
    error = spread.standard_error(trials)
    if error is None:
        tail = "; it was judged by the binomial tail" if spread.length is not None else ""
        return f"; no standard error is known for this question{tail}"
    if error == 0:
        return "; the standard error is 0"
    return f", which is {decimal(spread.gap(gap, trials), 3)} standard errors"
