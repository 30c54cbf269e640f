"""Judging published figures, one by one or from a claims file."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from exactboard.boards.rules import merged, nested
from exactboard.errors import ExactboardError, ExactboardWarning, located, quoted, suggestion
from exactboard.formats.disk import decoded, read_bytes
from exactboard.formats.load import read, with_rules
from exactboard.formats.structured import read_json, read_toml
from exactboard.limits import Limits, as_limits
from exactboard.numbers.decimals import leading_exponent
from exactboard.numbers.enclosure import USUAL_DIGITS, Enclosure
from exactboard.numbers.reading import scalar
from exactboard.progress import tracked
from exactboard.questions.analysis import Analysis, as_analysis
from exactboard.questions.plain import as_plain_data
from exactboard.questions.view import ModelView
from exactboard.results.numbers import decimal, text
from exactboard.studies.claims.explanations import Search, search
from exactboard.studies.claims.findings import Claim
from exactboard.studies.claims.marking import judge
from exactboard.studies.claims.results import Verdict, Verdicts
from exactboard.studies.claims.slips import require_own_unit, slip_in
from exactboard.studies.simulation.sampling import trial_count

# The keys that a file may give for all its claims.
_SHARED = ("model", "rules", "source")


@dataclass(frozen=True)
class _ClaimsFile:
    """A file's own model, rules and source, and its claims as they are written."""

    head: Mapping[str, Any]
    entries: list[Any]

    def setting(self, entry: Mapping[str, Any]) -> tuple[Any, list[Mapping[str, Any]]]:
        """Return a claim's model and its layers of rules. The file's rules go with its model."""
        model = entry.get("model", self.head.get("model"))
        if model is None:
            raise ExactboardError("It has no model. Give one for the claim or for the file.")
        shared = model == self.head.get("model", model)
        layers: list[Any] = [self.head.get("rules", {}) if shared else {}, entry.get("rules", {})]
        if not all(isinstance(layer, Mapping) for layer in layers):
            raise ExactboardError("rules must be a table, such as { start = 1 }.")
        return model, layers


def check(
    model: object,
    question: str | None = None,
    printed: object = None,
    *,
    trials: int | None = None,
    limits: Limits | Mapping[str, int] | None = None,
) -> Any:
    """Judge a printed figure against the exact answer, and look for rules that explain a wrong one.

    Args:
        model: An analysis, or anything that `analyze` takes. With no question, a claims file.
        question: The question that the figure answers, as text.
        printed: The figure as it was printed, such as `"36.20"` or `"4.5%"`. Its digits set the
            precision that it is held to. It may be a vector, a matrix, a formula or any other
            answer, as text or as Python holds it.
        trials: The number of trials, if the figure was simulated.
        limits: A `Limits`, or a mapping of some limits' names to values.

    Returns:
        A `Verdict`, or for a claims file, the sequence of them.

    >>> from exactboard import Track
    >>> sprint = Track(squares=2, dice="d2")
    >>> check(sprint, "length.mean", "2").verdict
    'exact'
    >>> check(sprint, "length.mean", "1.5").explained_by[0]
    Explanation(rules={'overshoot': 'win'}, verdict='exact')
    >>> check("[1/2 1/2; 1/3 2/3]", "after(n)[0]", "2/5 + (3/5)(-1/6)^n").remarks
    ['at n = 1 it gives 3/10 = 0.3, and the answer is 1/2 = 0.5']
    """
    if question is None and printed is None and trials is None:
        if not isinstance(model, str | os.PathLike):
            raise ExactboardError("check needs a claims file, or a model, a question and a figure.")
        with as_limits(limits):
            return check_file(Path(model), {})
    analysis = as_analysis(model)
    # None is a figure only where it is the answer, as for the period of a state with no return.
    if printed is None and question is not None and analysis.ask(question) is not None:
        raise ExactboardError("check has no figure to judge. Give one after the question.")
    if limits:
        analysis = Analysis(analysis._view.with_rules({}, as_limits(limits)))
    *_, explained = verdict_then_explained(analysis, question, printed, trials)
    return explained


def verdict_then_explained(
    analysis: Analysis, question: str | None, printed: object, trials: int | None
) -> Iterator[Verdict]:
    """Yield the verdict on one figure, and then the same with any rules that explain it."""
    with analysis._view.limits:
        claim = _claim_of({"ask": question, "printed": printed, "trials": trials})
        verdicts = {0: _judged(analysis, claim)}
    yield verdicts[0]
    with analysis._view.limits:
        _explain(analysis, {0: claim}, verdicts)
    yield verdicts[0]


