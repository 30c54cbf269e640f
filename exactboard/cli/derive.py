"""`exactboard derive`."""

from typing import Annotated

import typer

from exactboard.cli.options import Bounds, Model, Output, Settings, open_model
from exactboard.cli.output import emit
from exactboard.errors import ExactboardError

_SUFFIXES = {".txt": "text", ".md": "markdown", ".tex": "latex"}


def derive(
    model: Model,
    question: Annotated[str, typer.Argument(metavar="QUESTION", help="See below.")],
    settings: Settings = None,
    form: Annotated[
        str | None, typer.Option("--format", metavar="FORMAT", help="text, markdown or latex.")
    ] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="The same as that format.")] = False,
    latex: Annotated[bool, typer.Option("--latex", help="The same as that format.")] = False,
    output: Output = None,
    bounds: Bounds = None,
) -> None:
    """Show the working, as a textbook's solution would.

    It derives length.mean, length.variance, outcomes, visits, fundamental, time_to(...).mean,
    stationary, long_run, after(n), classes and sequence(...). A FILE is a .txt, .md or .tex.
    """
    from exactboard.present.export import by_suffix, save
    from exactboard.present.worked.derive import derive

    chosen = {name for name in (form, markdown and "markdown", latex and "latex") if name}
    if len(chosen) > 1:
        raise ExactboardError("More than one format is asked for. Choose one.")
    form = chosen.pop() if chosen else by_suffix(output, _SUFFIXES) if output else "text"
    analysis = open_model(model, settings, bounds)
    working = derive(analysis, question, format=form)
    if output:
        save(analysis, output, f"{working}\n".encode())
    else:
        emit(working)
