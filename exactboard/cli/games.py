"""`exactboard games`."""

import tomllib
from typing import Annotated

import typer

from exactboard.cli.output import emit
from exactboard.games.catalogue import game_names, rules_text


def games(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A game to print.")] = None,
) -> None:
    """List the catalogue, or print one game as a rules file or a program to edit."""
    if name is not None:
        emit(rules_text(name).rstrip("\n"))
        return
    rows = {each: _kind_and_title(rules_text(each)) for each in game_names()}
    width = max(map(len, rows))
    emit("\n".join(f"{key:{width}}  {kind:5}  {title}" for key, (kind, title) in rows.items()))


def _kind_and_title(text: str) -> tuple[str, str]:
    # A program's docstring begins with its title. Importing it would slow the listing.
    if text.startswith('"""'):
        return "game", text.removeprefix('"""').partition(":")[0]
    rules = tomllib.loads(text)
    return rules["kind"], rules["name"]
