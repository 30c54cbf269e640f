"""A game's exported MDP as a game again, so that its steps are the game's own."""

from collections.abc import Hashable
from dataclasses import dataclass, fields

from exactboard.models.dice.distribution import Distribution
from exactboard.models.game import Choice, Game, Move, amounts_by_name
from exactboard.models.game_model import GameModel
from exactboard.models.matrix import MatrixModel
from exactboard.models.model import Model
from exactboard.models.origin import Origin
from exactboard.numbers.reading import scalar
from exactboard.numbers.scalars import ZERO, Scalar, expression, substituted


@dataclass(frozen=True, kw_only=True)
class ReplayedModel(GameModel):
    """A game that plays the transitions of its `matrix`, of which some end no turn.

    As in any game, its states are those that play reaches.
    """

    matrix: MatrixModel


def as_played(matrix: MatrixModel) -> Model:
    """Return the game that a matrix was exported from, or else the matrix itself."""
    origin = matrix.origin
    if origin is None or not origin.is_game:
        return matrix
    moves = _Moves(matrix, origin)
    game = Game(
        start=min(origin.starts, key=matrix.number, default=matrix.states[0]),
        dice=moves.dice,
        move=moves.move,
        finished=moves.is_finished,
        square=origin.square_of if origin.has_own_squares else None,
        name=matrix.name,
        maximize=origin.objective.get("maximize"),
        minimize=origin.objective.get("minimize"),
    )
    shared = {each.name: getattr(matrix, each.name) for each in fields(Model)}
    shared["lasting_events"] = {}
    return ReplayedModel(**shared, game=game, matrix=matrix)


class _Moves:
    """The game's functions.

    A roll is the number of a transition, or that number's complement if the turn goes on.
    """

    def __init__(self, matrix: MatrixModel, origin: Origin) -> None:
        self.matrix, self.space, self.within = matrix, matrix.space, origin.within
        self.partly = {
            key: substituted(scalar(x), matrix.values) for key, x in origin.partly.items()
        }
        self.targets, self.probabilities = self.space.targets.tolist(), [*self.space.probabilities]
        self.events = list(self.space.events.map(amounts_by_name))

    def dice(self, state: Hashable) -> Distribution | Choice:
        node = self.matrix.number(state)
        choices = range(*self.space.choice_starts[node : node + 2])
        options = [self._rolls(node, position, each) for position, each in enumerate(choices)]
        if len(options) < 2 or self.matrix.decisions is None:
            return options[0] if options else Distribution({0: 1})
        return Choice(dict(zip(self.matrix.decisions.labels.values[node], options, strict=True)))

    def move(self, _: Hashable, roll: int) -> Move:
        transition = max(roll, ~roll)
        return Move(self.space.states[self.targets[transition]], roll < 0, self.events[transition])

    def is_finished(self, state: Hashable) -> bool:
        node, starts = self.matrix.number(state), self.space.choice_starts
        return bool(starts[node] == starts[node + 1])

    def _rolls(self, node: int, position: int, choice: int) -> Distribution:
        rolls: dict[int, Scalar] = {}
        for transition in range(*self.space.transition_starts[choice : choice + 2]):
            target, whole = self.targets[transition], self.probabilities[transition]
            is_within = self.space.states[target] in self.within
            again = whole if is_within else self.partly.get((node, position, target), ZERO)
            rolls |= {transition: whole - again, ~transition: again}
        return Distribution({roll: expression(x) for roll, x in rolls.items() if x})
