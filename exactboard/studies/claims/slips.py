"""Slips that make a right figure wrong: a lost % sign, or rolls counted for turns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from exactboard.errors import ExactboardError, collected_notes, quoted
from exactboard.questions.analysis import Analysis, in_turns
from exactboard.studies.claims.findings import Claim, Finding
from exactboard.studies.claims.marking import judge
from exactboard.studies.claims.printed import (
    bare,
    is_dashed,
    is_per_cent,
    step_named,
)

_SUBTRACTION = "it was read as a subtraction; a range has its lower end first"


def slip_in(analysis: Analysis, claim: Claim, finding: Finding) -> str:
    """Return the words for a slip that would account for a wrong figure, if there is one."""
    readings = product(_step_readings(analysis, claim.question), _scale_readings(claim, finding))
    for (steps, view, question), (sign, factor) in islice(readings, 1, None):
        # A note on another reading would be about a question that wasn't asked.
        with suppress(ExactboardError), collected_notes():
            other = replace(claim, question=f"{factor} * ({question})" if factor else question)
            verdict = judge(view, other, always_spread=False).verdict
            if verdict != "wrong":
                return f"it holds ({verdict}) {' and '.join(filter(None, [sign, steps]))}"
    words = bare(claim.printed)
    is_complement = re.match("(1|100 ?%) ?-", words)
    subtracted = finding.figure and not finding.part and is_dashed(words)
    return _SUBTRACTION if subtracted and not is_complement else ""


def require_own_unit(analysis: Analysis, claim: Claim) -> None:
    """Refuse a figure that holds only if its rolls are taken for turns, or its turns for rolls."""
    counted = "roll" if analysis._view.by_roll or "by_roll" in claim.question else "turn"
    if (unit := step_named(claim.printed)) in (None, counted):
        return
    for _, view, question in list(_step_readings(analysis, claim.question))[1:]:
        with collected_notes():
            other = judge(view, replace(claim, question=question), always_spread=False)
        if other.verdict == "wrong":
            mend = "Put by_roll. before" if unit == "roll" else "Drop by_roll from"
            raise ExactboardError(
                f"printed: {quoted(claim.printed)} counts {unit}s, but is true only of {counted}s. "
                f"{mend} the question, or drop the unit."
            )


def _step_readings(analysis: Analysis, question: str) -> Iterator[tuple[str, Analysis, str]]:
    """Yield words, a view and a question: as it stands, and with rolls and turns exchanged."""
    yield "", analysis, question
    # A race by roll is another game, and not another way to count.
    model = analysis._view.model
    if not model.has_dice or model.origin or re.search(r"\brace\s*\(", question):
        return
    by_turn = re.sub(r"\bby_roll\s*\.", "", question)
    if by_turn == question and not analysis._view.by_roll:
        yield "if rolls are counted in place of turns, as by_roll does", analysis.by_roll, question
    else:
        words = "if turns are counted in place of rolls, without by_roll"
        yield words, in_turns(analysis), by_turn


def _scale_readings(claim: Claim, finding: Finding) -> Iterator[tuple[str, str]]:
    """Yield words and a factor: for the figure as it stands, and with a % sign removed or added."""
    yield "", ""
    if finding.figure is None or finding.figure.odds or finding.figure.relation:
        return
    if is_per_cent(claim.printed):
        yield "without its % sign", "0.01"
    else:
        yield "with a % sign after it", "100"
