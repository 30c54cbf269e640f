"""Questions about rolls: the distribution of one, and where a given sequence of them leads."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import cycle
from typing import ClassVar

import sympy

from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.lazy import question
from exactboard.linalg.vectors import sum_by_key
from exactboard.markov.conditioning import HTransform
from exactboard.markov.state_space import Pause
from exactboard.models.chain import Chain
from exactboard.models.dice.distribution import chances_with
from exactboard.models.dice.kinds import face_of, ways_to_roll
from exactboard.models.game_model import dice_rolled
from exactboard.models.names import in_order
from exactboard.numbers.enclosure import answered
from exactboard.numbers.scalars import ONE, ZERO, Scalar, substituted, total
from exactboard.results.display import Record
from exactboard.results.layout import Layout, Totals
from exactboard.results.table import Table, sum_over


def dice_totals(chain: Chain) -> Table:
    """Return the probability of each face or total."""
    if not chain.model.has_dice:
        raise ExactboardError(
            "A matrix has no dice: its chances differ from state to state. "
            "Ask after(1) from one of them."
        )
    states = [chain.states[node] for node in chain.rolling] if chain.model.dice is None else []
    dice, *others = (dice_rolled(chain.compiled, x) for x in states or chain.model.own_roots[:1])
    if any(each is not dice and each != dice for each in others):
        raise ExactboardError("The dice differ from state to state. Ask after(1) from one of them.")
    # A random strategy may not roll at all, and the chances are those of a roll that is made.
    chances = dict(chances_with(dice, chain.model.values))
    if not (made := ONE - chances.pop(Pause.NO_ROLL, 0)):
        raise ExactboardError("Play never rolls the dice. Ask about the dice alone, as in 2d6.")
    totals = sum_by_key((face_of(dice, roll), chance / made) for roll, chance in chances.items())
    faces = in_order(list(totals))
    places = Totals(Layout(faces, noun="total"), {face: [i] for i, face in enumerate(faces)}, {})
    return Table(
        places,
        partial(sum_over, dict(enumerate(totals[face] for face in faces)), digits=chain.digits),
    )


# Given rolls, played once or over and over


def sequence(chain: Chain, rolls: Sequence[object], condition: HTransform | None) -> Played:
    """Play the rolls in order."""
    token = _Token(chain)
    for roll in _as_rolls(rolls):
        token.roll(roll)
    return Played(token, token.probability(condition))


def always(chain: Chain, rolls: Sequence[object], condition: HTransform | None) -> Repeated:
    """Play the pattern until the game finishes or comes round again."""
    if not (pattern := _as_rolls(rolls)):
        raise ExactboardError("always needs a pattern. Give one roll or more.")
    token = _Token(chain)
    seen: dict[tuple[Hashable, int], int] = {}
    for place, roll in cycle(enumerate(pattern)):
        moment = chain.states[token.node], place
        if token.finished or moment in seen:
            break
        seen[moment] = len(seen)
        token.roll(roll)
    if token.finished:
        return Repeated(token, token.probability(condition), period=0)
    period = len(seen) - seen[moment]
    forced = all(chance == 1 for chance in token.probabilities[-period:])
    return Repeated(token, token.probability(condition) if forced else ZERO, period)


def _as_rolls(rolls: Sequence[object]) -> Sequence[object]:
    """Let one list stand for the rolls."""
    return rolls[0] if len(rolls) == 1 and isinstance(rolls[0], list) else rolls


class Played(Record):
    """What came of some rolls. Get one from `Analysis.sequence`.

    >>> from exactboard import Track, analyze
    >>> played = analyze(Track(squares=3, dice="d2")).sequence(1, 2)
    >>> played.path, played.probability, played.finishes, played.turns
    ([0, 1, 3], 1/4, True, 2)
    """

    _shown: ClassVar[tuple[str, ...]] = ("finishes", "turns", "probability", "path")

    def __init__(self, token: _Token, probability: Scalar) -> None:
        super().__init__()
        self._path, self._sources, self._chance = token.path, token.sources, probability
        self._digits = token.chain.digits
        self._turns, self._finishes = sympy.Integer(token.steps), token.finished

    @property
    @question
    def path(self) -> list[Hashable]:
        """The start, then the square where each roll ends."""
        return list(self._path)

    @property
    @question
    def probability(self) -> sympy.Expr:
        """The chance that play begins with these rolls."""
        return answered(self._chance, self._digits)

    @property
    @question
    def finishes(self) -> bool:
        """Whether they finish the game."""
        return self._finishes

    @property
    @question
    def turns(self) -> sympy.Expr:
        """The steps that they take, counting missed turns and one that is only begun."""
        return self._turns


class Repeated(Played):
    """What came of a pattern of rolls, repeated until play finished or came round again.

    >>> from exactboard import Track, analyze
    >>> twos = analyze(Track(squares=5, dice="d2", snakes={4: 0})).always(2)
    >>> twos.finishes, twos.turns, sorted(twos.cycle)
    (False, oo, [0, 2])
    """

    _shown = ("finishes", "turns", "probability", "path", "cycle")

    def __init__(self, token: _Token, probability: Scalar, period: int) -> None:
        super().__init__(token, probability)
        self._period = period
        if period:
            self._turns = sympy.oo

    @property
    @question
    def cycle(self) -> list[Hashable]:
        """The squares that play goes round for ever; empty if it finishes."""
        return self._path[-self._period - 1 : -1]


def sources_of(played: Played) -> list[int]:
    """Return the node that each roll was made from."""
    return played._sources  # noqa: SLF001


class _Token:
    """A token that is moved by hand, along the edges of a chain."""

    def __init__(self, chain: Chain) -> None:
        if len(chain.start) > 1:
            raise ExactboardError("Chance decides where play starts. Choose with starting_at.")
        self.chain = chain
        (self.node,) = self.nodes = list(chain.start)
        self.probabilities: list[Scalar] = []
        self.sources: list[int] = []
        self.steps = 0
        self._finish_unrolled()

    @property
    def finished(self) -> bool:
        return self.node in self.chain.finished

    @property
    def path(self) -> list[Hashable]:
        return [self.chain.squares[node] for node in self.nodes]

    def probability(self, condition: HTransform | None) -> Scalar:
        """Return the probability of the rolls so far, given the condition if there is one."""
        product = math.prod(self.probabilities, start=ONE)
        return product * condition.ratio(self.nodes[0], self.node) if condition else product

    def roll(self, roll: object) -> None:
        self.probabilities.append(
            self._throw(roll) if self.chain.model.has_dice else self._step(roll)
        )
        self.nodes.append(self.node)
        self._finish_unrolled()

    def _pauses(self) -> list[int]:
        """Return the nodes that moves with no roll are sure to lead through from here."""
        node, passed = self.node, {self.node: None}
        while node not in self.chain.rolling:
            targets = {edge.target for edge in self.chain.space.transitions(node)}
            if len(targets) != 1 or (node := targets.pop()) in passed:
                break
            passed[node] = None
        return list(passed)[1:]

    def _finish_unrolled(self) -> None:
        """Go on to the end, if that takes no further roll."""
        if (ahead := self._pauses()) and ahead[-1] in self.chain.finished:
            steps = self.steps
            for node in ahead:
                self._advance(node)
            if self.chain.by_roll:
                self.steps = steps  # A move with no roll is no step.

    def _step(self, state: object) -> Scalar:
        """Move in a matrix, where a roll is the next state, and return that move's probability."""
        row, square = self.chain.matrix[self.node], self.chain.layout.square_of(state)
        # Under a horizon a state has a node for each time, and none if it is out of reach.
        nodes = self.chain.places.nodes.get(square) or [self.node]
        target = next((node for node in nodes if node in row), min(nodes))
        chance = row.get(target, ZERO) if self.chain.squares[target] == square else ZERO
        self.sources.append(self.node)
        self._advance(target)
        return chance

    def _throw(self, roll: object) -> Scalar:
        """Move by a roll of the dice, and return its probability."""
        if self.finished:
            raise ExactboardError(
                f"The game is over after {len(self.probabilities)} rolls. Leave out the rest."
            )
        for node in self._pauses():
            self._advance(node)
        self.sources.append(self.node)
        place = self.chain.layout.label(self.chain.squares[self.node])
        with located(f"Roll {len(self.nodes)} ({quoted(roll)}, from {place})"):
            if self.node not in self.chain.rolling:
                raise ExactboardError("It may never be made. Stop before it, or ask after(n).")
            ways = self._ways(tuple(roll) if isinstance(roll, list) else roll)
            self._advance(self._result(ways))
        return total(ways.values())

    def _advance(self, target: int) -> None:
        self.steps += self.node in self.chain.step_boundaries
        self.node = target

    def _ways(self, roll: object) -> dict[Hashable, Scalar]:
        """Return the outcomes of the dice that count as this roll, with their probabilities."""
        model = self.chain.model
        dice = dice_rolled(self.chain.compiled, self.chain.states[self.node])
        ways = {way: substituted(x, model.values) for way, x in ways_to_roll(dice, roll).items()}
        if not any(ways.values()):
            faces = dict.fromkeys(
                face_of(dice, edge.roll) for edge in self.chain.space.transitions(self.node)
            )
            raise ExactboardError(f"That can't be rolled. Choose from {listed(faces)}.")
        return ways

    def _result(self, ways: dict[Hashable, Scalar]) -> int:
        """Return the node that these outcomes lead to, which must be the same for all."""
        found = {
            (x.roll, x.target) for x in self.chain.space.transitions(self.node) if x.roll in ways
        }
        targets = {target for _, target in found}
        if len(targets) == 1:
            return targets.pop()
        if len(found) > len({roll for roll, _ in found}):
            board = self.chain.model.board
            cause = "a card" if board and board.is_ring else "chance"
            raise ExactboardError(
                f"It is {cause} that decides where this leads. Stop before it, or ask after(n)."
            )
        throw = next(way for way in ways if isinstance(way, tuple))
        kind = "doubles" if len(set(throw)) == 1 else "an opening throw"
        raise ExactboardError(f"That total may be {kind} or not. Give the dice, as in {throw}.")
