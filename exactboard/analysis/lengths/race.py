"""Races: of independent players, from each one's own length; of others, on their joint chain."""

from __future__ import annotations

import math
from collections.abc import (
    Callable,
    Collection,
    Hashable,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    Set,
)
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from exactboard.analysis.arguments import whole_number
from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.analysis.lengths.race_length import RaceLength, Sums
from exactboard.analysis.outcomes import winning
from exactboard.analysis.view import ModelView
from exactboard.errors import ExactboardError, listed, located
from exactboard.exact.linear.node_set import NodeSet
from exactboard.exact.linear.vectors import dot, ones
from exactboard.exact.numbers.scalars import ONE, ZERO, Ratio, Scalar
from exactboard.expressions.answers import answered
from exactboard.frozen import FrozenMap
from exactboard.games.chain import Chain
from exactboard.games.compiled import CompiledModel, Start
from exactboard.games.model import JointChain
from exactboard.limits import in_force
from exactboard.markov.solutions import ChainSolutions
from exactboard.markov.sparse_chain import SparseChain
from exactboard.notation.layout import Layout, Places
from exactboard.notation.record import Record
from exactboard.notation.table import Table

# Races of different sizes share what is known of each player's own length.
_lengths: WeakKeyDictionary[Chain, AbsorptionTime] = WeakKeyDictionary()


class Race(Record):
    """Players who take turns in seat order until one wins.

    >>> from exactboard import analyze
    >>> first_six = analyze([["5/6", "1/6"], [0, 1]]).race(2)
    >>> first_six.wins[1], first_six.moves.mean
    (6/11, 6)
    """

    _shown: ClassVar[tuple[str, ...]] = ("wins",)

    def __init__(self, players: Sequence[AbsorptionTime]) -> None:
        self._sums = Sums(players)

    @cached_property
    def wins(self) -> Table:
        """Each seat's chance of winning. Seats count from 1."""
        return _by_seat(range(len(self._sums.players)), partial(_chance, self._sums))

    @cached_property
    def draws(self) -> Any:
        """The chance that nobody ever wins."""
        each_stuck = (_stuck(ChainSolutions(each.chain)) for each in self._sums.players)
        return answered(math.prod(each_stuck), self._sums.digits)

    @cached_property
    def rounds(self) -> Length:
        """The winner's turns."""
        return Length(RaceLength(self._sums, stride=1))

    @cached_property
    def moves(self) -> Length:
        """Everyone's turns. A player who is out still passes, which counts as a turn."""
        return Length(RaceLength(self._sums, stride=len(self._sums.players)))


class JointRace(Race):
    """A race of players who interact.

    >>> from exactboard import Track, analyze
    >>> analyze(Track(squares=2, dice="d2", overshoot="win", occupied="bump")).race(2).wins[1]
    2/3
    """

    _kind = "Race"
    _shown = ("wins", "draws")

    def __init__(self, joint: JointChain, digits: int | None) -> None:
        self._joint, self._chain = joint, replace(joint.chain, digits=digits)
        self._solutions = ChainSolutions(self._chain)
        self._moves = _JointTime(self._chain, self._solutions)

    @cached_property
    def wins(self) -> Table:
        """Each seat's chance of winning. Seats count from 1."""
        return _by_seat(self._joint.winners, partial(_absorbed, self._solutions))

    @cached_property
    def draws(self) -> Any:
        """The chance that nobody ever wins."""
        return answered(_stuck(self._solutions), self._chain.digits)

    @cached_property
    def rounds(self) -> Length:
        """The winner's turns."""
        chain = replace(self._chain, step_boundaries=self._joint.round_starts)
        return Length(_Rounds(chain, self._solutions, self._moves, len(self._joint.winners)))

    @cached_property
    def moves(self) -> Length:
        """Everyone's turns. A player who must wait still passes, which counts as a turn."""
        return Length(self._moves)


class _JointTime(AbsorptionTime):
    """A length on a joint chain, whose mean comes of the visits that gave the seats' chances."""

    def __init__(self, chain: SparseChain, solutions: ChainSolutions) -> None:
        super().__init__(chain)
        self._shared = solutions

    def moments(self, order: int) -> list[Scalar]:
        if order > 1:
            return super().moments(order)
        steps = ones(self.chain.under_way & self.chain.step_boundaries)
        return [ONE, dot(steps, self._shared.visits)]


class _Rounds(_JointTime):
    """The rounds of a joint chain. Its turns give the probabilities, as they are far sparser."""

    def __init__(
        self, chain: SparseChain, solutions: ChainSolutions, turns: AbsorptionTime, players: int
    ) -> None:
        super().__init__(chain, solutions)
        self._turns, self._players = turns, players

    @property
    def symbols(self) -> Collection[str]:
        return self._turns.symbols

    def cdf(self, n: int) -> Scalar:
        return self._turns.cdf(n * self._players)

    def pmf(self, n: int) -> Any:
        return sum(self._turns.pmf(n * self._players - seat) for seat in range(self._players))

    def survival(self, n: int) -> Any:
        return self._turns.survival(n * self._players)

    def quantile(self, level: Ratio) -> int:
        return -(-self._turns.quantile(level) // self._players)

    def cdf_bounds(self) -> Iterator[tuple[float, float]]:
        return islice(self._turns.cdf_bounds(), 0, None, self._players)


def _by_seat(nodes: Sequence[int], measure: Callable[[frozenset[int]], Any]) -> Table:
    seats: dict[Hashable, list[int]] = {seat: [node] for seat, node in enumerate(nodes, 1)}
    return Table(Places(Layout(list(seats), noun="seat"), seats, {}), measure)


def _absorbed(solutions: ChainSolutions, nodes: Iterable[int]) -> Any:
    return answered(solutions.absorption_probability(NodeSet.of(nodes)), solutions.chain.digits)


def _stuck(solutions: ChainSolutions) -> Scalar:
    """Return the chance of never finishing as a sum of its own: 1 − `ends` loses a tiny one."""
    return solutions.absorption_probability(solutions.recurrent - solutions.chain.finished)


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


def race(view: ModelView, starts: Sequence[Start | None]) -> Race:
    """Return the race of players who begin at these starts."""
    if view.model.joint_chain is None or len(starts) == 1:
        chains = {start: view.replaced(start=start).chain for start in dict.fromkeys(starts)}
        return _independent([chains[start] for start in starts])
    if view.by_roll:
        raise ExactboardError("Players who interact take whole turns. Drop by_roll from the race.")
    if view.model.goal is not None:
        winning(view.chain, "race")
    return JointRace(view.model.joint_chain([start or {} for start in starts]), view.digits)


def _independent(chains: Sequence[Chain]) -> Race:
    if chains[0].model.game.finished is None:
        raise ExactboardError("This game has no end, so nobody wins a race. Ask time_to instead.")
    distinct = dict.fromkeys(chains)
    goals = {chain: winning(chain, "race", distinct) for chain in distinct}
    endings = {square for chain, nodes in goals.items() for square in chain.squares_of(nodes)}
    if chains[0].model.goal is None and len(endings) > 1:
        raise ExactboardError(
            f"race needs to know which of {listed(endings)} win. Set the rule goal."
        )
    for chain in distinct:
        if chain not in _lengths:
            _lengths[chain] = AbsorptionTime(chain.solutions.chain.stopped_at(goals[chain]))
    return Race([_lengths[chain] for chain in chains])
