"""A model as it was read, before it is checked, so that its rules can still be changed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from exactboard.errors import ExactboardError, located
from exactboard.exact.numbers.scalars import symbols_in
from exactboard.expressions.reading import require_symbols, symbol_values
from exactboard.formats.matrix import MATRIX_RULES, matrix_model
from exactboard.formats.parameters import called, parameters_of
from exactboard.games.choices.policy import OBJECTIVE_RULES, POLICY_RULES, Policy, overridden_policy
from exactboard.games.compiled import CompiledModel, ObjectiveReader
from exactboard.games.dice_model import DiceModel
from exactboard.games.loop.loop import Loop
from exactboard.games.loop.model import LoopModel
from exactboard.games.model import Model
from exactboard.games.rules.board_model import BoardModel
from exactboard.games.rules.fields import plain, require_known, several, words
from exactboard.games.rules.overrides import nested, overridden
from exactboard.games.rules.ruleset import rule_names
from exactboard.games.track.jumps import JUMP_RULES
from exactboard.games.track.model import TrackModel
from exactboard.games.track.track import Track
from exactboard.limits import in_force

Rules = Mapping[str, Any]
# Every family has these.
_SHARED_RULES = ("goal", *POLICY_RULES)


@dataclass(frozen=True)
class ModelSpec:
    """A model's rules, with the name of its family in `kind`.

    `body` is the `Game`, the matrix or the function that makes a model, if there is one.
    `place` names the source in messages,
    `files` are those that it was read from, and `own` has its rules before the user changed any.
    `parameters` names those of the function that made it, which messages offer too.
    """

    kind: str
    body: Any = None
    rules: Mapping[str, Any] = field(default_factory=dict)
    place: str = ""
    files: tuple[Path, ...] = ()
    own: Mapping[str, Any] = field(default_factory=dict)
    parameters: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return ModelSpec, (self.kind, self.body, self.rules, self.place, self.files, self.own)

    def changed(self, changes: Mapping[str, Any]) -> ModelSpec:
        """Return the spec with other rules laid over its own."""
        changes = {key: x for key, x in changes.items() if key != "kind" or x != self.kind}
        if replace(self, rules=changes).starts_in_equilibrium:
            # Even a family with no rule `start` takes this one.
            spec = self.changed(_without(["start"], changes))
            return replace(spec, rules={**spec.rules, "start": "stationary"})
        self.require_rules(changes)
        own, changes = self._parameters_among(changes)
        policy = overridden_policy(self.rules, nested(changes))
        old, new = (_without(POLICY_RULES, each) for each in (self.rules, changes))
        return replace(self, rules={**_FAMILIES[self.kind].overridden(old, new), **policy, **own})

    def require_rules(self, keys: Iterable[str]) -> None:
        """Refuse a key, dotted or not, that is no rule of this family."""
        names = [str(key).partition(".")[0] for key in keys]
        # What a function's model takes is known only once it is made.
        if self.kind != "function":
            known = [*self.parameters, *_FAMILIES[self.kind].rule_names, *_SHARED_RULES]
            require_known(
                names, known, "A roll of dice" if self.kind == "dice" else f"A {self.kind}"
            )

    def effective_rules(self) -> dict[str, Any]:
        """Return the rules in force: for a board, checked and with their defaults."""
        if self.starts_in_equilibrium:
            return self.without_start().effective_rules() | {"start": "stationary"}
        if self.kind == "function":
            made = self.made().effective_rules()
            return made | parameters_of(self.body) | self._parameters_among(self.rules)[0]
        policy = {name: self.rules[name] for name in POLICY_RULES if name in self.rules}
        return _FAMILIES[self.kind].effective_rules(self) | policy

    @property
    def starts_in_equilibrium(self) -> bool:
        """Whether the rule `start` is "stationary", which only the chain can work out."""
        start = self.rules.get("start")
        return isinstance(start, str) and start == "stationary"

    def without_start(self) -> ModelSpec:
        """Return the spec that starts where its family does by default."""
        return replace(self, rules=_without(["start"], self.rules))

    def made(self) -> ModelSpec:
        """Return the model that a function makes of its parameters, under the other rules."""
        from exactboard.formats.load import load

        spec = load(called(self.body, self.rules), {})
        spec = replace(spec, parameters=tuple(parameters_of(self.body)))
        return spec.changed(self._parameters_among(self.rules)[1])

    def _parameters_among(self, rules: Rules) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the rules that are a function's parameters, and the others."""
        names = parameters_of(self.body) if self.kind == "function" else {}
        return {key: x for key, x in rules.items() if key in names}, _without(names, rules)

    def compiled(self, read_objective: ObjectiveReader) -> CompiledModel:
        """Check the model, and return what makes its chains."""
        family = _FAMILIES[self.kind]
        with located(self.place) if self.place else nullcontext():
            if self.kind == "function":
                return self.made().compiled(read_objective)
            model = family.model(self)
            own = {name: getattr(model.game, name) for name in OBJECTIVE_RULES}
            policy = Policy.of(overridden_policy(own, self.rules), model.game.strategies)
            model = replace(model, policy=policy)
            if self.rules.get("goal") is not None:
                model = replace(model, goal=several(self.rules["goal"]))
            compiled = CompiledModel(model, read_objective)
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
        return model_of(rule_set(**_without(_SHARED_RULES, spec.rules)))

    return _Family(rule_names(rule_set), model, overridden, lambda x: model(x).effective_rules())


def _without(names: Collection[str], rules: Rules) -> dict[str, Any]:
    return {key: x for key, x in rules.items() if str(key).partition(".")[0] not in names}


def _game_model(spec: ModelSpec) -> Model:
    rules = spec.rules
    game = replace(spec.body, dice=rules.get("dice", spec.body.dice))
    with located("name"):
        game = replace(game, name=words(rules.get("name", game.name)))
    values = symbol_values(rules.get("values", {}))
    return Model(game=game, start=rules.get("start", game.start), values=values)


def _dice_model(spec: ModelSpec) -> Model:
    with located("name"):
        name = words(spec.rules.get("name", ""))
    return DiceModel.of(spec.rules["dice"], name, symbol_values(spec.rules.get("values", {})))


def _overridden_track(rules: Rules, changes: Rules) -> Rules:
    # TOML takes a rule that follows a table's heading for one of that table's squares.
    for name in *JUMP_RULES, "miss", "leave_with", "opening":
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


_FAMILIES: dict[str, _Family] = {
    "track": _board_family(Track, TrackModel.of, _overridden_track),
    "loop": _board_family(Loop, LoopModel.of, LoopModel.overridden),
    "game": _Family(("start", "dice", "values", "name"), _game_model, check=_require_used),
    "dice": _Family(("dice", "values", "name"), _dice_model, check=_require_used),
    "function": _Family((), lambda spec: _FAMILIES[(made := spec.made()).kind].model(made)),
    "matrix": _Family(MATRIX_RULES, lambda spec: matrix_model(spec.body, spec.rules)),
}
