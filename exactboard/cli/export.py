"""`exactboard export`."""

from typing import Annotated

import typer

from exactboard.cli.options import Bounds, ByRoll, Model, Settings, open_model


def export(
    model: Model,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .csv, .tex, .drn, .graphml or .dot."
        ),
    ],
    settings: Settings = None,
    by_roll: ByRoll = False,
    what: Annotated[
        str | None,
        typer.Option(
            metavar="PART",
            help="chain, strategy or mdp. Where best play chooses, .csv takes the strategy "
            "and .drn the MDP.",
        ),
    ] = None,
    bounds: Bounds = None,
) -> None:
    """Write the transition matrix, the strategy or the MDP to a file, with exact entries."""
    from exactboard.present.export import export

    analysis = open_model(model, settings, bounds)
    export(analysis.by_roll if by_roll else analysis, output, what=what)
