"""The joint chain of several tokens that get in each other's way.

One token's moves are tabulated once, by the track's own rules. The joint chain is then searched
breadth first, a whole level at a time, with array operations on that table.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from exactboard.boards.token_states import TrackState, square_of
from exactboard.boards.tracks.track import Track, moves_of
from exactboard.errors import ExactboardError, LimitError
from exactboard.limits import allowance, in_force, past_allowance
from exactboard.linalg.arrays import (
    Categorical,
    Categories,
    Indices,
    Mask,
    distinct,
    offsets,
    owners,
    select_groups,
)
from exactboard.linalg.graph import Digraph, NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.sparse_chain import SparseChain
from exactboard.models.compiled import Start
from exactboard.models.dice.distribution import chances_of, is_distribution
from exactboard.models.dice.kinds import Deck
from exactboard.models.game import Move
from exactboard.numbers.scalars import ONE, ZERO, Scalar


class JointChain(NamedTuple):
    """The chain of several players, whose steps are their turns.

    `round_starts` has the nodes where the first seat's turn begins, and `winners` the finished
    node of each seat. Twins are nodes that differ only in the seat that is to move or has won, and
    `least_twin` has the least of each node's.
    """

    chain: SparseChain
    round_starts: NodeSet
    winners: Sequence[int]
    least_twin: Indices


def joint_chain(track: Track, starts: Sequence[Start]) -> JointChain:
    """Return the chain of tokens that take turns from these starts, until one of them wins."""
    moves, players = _JointMoves(track, starts), len(starts)
    if math.prod(map(len, starts)) > in_force().states:
        raise _too_many(players)
    ways = (tuple(zip(*way, strict=True)) for way in product(*(x.items() for x in starts)))
    roots = sum_by_key((moves.root(states), math.prod(xs, start=ONE)) for states, xs in ways)
    codes, sources, targets, kinds = _searched(moves, list(roots))
    # Nodes are numbered in the order of their codes, so the winners' come first.
    nodes, won = np.sort(codes), np.arange(players)
    shares = moves.tokens.share.values
    used = Categorical(kinds, list(product(moves.piles.chances, shares)))
    matrix = SparseMatrix.from_entries(
        NodeSet(np.arange(len(nodes))),
        np.concatenate([nodes.searchsorted(codes).astype(np.int32)[sources], won]),
        np.concatenate([nodes.searchsorted(targets), won]),
        used.map(lambda pair: operator.mul(*pair)).concatenate(Categorical.constant(ONE, players)),
    )
    at, finished = moves.positions(np.maximum(nodes, 0)), NodeSet(won)
    start = {int(nodes.searchsorted(code)): chance for code, chance in roots.items()}
    unseated = np.where(nodes < 0, -1, nodes % math.prod(moves.shape[1:]))
    _, least, position = np.unique(unseated, return_index=True, return_inverse=True)
    return JointChain(
        SparseChain(matrix, NodeSet.where(~at.within_turn), finished, start),
        NodeSet.where(~at.within_turn & (at.seat == 0)),
        winners=won.tolist(),
        least_twin=least[position],
    )


def _searched(moves: _JointMoves, roots: list[int]) -> list[Indices]:
    """Return the codes that the roots lead to, then their transitions, as `transitions` does."""
    won = np.arange(-moves.players, 0)
    seen, level = {*won.tolist(), *roots}, [code for code in roots if code >= 0]
    none = np.zeros(0, np.int32)
    found, count, made = [(won, none, none, none)], len(won), 0
    while level:
        codes = np.array(level)
        sources, targets, kinds = moves.transitions(codes)
        found.append((codes, sources + count, targets, kinds.astype(np.int32)))
        level = [code for code in distinct(targets).tolist() if code not in seen]
        seen.update(level)
        count, made = count + len(codes), made + len(targets)
        _require_small(moves.players, len(seen), made)
    return list(map(np.concatenate, zip(*found, strict=True)))


class _JointMoves:
    """The transitions among joint states, each coded as one number. A win's is negative."""

    def __init__(self, track: Track, starts: Sequence[Start]) -> None:
        self.track, self.players = track, len(starts)
        self.tokens = _Tokens(track, starts)
        self.piles = _Piles.of(track, self.tokens.rolls, self.players)
        self.shape = self.players, 2, len(self.piles.rest), *[len(self.tokens)] * self.players
        if math.prod(self.shape) >= 2**63 or self.players > 28:
            raise LimitError(
                f"The joint states of {self.players} players are too many to number. "
                "Race fewer, or set occupied = 'share' and hold = []."
            )

    def code(self, at: _Positions) -> Indices:
        codes: Indices = np.ravel_multi_index((*at[:3], *at.tokens), self.shape)
        return codes

    def positions(self, codes: Indices) -> _Positions:
        seat, within_turn, pile, *tokens = np.unravel_index(codes, self.shape)
        return _Positions(seat, within_turn == 1, pile, tokens)

    def root(self, states: Sequence[Hashable]) -> int:
        """Return the code of the tokens' starts. One that starts on the last square has won."""
        if self.track.squares in (squares := list(map(square_of, states))):
            return squares.index(self.track.squares) - self.players
        return int(np.ravel_multi_index((0, 0, 0, *map(self.tokens.number, states)), self.shape))

    def transitions(self, codes: Indices) -> tuple[Indices, Indices, Indices]:
        """Return each transition's source, as a place among the codes, target and probability.

        A probability is coded as a pair: the pile's for the roll, and the token's share of that.
        """
        table, at = self.tokens, self.positions(codes)
        waits = table.missing[at.tokens[0]] | self._is_held(*at.tokens)
        starts, row = select_groups(table.starts, 2 * at.tokens[0] + waits)
        source = owners(starts)
        chance = self.piles.chance[at.pile[source], table.roll[row]]
        if not self.track.replacement:
            source, row, chance = (each[chance > 0] for each in (source, row, chance))
        tokens, again = self._met(row, *(each[source] for each in at.tokens))
        if self.track.hold:
            held = again & self._is_held(*tokens)
            tokens[0], again = np.where(held, table.placed[tokens[0]], tokens[0]), again & ~held
        seat, pile = at.seat[source], self.piles.rest[at.pile[source], table.roll[row]]
        in_order = list(map(np.where, [again] * self.players, tokens, [*tokens[1:], tokens[0]]))
        target = self.code(_Positions((seat + ~again) % self.players, again, pile, in_order))
        target = np.where(
            table.square[tokens[0]] == self.track.squares, seat - self.players, target
        )
        return source, target, chance * len(table.share.values) + table.share.codes[row]

    def _is_held(self, mover: Indices, *others: Indices) -> Mask:
        square, held = self.tokens.square, self.tokens.on_hold[mover]
        for other in others:
            held &= square[other] != square[mover]
        return held

    def _met(self, row: Indices, mover: Indices, *others: Indices) -> tuple[list[Indices], Mask]:
        """Apply the rule `occupied` to some moves. Return the tokens, and if the turn goes on."""
        table, rule = self.tokens, self.track.occupied
        target, again = table.target[row], table.again[row]
        if rule == "share":
            return [target, *others], again
        lands, square = table.moves[row] & ~table.on_hold[target], table.square[target]
        met = [lands & (table.square[other] == square) for other in others]
        if rule == "block":
            blocked = np.logical_or.reduce(met)
            target = np.where(blocked, table.stay[row], target)
            return [target, *others], np.where(blocked, table.stay_again[row], again)
        sent_to = table.placed[mover] if rule == "swap" else table.number(self.track.start)
        return [target, *map(np.where, met, [sent_to] * len(met), others)], again