def check_file(path: Path, rules: Mapping[str, object], digits: int | None = None) -> Verdicts:
    """Judge a file's claims, with `rules` overriding each claim's own; in decimals if `digits`."""
    with located(str(path)):
        file = _read_claims(path)
    verdicts: dict[int, Verdict] = {}
    # Claims with the same model and rules share an analysis, and a search.
    groups: dict[str, tuple[Analysis, dict[int, Claim]]] = {}
    for index, entry in enumerate(tracked(file.entries, "Judging", len(file.entries))):
        try:
            with located(f"{path}, claim {index + 1}"):
                claim = _claim_of(entry)
                setting = repr(file.setting(entry))
                if setting not in groups:
                    analysis = _analysis_for(file, entry, path.parent, rules)
                    groups[setting] = analysis.approximate(digits) if digits else analysis, {}
                verdicts[index] = _judged(groups[setting][0], claim)
                groups[setting][1][index] = claim
        except ExactboardError as error:
            given = entry if isinstance(entry, Mapping) else {}
            question, printed = (str(given.get(key, "")) for key in ("ask", "printed"))
            verdicts[index] = Verdict(question, printed, error=str(error))
    searches = [_explain(analysis, claims, verdicts) for analysis, claims in groups.values()]
    best = max(searches, key=lambda each: each.gain, default=Search({}))
    holding = sum(each.verdict not in (None, "wrong") for each in verdicts.values())
    source = str(file.head.get("source", path))
    return Verdicts(source, list(verdicts.values()), best.best, holding + best.gain)


def _judged(analysis: Analysis, claim: Claim) -> Verdict:
    finding = judge(analysis, claim)
    slip = ""
    if finding.verdict == "wrong":
        slip = slip_in(analysis, claim, finding)
    else:
        require_own_unit(analysis, claim)
    verdict = Verdict(claim.question, claim.printed, claim.trials, _finding=finding, _slip=slip)
    # Enclosures are lazy. Evaluate now, so that any error is attributed to this claim.
    repr(verdict)
    return verdict


def _explain(
    analysis: Analysis, claims: Mapping[int, Claim], verdicts: dict[int, Verdict]
) -> Search:
    """Add the explanations to the wrong claims' verdicts."""
    result = search(analysis, claims, [x for x in claims if verdicts[x].verdict == "wrong"])
    for index, attempts in result.found.items():
        verdicts[index] = replace(verdicts[index], **attempts._asdict())
    return result


def _analysis_for(
    file: _ClaimsFile, entry: Mapping[str, Any], folder: Path, rules: Mapping[str, object]
) -> Analysis:
    model, (shared, own) = file.setting(entry)
    spec = read(model, merged(merged(nested(shared), nested(own)), nested(rules)), folder)
    # Apply the layers one at a time, so that each one's tables merge with the earlier ones.
    for layer in shared, own, rules:
        spec = with_rules(spec, layer)
    view = ModelView.of(spec)
    for note in view.model.notes:
        warnings.warn(f"{quoted(model)}: {note}", ExactboardWarning, stacklevel=4)
    return Analysis(view)


def _read_claims(path: Path) -> _ClaimsFile:
    """Read a claims file. Each claim is validated later, so a bad one doesn't stop the rest."""
    read = read_json if path.suffix.lower() == ".json" else read_toml
    head = read(decoded(read_bytes(path)))
    entries = head.get("claim") if isinstance(head, dict) else None
    if not entries or not isinstance(entries, list):
        raise ExactboardError("It has no claims. Give each under [[claim]], with ask and printed.")
    _require_keys(head, (*_SHARED, "claim"))
    return _ClaimsFile(head, entries)


def _claim_of(entry: object) -> Claim:
    """Return the claim that a table holds."""
    if not isinstance(entry, Mapping):
        raise ExactboardError(f"{quoted(entry)} is no claim. Give a table with ask and printed.")
    _require_keys(entry, ("ask", "printed", "trials", *_SHARED))
    for key in "ask", "printed":
        if key not in entry:
            raise ExactboardError(f"It has no {key!r}. Add it.")
    printed, trials = entry["printed"], entry.get("trials")
    return Claim(entry["ask"], _as_text(printed), None if trials is None else trial_count(trials))


def _as_text(printed: object) -> str:
    """Return a figure as text, though it may be any answer, or an array in a claims file."""
    if printed is None or isinstance(printed, bool):
        return str(printed).lower()
    if isinstance(printed, Enclosure):
        return _within_margin(printed)
    if hasattr(printed, "to_dict") and len(getattr(printed, "shape", ())) == 1:
        printed = printed.to_dict()  # A pandas series.
    value = as_plain_data(printed.tolist() if hasattr(printed, "tolist") else printed)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_item(key)}: {_item(x)}" for key, x in value.items()) + "}"
    if isinstance(value, Set):
        return "{" + ", ".join(map(_item, value)) + "}"
    if isinstance(value, list) or type(value) is tuple:
        opener, closer = "[]" if isinstance(value, list) else "()"
        return opener + ", ".join(map(_item, value)) + closer
    return text(value)


def _item(value: object) -> str:
    """Return a part of a figure. Text is put in quotes if it could be taken for several parts."""
    is_ambiguous = isinstance(value, str) and not re.fullmatch(r"[\w./%^*+-]+", value)
    return repr(value) if is_ambiguous else _as_text(value)


def _within_margin(number: Enclosure) -> str:
    """Return a decimal with a margin that holds the number."""
    shown = decimal(number, USUAL_DIGITS)
    if number.lower == number.upper or shown is None:
        return str(number) if shown is None else text(number.lower)
    return f"{shown} ± 1e{leading_exponent(scalar(shown)) - USUAL_DIGITS + 1}"


def _require_keys(table: Mapping[str, object], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            raise ExactboardError(f"There is no key {quoted(key)} here. {suggestion(key, known)}")
