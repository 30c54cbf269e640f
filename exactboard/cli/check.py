"""`exactboard check`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from exactboard.cli.options import (
    Bounds,
    Decimals,
    Digits,
    Json,
    Settings,
    limits_of,
    open_model,
    rules_of,
)
from exactboard.cli.output import complain, emit
from exactboard.errors import ExactboardError


def check(
    arguments: Annotated[
        list[str], typer.Argument(metavar="CLAIMS.toml... | MODEL QUESTION PRINTED")
    ],
    settings: Settings = None,
    trials: Annotated[
        str | None, typer.Option(metavar="N", help="The figure came from N random trials.")
    ] = None,
    as_json: Json = False,
    digits: Digits = 15,
    in_decimals: Decimals = False,
    bounds: Bounds = None,
) -> None:
    """Judge published figures, and find the rules that would give a wrong one.

    The exit status is 1 if a claim is wrong, and 2 if one can't be judged.
    """
    from exactboard.present.reports.tables import verdicts_json
    from exactboard.studies.claims.check import check, check_file
    from exactboard.studies.simulation.trials import trial_count

    if unknown := [each for each in arguments if each.startswith("--")]:
        raise ExactboardError(f"There is no option {unknown[0]}. See exactboard check --help.")
    reports: list[Any] = []
    verdicts, errors, proved = [], [], digits if in_decimals else None
    if all(each.lower().endswith((".toml", ".json")) for each in arguments):
        if trials is not None:
            raise ExactboardError("--trials is for one figure. In a file, give each claim its own.")
        limits, rules = limits_of(bounds), rules_of(settings)
        for name in arguments:
            try:
                with limits:
                    reports.append(check_file(Path(name), rules, proved))
                verdicts += reports[-1]
            except ExactboardError as error:
                errors.append(str(error))
    elif len(arguments) == 3:
        count = None if trials is None else trial_count(trials, "--trials")
        analysis = open_model(arguments[0], settings, bounds, proved)
        reports = verdicts = [check(analysis, arguments[1], arguments[2], trials=count)]
    else:
        raise ExactboardError("Give claims files (.toml), or a model, a question and a figure.")
    if reports and as_json:
        emit(json.dumps([x for each in reports for x in verdicts_json(each, digits)], indent=2))
    elif reports:
        emit("\n\n\n".join(map(repr, reports)))
    errors += [each.error for each in verdicts if each.error]
    for message in errors:
        complain(f"error: {message}")
    raise typer.Exit(2 if errors else int(any(each.verdict == "wrong" for each in verdicts)))
