"""The report on dice alone."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, islice

from exactboard.present.reports.document import (
    Passage,
    Rows,
    Section,
    TableCell,
    exact,
    left_out,
    percentage,
    section,
    spread,
)
from exactboard.questions.analysis import Analysis
from exactboard.results.numbers import text
from exactboard.results.statistics import Statistics
from exactboard.results.table import Table

_MOST_ROWS = 100
_HEADINGS = "roll", "chance", "at most", "at least"
# The tail of exploding dice that is left out, on each side.
_RARE = Fraction(1, 10_000)


def dice_sections(analysis: Analysis) -> Iterator[Section]:
    """Yield the summary of one roll, and its distribution."""
    # One roll needs no solving, so its fractions are always at hand.
    exactly = Analysis(view := analysis._view.replaced(digits=None))
    totals = exactly.outcomes if view.conditions else exactly.dice
    are_numbers = all(type(total) is int for total in totals)
    if are_numbers:
        possible = [total for total in totals if totals[total] != 0]
        yield section("The total", _summary(totals, possible[0], possible[-1]))
    cumulative = are_numbers and not analysis._view.chain.all_symbols
    yield section("Distribution", _distribution(totals, cumulative))


def exploding_sections(analysis: Analysis) -> Iterator[Section]:
    """Yield the whole report on exploding dice, which lists all but the rarest totals."""
    from exactboard.questions.exploding import exploding_dice

    dice = exploding_dice(analysis)
    yield Section("Rules", [Rows([("dice", str(dice))])])
    yield section("The total", _summary(dice, dice.quantile(0), dice.quantile(1)))
    yield section("Distribution", _likely_totals(dice))


def _likely_totals(dice: Statistics) -> Iterator[Passage]:
    likely = range(int(dice.quantile(_RARE)), int(dice.quantile(1 - _RARE)) + 1)
    totals = list(islice(filter(dice.__contains__, likely), _MOST_ROWS))
    rows = [
        (text(k), exact(dice[k], 4), percentage(dice.at_most(k)), percentage(dice.at_least(k)))
        for k in totals
    ]
    yield Rows(rows, _HEADINGS)
    others = percentage(dice.at_most(totals[0] - 1) + dice.at_least(totals[-1] + 1))
    yield f"The other totals have no end, and make up {others}: ask for dice[k]."


def _summary(totals: Statistics, least: object, greatest: object) -> Iterator[Passage]:
    span = f"{text(least)} to {text(greatest)}"
    yield Rows([("mean", exact(totals.mean)), ("spread", spread(totals.stdev)), ("range", span)])


def _distribution(totals: Table, cumulative: bool) -> Iterator[Passage]:
    keys, probabilities = list(totals)[:_MOST_ROWS], list(totals.values())
    columns: list[list[TableCell]] = [[*map(text, keys)], [exact(totals[x], 4) for x in keys]]
    if cumulative:
        for sums in (
            list(accumulate(probabilities)),
            list(accumulate(reversed(probabilities)))[::-1],
        ):
            columns.append(list(map(percentage, sums[:_MOST_ROWS])))
    headings = _HEADINGS[: len(columns)]
    yield Rows(list(zip(*columns, strict=True)), headings)
    yield from left_out(len(totals), _MOST_ROWS, "totals", "dice")