class _Positions(NamedTuple):
    """Joint states. `tokens` begins with the mover's, and goes on in the order of play."""

    seat: Indices
    within_turn: Mask
    pile: Indices
    tokens: list[Indices]


class _Tokens:
    """Every state of one token, numbered, with a row for each way that its move can go.

    Token t has the rows of group 2t if it rolls, and the one row of group 2t + 1 if it waits.

    | array | for each | holds |
    |---|---|---|
    | `square`, `missing`, `on_hold` | token | its square; whether it must wait, or may have to |
    | `placed` | token | the token that is put on its square, and so has no counts |
    | `roll`, `share` | row | the roll's number, or −1 to wait; its probability given the roll |
    | `moves`, `target`, `again` | row | whether it moves, where to, and whether the turn goes on |
    | `stay`, `stay_again` | row | the last two, if the move is blocked |
    """

    def __init__(self, track: Track, starts: Sequence[Start]) -> None:
        # Whether a square holds a token depends on the others, so that is left to the joint chain.
        self._moves = moves_of(replace(track, hold=(), replacement=True))
        if not is_distribution(dice := self._moves.dice):
            raise ExactboardError(
                "race: Players who interact can't choose their dice. "
                "Give them one kind, or set occupied = 'share' and hold = []."
            )
        self.rolls = {roll: x for roll, x in chances_of(dice).items() if x}
        self.numbers: dict[TrackState, int] = {}
        self._states: list[TrackState] = []
        for state in track.start, *(state for start in starts for state in start):
            self.number(state)
        rows, counts, placed = [], list[int](), []
        for state in self._states:
            own = [] if state.missing or state.square == track.squares else self._rolled(state)
            waited = self.number(TrackState(state.square, 0, max(state.missing - 1, 0)))
            rows += [*own, (-1, ONE, False, waited, False, waited, False)]
            counts += len(own), 1
            placed.append(self.number(state.square))
            _require_small(len(starts), len(self._states), len(rows))
        roll, share, *columns = zip(*rows, strict=True)
        self.starts, self.placed = offsets(np.array(counts)), np.array(placed)
        self.roll, self.share = np.array(roll), Categorical.of(share)
        self.moves, self.target, self.again, self.stay, self.stay_again = map(np.array, columns)
        self.square = np.array([state.square for state in self._states])
        self.missing = np.array([state.missing > 0 for state in self._states])
        self.on_hold = np.isin(self.square, track.hold)
        self._end_endless_turns()

    def __len__(self) -> int:
        return len(self._states)

    def number(self, state: Any) -> int:
        token = TrackState(state) if isinstance(state, int) else state
        if token not in self.numbers:
            self.numbers[token] = len(self._states)
            self._states.append(token)
        return self.numbers[token]

    def _rolled(self, state: TrackState) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = []
        for index, roll in enumerate(self.rolls):
            stay = self._outcome(self._moves.unmoved(state.square, state.again, roll))
            if (result := self._moves.moved(state.square, state.again, roll)) is None:
                rows.append((index, ONE, False, *stay, *stay))
                continue
            shares = chances_of(result).items() if is_distribution(result) else [(result, ONE)]
            ends = sum_by_key((self._outcome(each), share) for each, share in shares)
            rows += [(index, share, True, *end, *stay) for end, share in ends.items()]
        return rows

    def _outcome(self, result: Hashable) -> tuple[int, bool]:
        move = result if isinstance(result, Move) else Move(result)
        return self.number(move.state), move.again

    def _end_endless_turns(self) -> None:
        """Count each roll as a turn once a turn can't end, as is done for one player."""
        token, waits = np.divmod(owners(self.starts), 2)
        rolled = waits == 0
        ending = distinct(token[rolled & ~self.again])
        backward = Digraph.from_edges(len(self), self.target[rolled], token[rolled])
        can_end = backward.reachable_from(ending)[token]
        self.again &= can_end
        self.stay_again &= can_end


