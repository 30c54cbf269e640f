"""What a report says of a horizon, of the counts behind a fitted chain, and of hidden states."""

from collections.abc import Iterator, Sequence

from exactboard.formats.observed.fitted import FittedModel
from exactboard.models.horizon import HorizonModel, without_clock
from exactboard.numbers.scalars import ZERO, Scalar, as_ratio, brief, total
from exactboard.present.captions import Lines, step_name
from exactboard.present.reports.document import Passage, Rows, Section, left_out, section
from exactboard.questions.analysis import Analysis
from exactboard.results.display import few, plural
from exactboard.results.numbers import text

_MOST_ROWS, _MOST_COLUMNS = 20, 10


def observed_in_words(analysis: Analysis) -> Lines:
    """Yield the rules `horizon`, `prior` and `emits`, where they are in force."""
    model = analysis._view.model
    if isinstance(model, HorizonModel):
        step = "turn" if model.has_dice else step_name(analysis)
        yield "horizon", f"play ends after {plural(model.steps, step)}, wherever it stands"
    if isinstance(fitted := without_clock(model), FittedModel):
        steps = int(as_ratio(total(fitted.counts.entries)))
        prior = f", with {brief(fitted.prior)} added to each count" if fitted.prior else ""
        yield "fitted", f"to {plural(steps, 'observed step')}{prior}"
    if model.emissions:
        yield "hidden", f"what is seen is one of {few(map(text, model.emissions.alphabet.squares))}"


def observed_sections(analysis: Analysis) -> Iterator[Section]:
    """Yield a fitted chain's counts, and what each hidden state shows."""
    model = analysis._view.model
    if isinstance(fitted := without_clock(model), FittedModel):
        names = [*map(text, fitted.states)]
        counts = (fitted.counts[i] for i in range(len(names[:_MOST_ROWS])))
        rows = [[row.get(j, ZERO) for j in range(len(names[:_MOST_COLUMNS]))] for row in counts]
        yield section("Observed steps, from row to column", _table(names, names, rows))
    if model.emissions:
        shown = model.emissions.by_square(analysis._view.chain.layout)
        alphabet = [*map(text, model.emissions.alphabet.squares)]
        yield section("What is seen", _table([*map(text, shown)], alphabet, [*shown.values()]))


def _table(
    names: Sequence[str], columns: Sequence[str], rows: Sequence[Sequence[Scalar]]
) -> Iterator[Passage]:
    pairs = zip(names[:_MOST_ROWS], rows, strict=False)
    cells = [[name, *map(brief, row[:_MOST_COLUMNS])] for name, row in pairs]
    yield Rows(cells, ("state", *columns[:_MOST_COLUMNS]))
    yield from left_out(len(names), _MOST_ROWS, "states")
    yield from left_out(len(columns), _MOST_COLUMNS, "columns")
