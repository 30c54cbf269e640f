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
    method: Annotated[
        str | None, typer.Option("--method", metavar="METHOD", help="first-step or matrix.")
    ] = None,
    output: Output = None,
    bounds: Bounds = None,
) -> None:
    """Show the working, as a textbook's solution would.

    \b
    It derives these questions, in any view, and arithmetic on them:
      P(...), E(...), Var(...), after(n), matrix^n, eigenvalues, sequence(...)
      reaches(...), ends, outcomes, visits, fundamental, total, discounted, by_start(...)
      length, time_to(...) and return_time: mean, variance, stdev, exactly, at_most,
        at_least, median, quantile, generating_function
      classes, period, transient, absorbing, is_irreducible, is_regular, is_absorbing
      stationary, classes[i].stationary, long_run, rate, is_reversible, visits_per_return
      mean_passage_times, ergodic_fundamental, kemeny, distance(n), mixing_time()

    A FILE is a .txt, .md or .tex.
    """
    from exactboard.present.export import by_suffix, save
    from exactboard.present.worked.derive import derive

    chosen = {name for name in (form, markdown and "markdown", latex and "latex") if name}
    if len(chosen) > 1:
        raise ExactboardError("More than one format is asked for. Choose one.")
    form = chosen.pop() if chosen else by_suffix(output, _SUFFIXES) if output else "text"
    analysis = open_model(model, settings, bounds)
    working = derive(analysis, question, format=form, method=method)
    if output:
        save(analysis, output, f"{working}\n".encode())
    else:
        emit(working)
