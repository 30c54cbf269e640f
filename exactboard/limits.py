"""How much work a question may take before it is refused.

Public functions and lazy results enter their `Limits`, and all the code below them reads
`in_force()`. So no inner function has to pass limits on.
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from functools import lru_cache, wraps
from typing import Self, TypeVar

from exactboard.errors import ExactboardError, LimitError, quoted, suggestion

Result = TypeVar("Result")

# The limit on states also bounds what comes with them. Each allowance is the first rate for each
# state, until that reaches the cap; but it is never less than the second rate.
_ALLOWANCES = {
    "moves": (16, 16_000_000, 10),
    "bytes": (1000, 500_000_000, 250),
    "faces": (16, 4_000_000, 2),
}

_UNITS = {"race": "digits", "power": "digits", "program_states": "states"}


@dataclass(frozen=True, kw_only=True)
class Limits:
    """Bounds on work, past which a question is refused with a `LimitError`.

    Give them to `analyze`. A `Track`, `Loop`, `Game` or `Distribution` is checked as it is made,
    so make a large one in a `with` block, where these limits are the defaults.

    Args:
        states: The most states of a model. It also bounds their transitions and their memory.
        digits: The most digits that an answer is estimated to have.
        steps: How far a search or a sum over steps goes.
        bytes: The largest file, unpacked, and the largest matrix that is written in full.
        players: The most players in a race.
        race: The most estimated digits of an exact race; past it, answers are enclosures.
        rows: The most rows of a sweep.
        rolls: The most rolls that a simulation is expected to take.
        terms: The longest expression, as it is written and once it is expanded.
        power: The most digits of a power in an expression.
        dice: The most dice in one roll.
        sides: The most sides that the dice of one roll have in all.
        program_states: The most states of a program, each of which costs more than a `Game`'s.

    >>> from exactboard import Track
    >>> with Limits(dice=300):
    ...     Track(squares=2000, dice="300d6").dice
    '300d6'
    """

    __module__ = "exactboard"

    states: int = 2_000_000
    digits: int = 1_000_000
    steps: int = 1_000_000
    bytes: int = 50_000_000
    players: int = 100
    race: int = 50_000
    rows: int = 100_000
    rolls: int = 100_000_000
    terms: int = 10_000
    power: int = 1_000_000
    dice: int = 200
    sides: int = 100_000
    program_states: int = 200_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if type(value) is not int or value < 1:
                raise ExactboardError(
                    f"limits.{name}: {quoted(value)} can't be a limit. "
                    "Give a whole number, 1 or more."
                )

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def refusal(self, name: str, cause: str) -> LimitError:
        """Return the error for passing a limit.

        Args:
            name: The limit's name.
            cause: What passed it, as a sentence with no full stop.

        >>> str(Limits(rows=5).refusal("rows", "The sweep is too long")).split(";")[0]
        'The sweep is too long. The limit is 5 rows'
        """
        size = f"{getattr(self, name):,} {_UNITS.get(name, name)}"
        advice = _how_to_raise(self, name, "N")
        return LimitError(f"{cause}. The limit is {size}; to raise it, {advice}.")


# The limits of each `with` block that has been entered, the innermost last.
_entered: ContextVar[tuple[Limits, ...]] = ContextVar("limits", default=())
_DEFAULTS = Limits()


def _how_to_raise(limits: Limits, name: str, value: object) -> str:
    if limits is _DEFAULTS:
        return f"do this in a block `with eb.Limits({name}={value}):`"
    return f"use --limit {name}={value} or limits={{'{name}': {value}}}"


def in_force() -> Limits:
    """Return the limits of the innermost `with` block, or else the defaults."""
    entered = _entered.get()
    return entered[-1] if entered else _DEFAULTS


def allowance(name: str) -> int:
    """Return how many `moves`, `bytes` of states or `faces` of dice the limit on states allows."""
    states = in_force().states
    rate, cap, least_rate = _ALLOWANCES[name]
    return max(min(rate * states, cap), least_rate * states)


def past_allowance(name: str, cause: str) -> LimitError:
    """Return the error for passing an allowance, with a limit on states that would double it.

    Between an allowance's cap and its second rate, a somewhat higher limit would change nothing.
    """
    limits, most = in_force(), allowance(name)
    rate, cap, least_rate = _ALLOWANCES[name]
    states = -(-2 * most // (rate if 2 * most <= cap else least_rate))
    return LimitError(
        f"{cause}. The limit is {most:,} {name}, which is the allowance that comes with the limit "
        f"on states; to double it, {_how_to_raise(limits, 'states', states)}."
    )


def remembered(read: Callable[..., Result], most: int = 4096) -> Callable[..., Result]:
    """Cache a reader's latest results, separately for each `Limits`, which may refuse them."""
    cached = lru_cache(maxsize=most)(lambda _, *given: read(*given))
    return wraps(read)(lambda *given: cached(in_force(), *given))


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
    return replace(in_force(), **(limits or {}))
