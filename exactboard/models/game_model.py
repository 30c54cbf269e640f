"""A `Game` as a model, and dice alone as a game of one roll."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from exactboard.errors import ExactboardError, located, quoted
from exactboard.linalg.vectors import sum_by_key
from exactboard.models.compiled import CompiledModel
from exactboard.models.dice.distribution import Distribution, Endless, chances_of, first_with_dice
from exactboard.models.dice.kinds import NamedDice, any_dice, as_dice, dice_in_words
from exactboard.models.explorer import explore
from exactboard.models.game import NO_DICE, Choice, Game, Move, is_users_function, require_state
from exactboard.models.model import Depth, Exploration, Frontier, Model
from exactboard.models.policy import Follow, Function
from exactboard.numbers.scalars import ONE, Scalar

_UNROLLED = "not rolled"


@dataclass(frozen=True, kw_only=True)
class GameModel(Model):
    """A model whose state space is found by calling the functions of a `game`."""

    game: Game

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        return explore(self.game, roots, self.values, follow, depth, resumed)

    @property
    def own_roots(self) -> tuple[Hashable, ...]:
        start = self.game.start
        return tuple(start) if isinstance(start, Distribution) else (start,)

    @property
    def can_end(self) -> bool:
        return self.game.finished is not None

    @property
    def has_squares(self) -> bool:
        return self.game.square is not None

    def square_of(self, state: Hashable) -> Hashable:
        return self.game.square_of(state)

    def squares_of(self, states: Sequence[Hashable]) -> Sequence[Hashable]:
        game = self.game
        if not is_users_function(game.square):
            return list(map(game.square_of, states)) if game.square else states
        from exactboard.models.chance import without_chance

        squares = without_chance(
            lambda checked: list(map(checked("square", game.square_of), states)), [game.square]
        )
        if (square := first_with_dice(squares)) is not None:
            raise ExactboardError(
                f"square gives {quoted(square)}, which is left to chance. Give each state one "
                "label, and let move return the Distribution."
            )
        return squares

    def as_state(self, key: Hashable) -> Hashable:
        require_state(key)
        start = self.game.start
        if type(key) is tuple and len(key) == len(getattr(start, "_fields", ())) > 0:
            key = start._make(key)  # Text can't spell a named tuple.
        return key

    @property
    def objective(self) -> Mapping[str, str | None]:
        return {"maximize": self.game.maximize, "minimize": self.game.minimize}

    @property
    def strategies(self) -> Mapping[str, Function]:
        return self.game.strategies

    def variants(self) -> list[dict[str, object]]:
        return list(map(dict, self.game.variants.values()))

    @property
    def has_dice(self) -> bool:
        return True

    @property
    def dice(self) -> Distribution | None:
        return self.game.dice if isinstance(self.game.dice, Distribution) else None


class DiceModel(GameModel):
    """Dice alone: a game of one roll, which ends on what was rolled."""

    @staticmethod
    def of(dice: object, name: str, values: Mapping[str, Scalar]) -> Model:
        """Return the model of one roll."""
        with located("dice"):
            rolled = any_dice(dice)
        written = dice_in_words(rolled) if isinstance(rolled, NamedDice | Endless) else "Dice"
        title = name or (dice.strip() if isinstance(dice, str) else written)
        if isinstance(rolled, Endless):
            return ExplodingModel(rolled=rolled, name=title, start=_UNROLLED)
        game = Game(_UNROLLED, rolled, _shown, _is_rolled, name=title)
        return DiceModel(game=game, name=title, start=_UNROLLED, values=values)


@dataclass(frozen=True, kw_only=True)
class ExplodingModel(Model):
    """Exploding dice alone. Their totals have no end, so they have no chain."""

    has_matrix = False

    rolled: Endless

    def explore(
        self,
        roots: Sequence[Hashable],
        follow: Follow | None = None,
        depth: Depth | None = None,
        resumed: Frontier | None = None,
    ) -> Exploration:
        raise ExactboardError(
            f"{quoted(self.rolled)} explodes, so it has no finite chain to draw, derive from or "
            "export. Ask for dice.mean, dice.at_least(10) or dice[7], or for a report."
        )


def _shown(_: Hashable, roll: Hashable) -> Hashable:
    return roll


def _is_rolled(state: Hashable) -> bool:
    return state != _UNROLLED


def dice_rolled(compiled: CompiledModel, state: Hashable) -> Distribution:
    """Return the dice that a game rolls in a state, once any choice there is made."""
    assert isinstance(compiled.model, GameModel)
    dice = compiled.model.game.dice_at(state)
    if isinstance(dice, Distribution):
        return dice
    taken = options_taken(compiled, state, None, dice)
    options = [(NO_DICE if isinstance(x, Move) else as_dice(x), share) for x, share in taken]
    if len(options) == 1:
        return options[0][0]
    rolls = ((roll, p * share) for x, share in options for roll, p in chances_of(x).items())
    return Distribution(sum_by_key(rolls))


def options_taken(
    compiled: CompiledModel, state: Hashable, roll: Hashable, result: object
) -> list[tuple[object, Scalar]]:
    """Return the options that play takes of what `dice` or `move` gave, with probabilities."""
    if not isinstance(result, Choice):
        return [(result, ONE)]
    settlement = compiled.settlement((state,))
    assert settlement is not None
    return settlement.taken(settlement.decisions_at(state)[roll], result)
