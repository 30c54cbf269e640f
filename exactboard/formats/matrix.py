"""From a grid of cells and its rules to a model."""

from collections.abc import Hashable, Mapping
from typing import Any

from exactboard.errors import located
from exactboard.expressions.reading import symbol_values
from exactboard.formats.tables.constraints import Rows
from exactboard.formats.tables.grid import Grid
from exactboard.formats.tables.rows import stochastic_rows
from exactboard.games.distribution import Distribution
from exactboard.games.game import Game
from exactboard.games.model import Model
from exactboard.games.rules.fields import several, words
from exactboard.notation.layout import Layout

# What a reader gives for a model that is a matrix.
MatrixBody = Grid

MATRIX_RULES = ("start", "finished", "states", "values", "normalize", "orientation", "name")


def matrix_model(grid: Grid, rules: Mapping[str, Any]) -> Model:
    """Return the model of a matrix, which is a game whose roll is the next state."""
    checked = stochastic_rows(grid, rules)
    states, rename, rows = checked.states, checked.renamed, checked.rows
    groups = {name: tuple(map(rename.__getitem__, group)) for name, group in grid.groups.items()}
    layout = Layout(states, groups=groups, noun="state")
    finished = _finished(rows, layout, rules, grid.rules, rename)
    dice = {state: Distribution(row) for state, row in rows.items()}
    with located("name"):
        name = words(rules.get("name", "Matrix"))
    return Model(
        kind="matrix",
        game=Game(states[0], dice.__getitem__, _to_roll, finished.__contains__, name=name),
        start=rules.get("start", checked.start),
        layout=layout,
        states=states,
        values=symbol_values(rules.get("values", {})),
        notes=checked.notes,
    )


def _to_roll(state: Hashable, roll: Hashable) -> Hashable:
    return roll


def _finished(
    rows: Rows,
    layout: Layout,
    rules: Mapping[str, Any],
    own: Mapping[str, Any],
    rename: Mapping[Hashable, Hashable],
) -> frozenset[Hashable]:
    if rules.get("finished") is not None:
        given = rules["finished"]
        with located("finished"):
            keys = (
                [given] if isinstance(given, tuple) and given in layout.squares else several(given)
            )
            return frozenset(state for key in keys for state in layout.squares_of(key))
    if "finished" in own:
        return frozenset(rename[state] for state in own["finished"])
    return frozenset(state for state, row in rows.items() if row == {state: 1})
