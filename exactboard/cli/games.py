"""`exactboard games`."""

import tomllib
from typing import Annotated

import typer

from exactboard.cli.output import emit
from exactboard.games.catalogue import game_names, rules_text


def games(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A game to print.")] = None,
) -> None:
    """List the catalogue, or print one game as a rules file to edit."""
    if name is not None:
        emit(rules_text(name).rstrip("\n"))
        return
    rules = {each: tomllib.loads(rules_text(each)) for each in game_names()}
    width = max(map(len, rules))
    emit("\n".join(f"{key:{width}}  {x['kind']:5}  {x['name']}" for key, x in rules.items()))
