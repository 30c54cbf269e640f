"""A model as it was read, before it is checked, so that its rules can still be changed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from exactboard.errors import ExactboardError, located
from exactboard.exact.numbers.scalars import symbols_in
from exactboard.expressions.reading import require_symbols, symbol_values
from exactboard.formats.matrix import MATRIX_RULES, matrix_model
from exactboard.games.compiled import CompiledModel
from exactboard.games.loop.loop import Loop
from exactboard.games.loop.model import LoopModel
from exactboard.games.model import Model
from exactboard.games.rules.board_model import BoardModel
from exactboard.games.rules.fields import plain, require_known, several, words
from exactboard.games.rules.overrides import overridden
from exactboard.games.rules.ruleset import rule_names
from exactboard.games.track.jumps import JUMP_RULES
from exactboard.games.track.model import TrackModel
from exactboard.games.track.track import Track
from exactboard.limits import in_force

Rules = Mapping[str, Any]


@dataclass(frozen=True)
class ModelSpec:
    """A model's rules, with the name of its family in `kind`.

    `body` is the `Game` or the matrix, if there is one. `place` names the source in messages,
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
        """Return the spec with other rules laid over its own."""
        changes = {key: x for key, x in changes.items() if key != "kind" or x != self.kind}
        self.require_rules(changes)
        return replace(self, rules=_FAMILIES[self.kind].overridden(self.rules, changes))

    def require_rules(self, keys: Iterable[str]) -> None:
        """Refuse a key, dotted or not, that is no rule of this family."""
        names = [str(key).partition(".")[0] for key in keys]
        require_known(names, [*_FAMILIES[self.kind].rule_names, "goal"], f"A {self.kind}")

    def effective_rules(self) -> dict[str, Any]:
        """Return the rules in force: for a board, checked and with their defaults."""
        return _FAMILIES[self.kind].effective_rules(self)

    def compiled(self) -> CompiledModel:
        """Check the model, and return what makes its chains."""
        family = _FAMILIES[self.kind]
        with located(self.place) if self.place else nullcontext():
            model = family.model(self)
            if self.rules.get("goal") is not None:
                model = replace(model, goal=several(self.rules["goal"]))
            compiled = CompiledModel(model)
            _ = compiled.usual_start
            family.check(compiled)
            return compiled


class _Family(NamedTuple):
    """What a spec needs to know about a family. Once it is made, the model knows the rest.

    `overridden` lays changes over rules, and `check` refuses what only a compiled model shows.
    """

    rule_names: Sequence[str]
    model: Callable[[ModelSpec], Model]
    overridden: Callable[[Rules, Rules], Rules] = overridden
    effective_rules: Callable[[ModelSpec], dict[str, Any]] = lambda spec: dict(spec.rules)
    check: Callable[[CompiledModel], None] = lambda _: None


def _board_family(
    rule_set: type[Any],
    model_of: Callable[[Any], BoardModel],
    overridden: Callable[[Rules, Rules], Rules],
) -> _Family:
    """Return a family whose rules are the fields of a class, such as `Track`."""

    def model(spec: ModelSpec) -> BoardModel:
        size = plain(spec.rules.get("squares"))
        if isinstance(size, int) and size > in_force().states:
            raise in_force().refusal("states", "squares: The board is too large")
        return model_of(rule_set(**{key: x for key, x in spec.rules.items() if key != "goal"}))

    return _Family(rule_names(rule_set), model, overridden, lambda x: model(x).effective_rules())


def _game_model(spec: ModelSpec) -> Model:
    rules = spec.rules
    game = replace(spec.body, dice=rules.get("dice", spec.body.dice))
    with located("name"):
        game = replace(game, name=words(rules.get("name", game.name)))
    values = symbol_values(rules.get("values", {}))
    return Model(game=game, start=rules.get("start", game.start), values=values)


def _overridden_track(rules: Rules, changes: Rules) -> Rules:
    # TOML takes a rule that follows a table's heading for one of that table's squares.
    for name in *JUMP_RULES, "miss":
        for key in changes[name] if isinstance(changes.get(name), Mapping) else ():
            if key in _FAMILIES["track"].rule_names:
                raise ExactboardError(
                    f"The rule {key} stands in the table [{name}]. Move it above all headings."
                )
    return TrackModel.overridden(rules, changes)


def _require_used(compiled: CompiledModel) -> None:
    """Refuse a value for a symbol that a game doesn't have."""
    if not (values := compiled.model.values):
        return
    usual = compiled.usual
    # A value of 0 or 1 may cut off the only states in which another symbol stands.
    if not any(value in (0, 1) for name, value in values.items() if name in usual.valued):
        require_symbols(values, dict.fromkeys(usual.valued) | symbols_in(values.values()))


_FAMILIES = {
    "track": _board_family(Track, TrackModel.of, _overridden_track),
    "loop": _board_family(Loop, LoopModel.of, LoopModel.overridden),
    "game": _Family(("start", "dice", "values", "name"), _game_model, check=_require_used),
    "matrix": _Family(MATRIX_RULES, lambda spec: matrix_model(spec.body, spec.rules)),
}
