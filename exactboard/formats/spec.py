"""A model as it was read, before it is checked, so that its rules can still be changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from exactboard.errors import ExactboardError, located
from exactboard.exact.numbers.scalars import symbols_in
from exactboard.expressions.reading import require_symbols, symbol_values
from exactboard.formats.matrix import MATRIX_RULES, MatrixBody, matrix_model
from exactboard.games.compiled import CompiledModel
from exactboard.games.game import Game
from exactboard.games.loop.loop import Loop
from exactboard.games.model import Model
from exactboard.games.rules.fields import plain, require_known, several, words
from exactboard.games.rules.overrides import overridden
from exactboard.games.rules.ruleset import rule_names
from exactboard.games.track.jumps import JUMP_RULES
from exactboard.games.track.track import Track
from exactboard.limits import in_force

_RULES = {
    "track": rule_names(Track),
    "loop": rule_names(Loop),
    "game": ("start", "dice", "values", "name"),
    "matrix": MATRIX_RULES,
}


@dataclass(frozen=True)
class ModelSpec:
    """A kind of model with its rules.

    `body` is the `Game` or the `Grid`, if there is one. `place` names the source in messages,
    `files` are those that it was read from, and `own` has its rules before the user changed any.
    """

    kind: str
    body: Any = None
    rules: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""
    files: tuple[Path, ...] = ()
    own: Mapping[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelSpec, (self.kind, self.body, self.rules, self.place, self.files, self.own)

    def changed(self, changes: Mapping[str, Any]) -> ModelSpec:
        """Return the source with other rules laid over its own."""
        changes = {key: x for key, x in changes.items() if key != "kind" or x != self.kind}
        self.require_rules(changes)
        if self.kind == "track":
            _require_rules_on_top(changes)
        return replace(self, rules=overridden(self.rules, changes, self.kind))

    def require_rules(self, keys: Iterable[str]) -> None:
        """Refuse a key, dotted or not, that is no rule of this kind."""
        names = [str(key).partition(".")[0] for key in keys]
        require_known(names, [*_RULES[self.kind], "goal"], f"A {self.kind}")

    @cached_property
    def board(self) -> Track | Loop:
        """The checked rules of a track or a loop."""
        rules = {key: value for key, value in self.rules.items() if key != "goal"}
        return Track(**rules) if self.kind == "track" else Loop(**rules)

    def compiled(self) -> CompiledModel:
        """Check the model, and return what makes its chains."""
        with self._located():
            model = self._model()
            if self.rules.get("goal") is not None:
                model = replace(model, goal=several(self.rules["goal"]))
            compiled = CompiledModel(model)
            _ = compiled.usual_start
            if self.kind == "game" and model.values:
                _require_used(compiled)
            return compiled

    def _located(self) -> AbstractContextManager[None]:
        return located(self.place) if self.place else nullcontext()

    def _model(self) -> Model:
        if isinstance(self.body, MatrixBody):
            return matrix_model(self.body, self.rules)
        if isinstance(self.body, Game):
            game = replace(self.body, dice=self.rules.get("dice", self.body.dice))
            with located("name"):
                game = replace(game, name=words(self.rules.get("name", game.name)))
            start, values = self.rules.get("start", game.start), self.rules.get("values", {})
            return Model(kind="game", game=game, start=start, values=symbol_values(values))
        size = plain(self.rules.get("squares"))
        if isinstance(size, int) and size > in_force().states:
            raise in_force().refusal("states", "squares: The board is too large")
        return self.board._model()


def _require_rules_on_top(rules: Mapping[str, Any]) -> None:
    """Refuse a rule that follows a table's heading, where TOML takes it for a square."""
    for name in *JUMP_RULES, "miss":
        for key in rules[name] if isinstance(rules.get(name), Mapping) else ():
            if key in _RULES["track"]:
                raise ExactboardError(
                    f"The rule {key} stands in the table [{name}]. Move it above all headings."
                )


def _require_used(compiled: CompiledModel) -> None:
    """Refuse a value for a symbol that a game doesn't have."""
    values, play = compiled.model.values, compiled.usual
    # A value of 0 or 1 may cut off the only states in which another symbol stands.
    if not any(value in (0, 1) for name, value in values.items() if name in play.valued):
        require_symbols(values, dict.fromkeys(play.valued) | symbols_in(values.values()))
