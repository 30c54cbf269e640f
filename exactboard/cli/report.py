"""`exactboard report`."""

import os
import shutil
import sys
from typing import Annotated

import typer

from exactboard.cli.options import Bounds, Model, Settings, open_model
from exactboard.cli.output import emit


def report(
    model: Model,
    settings: Settings = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write an .html page, with pictures."),
    ] = None,
    bounds: Bounds = None,
) -> None:
    """Tell what a person wants to know about a game or a chain."""
    from exactboard.present.reports.report import contents, report
    from exactboard.present.reports.terminal import render

    analysis = open_model(model, settings, bounds)
    if output is not None:
        report(analysis, output)
        return
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    bold = bool(sys.stdout and sys.stdout.isatty()) and not os.environ.get("NO_COLOR")
    emit(render(*contents(analysis), width, bold=bold))
