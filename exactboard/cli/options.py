"""The arguments that commands share, and the model that they stand for."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from exactboard.errors import ExactboardError, located, quoted
from exactboard.limits import Limits, as_limits

if TYPE_CHECKING:
    from exactboard.questions.analysis import Analysis

# The texts of a flag that may be repeated.
Texts = Sequence[str]
_Decorator = Callable[[Callable[..., None]], Callable[..., None]]
model = click.argument(
    "model",
    help="A catalogue name, a file, a matrix typed as text, - for standard input, or FILE.py:NAME.",
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a rule, as in --set jumps.47=26.",
)
limits = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="NAME=N",
    help="Change a limit, as in --limit states=5000000.",
)
by_roll = click.option("--by-roll", is_flag=True, help="Take each roll as a step.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
in_decimals = click.option(
    "--decimal",
    "in_decimals",
    is_flag=True,
    help="Give proved decimals alone, and work out no fraction.",
)


def digits(default: int = 15) -> _Decorator:
    """Return the option `--digits`."""
    return click.option(
        "--digits",
        type=click.IntRange(1, 100_000),
        default=default,
        show_default=True,
        metavar="N",
        help="Significant digits of a decimal.",
    )


def output(help: str = "Write to this file.", *, required: bool = False) -> _Decorator:
    """Return the option `--output`."""
    return click.option("--output", "-o", metavar="FILE", required=required, help=help)


def open_model(model: str, settings: Texts, limits: Texts, digits: int | None = None) -> "Analysis":
    """Return the analysis that MODEL, `--set` and `--limit` stand for, in decimals if `digits`."""
    from exactboard.questions.analysis import analyzed

    chosen = limits_of(limits)
    analysis = analyzed(model_of(model, chosen), rules_of(settings), chosen)
    with located("--digits"):
        return analysis.approximate(digits) if digits else analysis


def model_of(model: str, limits: Limits) -> object:
    """Return what MODEL stands for, where it is one of the forms that only the command has."""
    from exactboard.formats.load import Piped

    if model == "-":
        data = sys.stdin.buffer.read(limits.bytes + 1) if sys.stdin else b""
        if len(data) > limits.bytes:
            raise limits.refusal("bytes", "Standard input is too long")
        return Piped(data)
    if re.fullmatch(r".+\.py:\w+[.(].*", model):
        raise ExactboardError(
            f"{quoted(model)} must end in a plain name. For a method or a call, add a function to "
            "the file that makes the call and returns its result. Give arguments with --set."
        )
    if not (match := re.fullmatch(r"(?i)(.+\.py):(\w+)", model)):
        return model
    from exactboard.cli.scripts import from_python_file

    with limits:
        return from_python_file(match[1], match[2])


def rules_of(settings: Texts) -> dict[str, object]:
    """Return the rules that `--set` gives."""
    if not settings:
        return {}
    from exactboard.formats.settings import read_settings

    return read_settings(settings)


def limits_of(limits: Texts) -> Limits:
    """Return the limits that `--limit` gives."""
    given = {}
    for limit in limits:
        with located(f"--limit {quoted(limit)}"):
            name, _, number = limit.partition("=")
            match = re.fullmatch(r"([0-9][0-9_,]{0,40})(?:[eE]([0-9]{1,2}))?", number)
            if not match:
                raise ExactboardError("Give a name and a whole number, as in states=5000000.")
            given[name] = int(re.sub("[_,]", "", match[1])) * 10 ** int(match[2] or 0)
    return as_limits(given)
