"""The verdict on a claim. The kind of the true answer decides how the figure is read."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import sympy

from exactboard.errors import ExactboardError, located, quoted
from exactboard.formats.pasted.literals import QUOTED, split
from exactboard.markov.infinite.facts import UndecidedError
from exactboard.numbers.enclosure import TIE_DIGITS
from exactboard.questions.analysis import Analysis
from exactboard.questions.choices import Choices, Decision
from exactboard.questions.front.base import Questions
from exactboard.questions.plain import as_plain_data
from exactboard.questions.precision import affordable_answer
from exactboard.questions.structure import CommunicatingClass, state_names_of
from exactboard.results.display import Record, few, fields_of
from exactboard.results.matrix import NamedMatrix, names_of
from exactboard.results.numbers import text
from exactboard.results.table import Table, layout_of
from exactboard.studies.claims import lists
from exactboard.studies.claims.entries import (
    equal_forms,
    items_of,
    rows_of,
    unwrapped,
    vector_of,
    without_label,
)
from exactboard.studies.claims.equations import Equations, equation_text
from exactboard.studies.claims.findings import Claim, Entry, Finding, together, wrong_because
from exactboard.studies.claims.keys import Keys, Pairs, without_names
from exactboard.studies.claims.printed import finest_unit
from exactboard.studies.claims.symbols import Symbols
from exactboard.studies.claims.typeset import as_typed
from exactboard.studies.claims.values import judge_value
from exactboard.studies.deferred import Deferred
from exactboard.transient.eigenvalues import Spectrum

# Comparisons narrow a number as far as they need. A ranking can't, so it starts with more digits.
_FIRST_DIGITS = 6
_MOST_SAMPLED = 20
# Lists of numbers or options that have no order.
_UNORDERED = ("solve", "argmax", "argmin", "best")
# An eigenvalue with its multiplicity: in a table, as a pair, in words, and doubled.
_COUNTED = (
    r"(.+?)(?::\s*|  +)['\"]?(\d{1,4})['\"]?",
    r"\[(.+), (\d{1,4})\]",
    r"(.+?)\s*\(?(?:\b(?:with )?multiplicity |(?<=[ (])[x×] ?)(\d{1,4})\)?",
    r"(.+?)\s*\(?(?:twice|double)\)?()",
)


def judge(analysis: Analysis, claim: Claim, *, always_spread: bool = True) -> Finding:
    """Return the first verdict that holds. The spread may be left out where it isn't needed.

    >>> from exactboard import analyze
    >>> judge(analyze("chutes-and-ladders"), Claim("length.mean", "39.5")).verdict
    'truncated'
    """

    def judged(view: Analysis, answer: object) -> Finding:
        subject = lists.subject_of(claim.question)
        marker = _Marker(view, claim, Symbols(view, claim.question), subject, always_spread)
        with view._view.limits, located("printed"):
            return marker.mark_whole(answer)

    is_ranking = re.search(r"\btop\b", str(claim.question))
    digits = TIE_DIGITS if is_ranking else _FIRST_DIGITS
    given = analysis.approximate(digits) if is_ranking and analysis._view.digits else analysis
    chosen, answer = affordable_answer(given, claim.question, digits)
    try:
        finding = judged(chosen, answer)
    except UndecidedError:
        if chosen is given:
            raise
        # Bounds can't confirm a root, but its formula may.
        return judged(given, given.ask(claim.question))
    if not chosen._view.digits:
        return finding
    return replace(finding, deferred=Deferred(answer, analysis, claim.question))


@dataclass(frozen=True)
class _Marker:
    """Marks the text for an answer, and then for each of its parts.

    `subject` is the question or the field that the part answers. Among entries, `unit` is the place
    of the last digit that any of them has.
    """

    analysis: Analysis
    claim: Claim
    symbols: Symbols
    subject: str
    always_spread: bool
    unit: sympy.Rational | None = None

    def mark_whole(self, answer: object) -> Finding:
        question, printed = self.claim.question.strip(), self.claim.printed.strip()
        if re.match(rf"{re.escape(question)}\s*[=≈]", printed):
            printed = printed[len(question) :].lstrip().removeprefix("=")
        if isinstance(answer, Questions):
            as_plain_data(answer)  # It refuses a view.
        # A name may hold what looks like LaTeX.
        if printed.strip() != _plain_text(answer):
            printed = re.sub(" {3,}", "  ", as_typed(printed))
        ranking = lists.ranking_of(self.analysis, question, answer)
        finding = self._ranking(ranking, answer, printed) if ranking else None
        finding = finding or self.mark(answer, printed)
        return finding if finding.figure else replace(finding, value=answer)

    def mark(self, answer: Any, printed: str) -> Finding:
        """Judge some text as the kind of figure that an answer calls for."""
        printed = printed.strip()
        if not (printed := printed[1:-1] if re.fullmatch(QUOTED, printed) else printed):
            raise ExactboardError("An entry is empty. Fill it in.")
        if printed == _plain_text(answer):
            return Finding(answer, "exact")
        if isinstance(answer, Spectrum):
            return self._eigenvalues(answer, printed)
        if isinstance(answer, Choices) or hasattr(answer, "edges"):
            return self._unordered(as_plain_data(answer), _lines_or_items(printed), self._row)
        if hasattr(answer, "shape"):
            return self._in_forms(printed, lambda form: self._matrix(answer, form))
        if isinstance(answer, Record | Decision):
            return self._record(answer, printed)
        if isinstance(answer, Mapping):
            return self._table(answer, printed)
        if self.subject in lists.STATES and isinstance(answer, list | tuple | str):
            return self._states(answer, printed)
        if isinstance(answer, list | tuple):
            return self._list(answer, printed)
        return judge_value(self, answer, printed)

    def _part(self, label: str, answer: object, printed: str, **changes: Any) -> Entry:
        with located(label):
            return Entry(label, printed, replace(self, **changes).mark(answer, printed))

    def _in_forms(self, printed: str, mark: Callable[[str], Finding]) -> Finding:
        """Judge `pi = (1/3, 2/3) ≈ (0.33, 0.67)`: every form must hold, and the best one counts."""
        _, *others = items_of(printed, at_spaces=False) or [""]
        # In `x = 1/3, y = 2/3`, the first name is only the first entry's.
        if not others or without_label(others[0]) == others[0]:
            printed = without_label(printed)
        is_list = len(split(printed, "[,;\n]| and ")) > 1
        return Finding.of_forms(map(mark, [printed] if is_list else equal_forms(printed)))

    # Tables, records and matrices.

    def _table(self, table: Mapping[Hashable, object], printed: str) -> Finding:
        if not table:
            return wrong_because(table, "" if lists.is_nothing(printed) else "it has no entries")
        _require_no_law(printed)
        layout = layout_of(table) if isinstance(table, Table) else None
        # A table may leave out squares whose entries are 0, and a figure may still name them.
        others = layout.squares if layout and next(iter(table)) in layout.squares else ()
        keys = Keys.of(dict.fromkeys([*table, *others]), layout.names if layout else None)

        def mark(form: str) -> Finding:
            pairs = keys.pairs(form, is_single=len(table) == 1)
            return self._entries(table, pairs) if pairs else self._vector(table, form, [*others])

        if pairs := keys.pairs(printed, is_single=len(table) == 1):
            return self._entries(table, pairs)
        return self._in_forms(printed, mark)

    def _vector(
        self, table: Mapping[Hashable, object], printed: str, squares: list[Any]
    ) -> Finding:
        """Judge entries that are in the order of the table's keys, or of all the states."""
        if all(isinstance(x, Mapping) for x in table.values()):
            entries = [f"[{', '.join(row)}]" for row in rows_of(printed, (len(table),) * 2)]
        else:
            entries = vector_of(printed, len(table))
        if len(entries) == 1 < len(table) and printed[0] not in "[{":
            raise ExactboardError(
                f"{quoted(self.claim.question)} gives several values, and {quoted(printed)} is "
                "one. Give them all, as in (1/3, 2/3), or ask for one entry, as in after(3)[0]."
            )
        orders = {len(order): order for order in (squares, [*table])}
        if (order := orders.get(len(entries)) or self._transient(table)) and len(order) == len(
            entries
        ):
            return self._entries(table, [*zip(order, entries, strict=True)], is_whole=True)
        self._require_readable(next(iter(table.values())), entries)
        return wrong_because(table, f"it has {len(entries)} entries, and the answer {len(table)}")

    def _transient(self, table: Mapping[Hashable, object]) -> list[Hashable]:
        """Return the transient states, if a textbook gives the table for those alone."""
        is_by_start = re.search(r"\b(?:visits|by_start\(.*\))\s*$", self.claim.question)
        if not (is_by_start and self.analysis._view.model.has_matrix):
            return []
        return [x for x in self.analysis.transient if x in table]

    def _require_readable(self, like: object, entries: Sequence[str]) -> None:
        """Refuse what is no list of entries at all, before it is called wrong for its length."""
        for words in entries[:_MOST_SAMPLED]:
            self._item(like, words)

    def _entries(
        self, table: Mapping[Any, object], pairs: Pairs, *, is_whole: bool = False
    ) -> Finding:
        """Judge entries by their keys. One that is left out is taken to be 0."""
        label = layout_of(table).label if isinstance(table, Table) else text
        unit, given, parts = finest_unit(x for _, x in pairs), {key for key, _ in pairs}, []
        for key, words in pairs:
            claim = self.claim
            if claim.trials and isinstance(table, Table):
                claim = replace(claim, question=f"{claim.question}[{text([key])[1:-1]}]")
            name = f"entry {label(key)}"
            parts.append(self._part(name, table[key], words, unit=unit, claim=claim))
        missing = [] if is_whole else [x for x in table if x not in given and table[x] != 0]
        if missing and given == {*self._transient(table)}:
            missing = []
        lacking = few(map(label, missing), 5)
        return together(table, parts, lacking and f"it lacks an entry for {lacking}")

    def _record(self, record: Record | Decision, printed: str) -> Finding:
        """Judge the fields that a figure names, or with none, the main one."""
        fields = record._asdict() if isinstance(record, Decision) else fields_of(record)
        main = next(iter(fields))
        _require_no_law(printed)
        is_named = len(fields) > 1 or main == "mean" or re.search(rf"\b{main}\b", printed)
        if is_named and (finding := self._fields(fields, printed)):
            return finding
        if main == "states" or (len(fields) == 1 and main != "mean"):
            return self._field(main, fields[main], printed).finding
        raise ExactboardError(
            f"{quoted(self.claim.question)} gives several values. Name each, as in {main} = ..., "
            f"or ask for one, as in {self.claim.question}.{main}."
        )

    def _fields(self, fields: Mapping[str, object], printed: str) -> Finding | None:
        # On one line, two spaces part the fields, and a name may hold one.
        words = re.sub(r"  (?=\w+=)", "\n", printed)
        if not (pairs := Keys.of(fields).pairs(words, is_single=len(fields) == 1)):
            return None
        return together(fields, [self._field(str(k), fields[str(k)], x) for k, x in pairs])

    def _field(self, name: str, answer: object, printed: str) -> Entry:
        subject = "path" if self.subject == "likeliest_path" and name == "states" else name
        return self._part(name, answer, printed, subject=subject, claim=self._untried)

    @property
    def _untried(self) -> Claim:
        """The claim without its trials, for a part that has no question of its own."""
        return replace(self.claim, trials=None)

    def _row(self, fields: Mapping[str, object], printed: str) -> Finding:
        if (finding := self._fields(fields, printed)) is None:
            example = f"{next(iter(fields))}=..."
            raise ExactboardError(f"{quoted(printed)} names no field. Write {example} and so on.")
        return finding

    def _matrix(self, matrix: Any, printed: str) -> Finding:
        (height, width), true = matrix.shape, matrix.tolist()
        if not height:
            return wrong_because(matrix, "" if lists.is_nothing(printed) else "it has no entries")
        names = _names_of(matrix)
        keys = Keys((name, k) for k, name in enumerate(names))
        rows = rows_of(printed, (height, width))
        rows = without_names(rows, keys, height) if height == width else rows
        if len(rows) == 1 < height and len(rows[0]) in (1, height * width):
            raise ExactboardError(
                f"{quoted(self.claim.question)} gives a matrix, and {quoted(printed)} has no "
                "rows. Give them, as in [1 0; 0 1], or ask for an entry: matrix[0, 1]."
            )
        if [*map(len, rows)] != [width] * height:
            self._require_readable(true[0][0], [cell for row in rows for cell in row])
            sizes = few(map(len, rows), 5)
            reason = f"its rows have {sizes} entries, and the answer is {height} by {width}"
            return wrong_because(matrix, reason)
        unit, claim = finest_unit(cell for row in rows for cell in row), self._untried

        def parts(cell: Callable[[int, int], str]) -> Iterable[Entry]:
            for i, row in enumerate(true):
                for j, value in enumerate(row):
                    label = f"row {names[i]}, column {names[j]}"
                    yield self._part(label, value, cell(i, j), unit=unit, claim=claim)

        finding = together(matrix, [*parts(lambda i, j: rows[i][j])])
        transposed = (x.finding.verdict != "wrong" for x in parts(lambda i, j: rows[j][i]))
        if finding.verdict == "wrong" and height == width and all(transposed):
            slip = "it holds with rows and columns exchanged"
            return replace(finding, reasons=(*finding.reasons, slip))
        return finding

    # Lists.

    def _states(self, answer: list[Hashable] | tuple[Hashable, ...] | str, printed: str) -> Finding:
        reason = lists.fault_in_states(answer, self.subject, printed, self.analysis)
        if reason and lists.is_likeliest_path(self.analysis, self.claim.question, answer, printed):
            return Finding(answer, "exact", reasons=("it ties with the path that ask gives",))
        return wrong_because(answer, reason)

    def _list(self, answer: Sequence[Any], printed: str) -> Finding:
        if not answer or lists.is_nothing(printed):
            holds = not answer and lists.is_nothing(printed)
            return wrong_because(answer, "" if holds else f"the answer has {len(answer)} items")
        if isinstance(answer[0], CommunicatingClass):
            return self._classes(answer, printed)
        if isinstance(answer[0], sympy.Eq):
            return self._equations([*answer], printed)
        if self.subject in _UNORDERED:
            return self._unordered(answer, _numbers(printed, len(answer)), self._item)
        items = items_of(printed, at_spaces=len(answer) > 1) if len(answer) > 1 else _only(printed)
        if len(items) != len(answer):
            return wrong_because(answer, f"it has {len(items)} items, and the answer {len(answer)}")
        unit, pairs = finest_unit(items), enumerate(zip(answer, items, strict=True), 1)
        claim = self._untried
        return together(
            answer, [self._part(f"item {k}", *x, unit=unit, claim=claim) for k, x in pairs]
        )

    def _item(self, answer: object, printed: str) -> Finding:
        return replace(self, claim=self._untried, unit=sympy.S.Zero).mark(answer, printed)

    def _unordered(
        self,
        answer: Any,
        items: Sequence[str],
        mark: Callable[[Any, str], Finding],
        shown: Callable[[Any], str] = text,
    ) -> Finding:
        """Pair each item with a part of the answer for which it holds, in any order."""
        items = [x for x in items if not lists.is_nothing(x)]
        marked = cache(lambda part, item: mark(answer[part], items[item]))
        paired, left = lists.matching(
            len(answer), len(items), lambda *x: marked(*x).verdict != "wrong"
        )
        extra = few(quoted(items[k]) for k in left)
        is_finished = len(paired) + len(left) == len(items)
        lacking = few(
            (shown(x) for k, x in enumerate(answer) if is_finished and k not in paired), 3
        )
        parts = [Entry("", items[item], marked(part, item)) for part, item in paired.items()]
        return together(
            answer, parts, extra and f"the answer has no {extra}", lacking and f"it lacks {lacking}"
        )

    def _eigenvalues(self, spectrum: Spectrum, printed: str) -> Finding:
        """Judge eigenvalues with their multiplicities, or repeated, or each just once."""
        items, is_counted = [], False
        for item in _numbers(printed, len(spectrum), is_counted=True):
            counted = next(filter(None, (re.fullmatch(x, item) for x in _COUNTED)), None)
            value, times = (counted[1], int(counted[2] or 2)) if counted else (item, 1)
            items += _both_signs(value) * times
            is_counted |= bool(counted)
        is_set = len(items) <= len(spectrum) and not is_counted
        return self._unordered([*spectrum] if is_set else spectrum.repeated(), items, self._item)

    def _classes(self, classes: Sequence[CommunicatingClass], printed: str) -> Finding:
        if re.search(r"\bstates\b['\"]?\s*[=:,]", printed):
            rows = [fields_of(each) for each in classes]
            return self._unordered(rows, _lines_or_items(printed), self._row)
        partition = [each.states for each in classes]
        return wrong_because(classes, lists.fault_in_partition(partition, printed, self.analysis))

    def _equations(self, answer: list[sympy.Eq], printed: str) -> Finding:
        equations = Equations(answer, self.symbols.names(sympy.Tuple(*answer)))
        read = cache(equations.read)

        def mark(equation: sympy.Eq, words: str) -> Finding:
            holds = words == text(equation) or equations.are_same(equation, read(words))
            return Finding(equation, "exact" if holds else "wrong")

        # A prime would be taken for a quote, which hides the brackets after it.
        printed = re.sub(r"(?<=[\w)])'(?![,\]] '|\]$)", "\N{PRIME}", printed)
        items = [x.strip("'\"") for x in items_of(printed, at_spaces=False)]
        return self._unordered(answer, items, mark, equation_text)

    def _ranking(self, ranking: lists.Ranking, answer: object, printed: str) -> Finding | None:
        """Judge the names at the top of a table, and any values beside them."""
        is_named = printed in ranking.table or any(map(str.isalpha, printed))
        if isinstance(answer, int | sympy.Integer) and not is_named:
            return None
        pairs = None if answer in ranking.keys else ranking.pairs(printed)
        reason = ranking.fault_in([key for key, _ in pairs] if pairs else printed)
        finding = self._entries(ranking.table, pairs or [], is_whole=True)
        if reason:
            finding = replace(finding, verdict="wrong", reasons=(reason,))
        return replace(finding, shown=str(ranking))


