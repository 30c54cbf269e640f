"""`exactboard sweep`."""

import json
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from exactboard.cli.options import (
    Bounds,
    Decimals,
    Digits,
    Json,
    Model,
    Output,
    Settings,
    limits_of,
    model_of,
    rules_of,
)
from exactboard.cli.output import emit
from exactboard.errors import ExactboardError, located, quoted

_FORMS = {".csv": "csv", ".json": "json", ".txt": "text"}
_FORMS |= dict.fromkeys([".png", ".svg", ".pdf"], "picture")
_INTERRUPTED = 130


def sweep(
    model: Model,
    questions: Annotated[list[str], typer.Argument(metavar="QUESTION...", help="As for ask.")],
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=VALUES",
            help="As in dice=d2..d20, overshoot=stay,win, values.p=0..1:0.1 "
            "or 'jumps.{1..99}=100'.",
        ),
    ],
    settings: Settings = None,
    sort: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Sort by this question or rule.")
    ] = None,
    reverse: Annotated[bool, typer.Option("--reverse", help="Put the largest first.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    as_json: Json = False,
    digits: Digits = 10,
    in_decimals: Decimals = False,
    output: Output = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    bounds: Bounds = None,
) -> None:
    """Ask questions under every combination of some rules.

    A FILE is a .csv, .json or .txt, or for a line plot a .png, .svg or .pdf. Ctrl-C stops the
    sweep and keeps the rows that are done.
    """
    from exactboard.analysis.analysis import analyzed
    from exactboard.present.export import save
    from exactboard.present.pictures.plot import plot
    from exactboard.present.reports.tables import sweep_csv, sweep_json
    from exactboard.studies.sweeps.sweep import parameters_from, require_column, sweep_text, swept

    form = _form(as_csv, as_json, output)
    if sort is not None:
        require_column(
            sort.removesuffix(" value"),
            [*questions, *(each.partition("=")[0].strip() for each in vary)],
        )
    limits = limits_of(bounds)
    found = model_of(model, limits)
    analysis = analyzed(found, parameters_from(found, vary) | rules_of(settings), limits)
    with located("--digits"):
        analysis = analysis.approximate(digits) if in_decimals else analysis
    shown = digits if form in ("text", "picture") else None
    with _client(scheduler) as client, _interruptible():
        table = swept(analysis, questions, vary, client, shown)
    table = table.sorted(sort, reverse=reverse) if sort or reverse else table
    writers = {
        "csv": lambda: sweep_csv(table, digits).rstrip("\n"),
        "json": lambda: json.dumps(sweep_json(table, digits), indent=2),
        "text": lambda: sweep_text(table, digits),
    }
    if form == "picture":
        plot(table, path=output)
    elif output:
        save(analysis, output, f"{writers[form]()}\n".encode())
    else:
        emit(writers[form]())
    raise typer.Exit(0 if table.complete else _INTERRUPTED)


def _form(as_csv: bool, as_json: bool, output: str | None) -> str:
    from exactboard.present.export import by_suffix

    if as_csv and as_json:
        raise ExactboardError("--csv and --json are two forms for one table. Choose one.")
    if as_csv or as_json:
        return "csv" if as_csv else "json"
    return by_suffix(output, _FORMS) if output else "text"


@contextmanager
def _interruptible() -> Iterator[None]:
    """Let a signal to stop reach the sweep, which keeps its rows, and not end the process."""
    signals = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(each, signal.default_int_handler) for each in signals]
    try:
        yield
    finally:
        for each, handler in zip(signals, before, strict=True):
            signal.signal(each, handler)


@contextmanager
def _client(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ExactboardError(
            "--scheduler needs Dask. In exactboard's folder, run: pip install '.[dask]'"
        ) from None
    connect: Any = Client
    try:
        client = connect(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ExactboardError(
            f"--scheduler: {quoted(address)} doesn't answer ({error}). Check that it is running."
        ) from None
    with client:
        yield client
