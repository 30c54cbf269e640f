"""Races of independent players, worked out from each one's own length."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cached_property, partial
from itertools import islice
from typing import Any

from exactboard.analysis.arguments import whole_number
from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.analysis.lengths.race_length import RaceLength, Sums
from exactboard.analysis.outcomes import winning
from exactboard.errors import ExactboardError, listed, located
from exactboard.exact.numbers.scalars import ZERO
from exactboard.expressions.answers import answered
from exactboard.frozen import FrozenMap
from exactboard.games.chain import Chain
from exactboard.games.compiled import CompiledModel, Start
from exactboard.limits import in_force
from exactboard.notation.layout import Layout, Places
from exactboard.notation.record import Record
from exactboard.notation.table import Table


class Race(Record):
    """Players who take turns in seat order until one wins.

    >>> from exactboard import analyze
    >>> first_six = analyze([["5/6", "1/6"], [0, 1]]).race(2)
    >>> first_six.wins[1], first_six.moves.mean
    (6/11, 6)
    """

    _shown = ("wins",)

    def __init__(self, players: Sequence[AbsorptionTime]) -> None:
        self._sums = Sums(players)

    @cached_property
    def wins(self) -> Table:
        """Each seat's chance of winning. Seats count from 1."""
        numbers = list(range(1, len(self._sums.players) + 1))
        places = Places(Layout(numbers, noun="seat"), {seat: [seat - 1] for seat in numbers}, {})
        return Table(places, partial(_chance, self._sums))

    @cached_property
    def rounds(self) -> Length:
        """The winner's turns."""
        return Length(RaceLength(self._sums, stride=1))

    @cached_property
    def moves(self) -> Length:
        """Everyone's turns. A player who is out still passes, which counts as a turn."""
        return Length(RaceLength(self._sums, stride=len(self._sums.players)))


def _chance(sums: Sums, chosen: Set[int]) -> Any:
    if len(chosen) == len(sums.players):
        return answered(sums.winner_probability, sums.digits)
    return answered(sum((sums.win_probability(seat) for seat in chosen), ZERO), sums.digits)


def seats(players: Any, compiled: CompiledModel, start: Start | None) -> tuple[Start | None, ...]:
    """Return each player's start, from their number or a list of squares."""
    given = None
    if isinstance(players, Iterable) and not isinstance(players, str | Mapping):
        given = list(islice(players, in_force().players + 1))
    count = whole_number(players if given is None else len(given), "race, for its players,", 1)
    if count > in_force().players:
        raise in_force().refusal("players", "The race has too many players")
    if given is None:
        return (start and FrozenMap(start),) * count
    with located("race"):
        return tuple(FrozenMap(compiled.start_at(each)) for each in given)


def race(chains: Sequence[Chain]) -> Race:
    """Return the race of players who each have one of these chains."""
    if chains[0].model.game.finished is None:
        raise ExactboardError("This game has no end, so nobody wins a race. Ask time_to instead.")
    distinct = dict.fromkeys(chains)
    goals = {chain: winning(chain, "race", distinct) for chain in distinct}
    endings = {square for chain, nodes in goals.items() for square in chain.squares_of(nodes)}
    if chains[0].model.goal is None and len(endings) > 1:
        raise ExactboardError(
            f"race needs to know which of {listed(endings)} win. Set the rule goal."
        )
    # The solutions' chain holds no model, so the race pickles.
    lengths = {x: AbsorptionTime(x.solutions.chain.stopped_at(ends)) for x, ends in goals.items()}
    return Race([lengths[chain] for chain in chains])