def _require_no_law(printed: str) -> None:
    """Refuse a distribution's name, whose arguments would be taken for its entries."""
    if law := re.search(
        r"\b(Bin|Binomial|Po|Poisson|Geom?|Geometric|Uniform) ?\([^()]*\)$", printed
    ):
        raise ExactboardError(
            f"{law[1]} is the name of a law. Give its entries, or ask for one entry with a formula."
        )


def _plain_text(answer: object) -> str | None:
    """Return the text of a word, a number or a formula. Bounds have none that is exact."""
    return text(answer) if isinstance(answer, str | int | sympy.Basic) else None


def _names_of(matrix: Any) -> Sequence[str]:
    if not isinstance(matrix, sympy.MatrixBase):
        return state_names_of(matrix)
    names = names_of(matrix) if isinstance(matrix, NamedMatrix) else ()
    return names or [*map(str, range(max(matrix.shape)))]


def _only(printed: str) -> list[str]:
    """Return the items of a list that should have one, which may be a list itself."""
    inside = printed[1:-1] if printed[0] + printed[-1] in ("[]", "()") else printed
    return items_of(f"[{inside}, 0]", at_spaces=False)[:-1]


def _lines_or_items(printed: str) -> list[str]:
    """Return the records of a list: a line each, or each in its brackets."""
    if re.match(r"\w+=", printed):
        return printed.splitlines()
    return printed.splitlines() if "\n" in printed and printed[0] != "[" else _only(printed)


def _numbers(printed: str, count: int, *, is_counted: bool = False) -> list[str]:
    """Return the items of a set of numbers, such as `p = 1/3 or p = 2/3`."""
    printed = re.sub(r"(?:^|(?<=[\s,;]))[^\W\d]\w*\s*(?:=|∈)\s*", "", printed)
    items = items_of(printed, at_spaces=count > 1)
    if is_counted and count == 1 and re.fullmatch(r"\[+[^,]+, \d+\]\]", printed):
        return [f"[{unwrapped(printed)}]"]
    return items if is_counted else [x for item in items for x in _both_signs(item)]


def _both_signs(item: str) -> list[str]:
    """Return the two numbers of `1 ± sqrt(2)`. After a decimal, a margin is no such thing."""
    if "±" not in item or re.fullmatch(r"[-\d.…]+ ± 1e-?\d+", item):
        return [item]
    return [item.replace("±", "+"), item.replace("±", "-")]