class _Piles(NamedTuple):
    """The piles of a shared deck, or the one pile that dice are.

    Both arrays are indexed by pile and roll, and their last column is for waiting. `chance` has
    indices into `chances`, where 0 stands for a card that isn't left.
    """

    chance: Indices
    chances: Sequence[Scalar]
    rest: Indices

    @staticmethod
    def of(track: Track, rolls: Mapping[Hashable, Scalar], players: int) -> _Piles:
        chances = Categories[Scalar]()
        chances.code(ZERO)
        if track.replacement:
            codes = np.array([[*map(chances.code, rolls.values()), chances.code(ONE)]])
            return _Piles(codes, chances.values, np.zeros_like(codes))
        full = Deck(track.dice).counts
        shape = [full[card] + 1 for card in rolls]
        if math.prod(shape) > in_force().states:
            raise _too_many(players)
        # A pile's number has the count of each card that is drawn as its digits.
        pile = np.arange(math.prod(shape) - 1)[:, None]
        strides = np.array([math.prod(shape[:place]) for place in range(len(shape))])
        left = np.array(shape) - 1 - pile // strides % shape
        size, base = left.sum(axis=1, keepdims=True), len(track.dice) + 1
        fractions, codes = np.unique(np.hstack([left, size]) * base + size, return_inverse=True)
        known = np.array([chances.code(ONE * (x // base) / (x % base)) for x in fractions.tolist()])
        rest = np.hstack([(pile + strides) % len(pile), pile])
        return _Piles(known[codes].reshape(rest.shape), chances.values, rest)


def _require_small(players: int, states: int, moves: int) -> None:
    if states > in_force().states:
        raise _too_many(players)
    if moves > allowance("moves"):
        cause = f"The joint chain of {players} players who interact has too many moves"
        raise past_allowance("moves", cause)


def _too_many(players: int) -> LimitError:
    cause = f"The joint chain of {players} players who interact has too many states"
    return in_force().refusal("states", cause)
