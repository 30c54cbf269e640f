"""The arguments that commands share, and the analysis that they stand for."""

import re
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactboard.errors import ExactboardError, located, quoted
from exactboard.limits import Limits, as_limits

if TYPE_CHECKING:
    from exactboard.analysis.analysis import Analysis

Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A catalogue name, a file, a matrix typed as text, - for standard input, "
        "or FILE.py:NAME.",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a rule, as in --set jumps.47=26."),
]
Bounds = Annotated[
    list[str] | None,
    typer.Option("--limit", metavar="NAME=N", help="Change a limit, as in --limit states=1000000."),
]
Digits = Annotated[
    int, typer.Option(min=1, max=100_000, metavar="N", help="Significant digits of a decimal.")
]
Output = Annotated[
    str | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")
]
ByRoll = Annotated[bool, typer.Option("--by-roll", help="Take each roll as a step.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Decimals = Annotated[
    bool, typer.Option("--decimal", help="Give proved decimals alone, and work out no fraction.")
]


def open_model(
    model: str, settings: list[str] | None, bounds: list[str] | None, digits: int | None = None
) -> "Analysis":
    """Return the analysis that MODEL, `--set` and `--limit` stand for, in decimals if `digits`."""
    from exactboard.analysis.analysis import analyzed

    limits = limits_of(bounds)
    analysis = analyzed(model_of(model, limits), rules_of(settings), limits)
    with located("--digits"):
        return analysis.approximate(digits) if digits else analysis


def model_of(model: str, limits: Limits) -> Any:
    """Return what MODEL stands for, where it is one of the forms that only the command has."""
    from exactboard.cli.python_file import from_python_file
    from exactboard.formats.load import Piped

    if model == "-":
        data = sys.stdin.buffer.read(limits.bytes + 1) if sys.stdin else b""
        if len(data) > limits.bytes:
            raise limits.refusal("bytes", "Standard input is too long")
        return Piped(data)
    match = re.fullmatch(r"(.+\.py):(\w+)", model)
    with limits:
        return from_python_file(match[1], match[2]) if match else model


def rules_of(settings: list[str] | None) -> dict[str, Any]:
    """Return the rules that `--set` gives."""
    from exactboard.formats.settings import read_settings

    return read_settings(settings or [])


def limits_of(bounds: list[str] | None) -> Limits:
    """Return the limits that `--limit` gives."""
    given = {}
    for bound in bounds or ():
        with located(f"--limit {quoted(bound)}"):
            name, _, number = bound.partition("=")
            match = re.fullmatch(r"([0-9][0-9_,]{0,40})(?:[eE]([0-9]{1,2}))?", number)
            if not match:
                raise ExactboardError("Give a name and a whole number, as in states=1000000.")
            given[name] = int(re.sub("[_,]", "", match[1])) * 10 ** int(match[2] or 0)
    return as_limits(given)
