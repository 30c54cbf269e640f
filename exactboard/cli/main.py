"""The command `exactboard`."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from exactboard import __version__
from exactboard.cli.ask import QUESTIONS, ask
from exactboard.cli.check import check
from exactboard.cli.derive import derive
from exactboard.cli.export import export
from exactboard.cli.games import games
from exactboard.cli.output import complain, emit
from exactboard.cli.plot import plot
from exactboard.cli.progress import progress_shown
from exactboard.cli.report import report
from exactboard.cli.simulate import simulate
from exactboard.cli.sweep import sweep
from exactboard.errors import ExactboardError, ExactboardWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command()(report)
app.command(epilog=QUESTIONS)(ask)
# A printed figure may begin with a minus sign.
app.command(context_settings={"ignore_unknown_options": True})(check)
app.command()(derive)
app.command()(sweep)
app.command()(simulate)
app.command()(plot)
app.command()(export)
app.command()(games)


def _version(asked: bool) -> None:
    if asked:
        emit(f"exactboard {__version__}")
        raise typer.Exit


@app.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Exact answers about dice games and finite Markov chains.

    Try: exactboard report chutes-and-ladders
    """


def run(arguments: Sequence[str]) -> int:
    """Run the command, and return its exit status."""
    said = set()

    def show(message: Any, category: type[Warning], *_: Any, **__: Any) -> None:
        line = f"{'note' if category is ExactboardWarning else 'warning'}: {message}"
        if line not in said:
            said.add(line)
            complain(line)

    with warnings.catch_warnings(), progress_shown():
        warnings.simplefilter("always", ExactboardWarning)
        warnings.showwarning = show
        try:
            app(list(arguments), prog_name="exactboard")
        except SystemExit as stop:
            return int(stop.code or 0)
        except ExactboardError as error:
            complain(f"error: {error}")
            return 2
        except MemoryError:
            complain("error: The work needs more memory than there is. Try a smaller model.")
            return 2
    return 0


def main() -> None:
    """Run the command for a script that version 0.1.0 installed."""
    import_module("exactboard.__main__").main()
