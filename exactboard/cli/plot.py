"""`exactboard plot`."""

from typing import Annotated, Any

import typer

from exactboard.cli.options import Bounds, ByRoll, Model, Settings, open_model, rules_of
from exactboard.errors import located, quoted


def plot(
    model: Model,
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help="board, length, long-run, outcomes, graph or strategy."
        ),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="A .png, .svg or .pdf.")
    ],
    settings: Settings = None,
    by_roll: ByRoll = False,
    shade: Annotated[
        str | None,
        typer.Option("--shade", metavar="BY", help="board: by visits, long-run or none."),
    ] = None,
    after: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="board: shade by the chances after N steps."),
    ] = None,
    versus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULES", help="length: add a rule set, as in --versus 'start=1; dice=d8'."
        ),
    ] = None,
    groups: Annotated[bool, typer.Option("--groups", help="long-run: rank the groups.")] = False,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="long-run: the most bars, or else 40.")
    ] = None,
    over: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="strategy: the coordinates of the state on the axes."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="strategy: fix another, as in --where opponent=30."),
    ] = None,
    bounds: Bounds = None,
) -> None:
    """Draw the board, the length, the long run, the state diagram or the strategy."""
    from exactboard.analysis.analysis import Analysis, view_of
    from exactboard.formats.pasted.literals import split
    from exactboard.present.pictures.plot import plot

    analysis = open_model(model, settings, bounds)
    analysis = analysis.by_roll if by_roll else analysis
    sets = {"; ".join(settings or ["usual rules"]): analysis}
    for changes in versus or ():
        with located(f"--versus {quoted(changes)}"):
            sets[changes] = Analysis(view_of(analysis).with_rules(rules_of(split(changes, ";"))))
    axes = None if over is None else [name.strip() for name in over.split(",")]
    fixed: Any = rules_of(where) or None
    plot(
        sets, kind, output, shade=shade, after=after, groups=groups, top=top, over=axes, where=fixed
    )
