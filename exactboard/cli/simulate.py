"""`exactboard simulate`."""

import json
from typing import Annotated

import typer

from exactboard.cli.options import Bounds, Decimals, Digits, Json, Model, Settings, open_model
from exactboard.cli.output import emit


def simulate(
    model: Model,
    settings: Settings = None,
    trials: Annotated[
        str, typer.Option(metavar="N", help="Games, or rolls of a game with no end.")
    ] = "10,000",
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="S", help="The same seed gives the same play.")
    ] = None,
    as_json: Json = False,
    digits: Digits = 15,
    in_decimals: Decimals = False,
    bounds: Bounds = None,
) -> None:
    """Play at random, and set what was seen beside the exact values."""
    from exactboard.present.reports.tables import simulation_json
    from exactboard.studies.simulation.simulate import simulated
    from exactboard.studies.simulation.trials import trial_count

    count = trial_count(trials, "--trials")
    analysis = open_model(model, settings, bounds, digits if in_decimals else None)
    played = simulated(analysis, count, seed, digits if as_json else 1)
    emit(json.dumps(simulation_json(played, digits), indent=2) if as_json else repr(played))
