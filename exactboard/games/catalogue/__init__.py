"""Well-known games, kept as rules files."""

from functools import cache
from importlib.resources import files

from exactboard.errors import ExactboardError, quoted, suggestion


@cache
def game_names() -> tuple[str, ...]:
    """Return the names of the catalogue's games."""
    found = (file.name for file in files(__name__).iterdir())
    return tuple(sorted(name.removesuffix(".toml") for name in found if name.endswith(".toml")))


def rules_text(name: str) -> str:
    """Return a game's rules file."""
    if name not in (names := game_names()):
        raise ExactboardError(
            f"The catalogue has no game {quoted(name)}. {suggestion(name, names)}"
        )
    return files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")
