"""How much work a question may take before it is refused."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from exactboard.errors import ExactboardError, LimitError, quoted, suggestion


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Bounds that turn a hang into a refusal.

    | limit | bounds |
    |---|---|
    | `states` | a game's states |
    | `digits` | the estimated digits of an answer |
    | `steps` | how far a search or a sum over steps goes |
    | `bytes` | a file's size, unpacked |
    | `players` | the players of a race |
    | `race` | the estimated digits of an exact race; past it, answers are enclosures |
    | `rows` | the rows of a sweep |
    | `rolls` | the expected rolls of a simulation |
    """

    states: int = 250_000
    digits: int = 1_000_000
    steps: int = 1_000_000
    bytes: int = 50_000_000
    players: int = 100
    race: int = 50_000
    rows: int = 100_000
    rolls: int = 100_000_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is not int or value < 1:
                raise ExactboardError(
                    f"limits.{name}: {quoted(value)} can't be a limit. "
                    "Give a whole number, 1 or more."
                )

    def refusal(self, name: str, cause: str) -> LimitError:
        """Return the error for passing the limit called `name`."""
        return LimitError(
            f"{cause}. The limit is {getattr(self, name):,} {name}; to raise it, "
            f"use --limit {name}=N or limits={{'{name}': N}}."
        )


def as_limits(limits: Limits | Mapping[str, int] | None) -> Limits:
    """Return the limits that a user means, with defaults for the rest."""
    if isinstance(limits, Limits):
        return limits
    if not isinstance(limits, Mapping | None):
        raise ExactboardError(
            f"limits: {quoted(limits)} is no table. Give one such as {{'states': 500000}}."
        )
    names = [field.name for field in fields(Limits)]
    for name in limits or {}:
        if name not in names:
            raise ExactboardError(f"There is no limit {quoted(name)}. {suggestion(name, names)}")
    return Limits(**(limits or {}))
