"""A model as it was read, before it is checked, so that its rules can still be changed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from exactboard.boards.board_model import BoardModel
from exactboard.boards.loops.loop import Loop, LoopModel
from exactboard.boards.rules import (
    nested,
    overridden,
    plain,
    require_known,
    rule_names,
    several,
    words,
)
from exactboard.boards.tracks.checks import JUMP_RULES
from exactboard.boards.tracks.track import Track
from exactboard.boards.tracks.track_model import TrackModel
from exactboard.errors import ExactboardError, located
from exactboard.formats.matrix.to_model import MATRIX_RULES, matrix_model
from exactboard.formats.overlays import stored_rules, with_overlays
from exactboard.formats.parameters import called, may_be_program, parameters_of
from exactboard.limits import in_force
from exactboard.models.compiled import CompiledModel
from exactboard.models.game_model import DiceModel, GameModel
from exactboard.models.model import Model
from exactboard.models.policy import POLICY_RULES, Policy, overridden_policy
from exactboard.models.programs.program import Program
from exactboard.models.replay import as_played
from exactboard.numbers.reading import require_symbols, symbol_values
from exactboard.numbers.scalars import symbols_in

Rules = Mapping[str, Any]
# Every family has these.
_SHARED_RULES = ("goal", "horizon", "emits", *POLICY_RULES)


@dataclass(frozen=True)
class ModelSpec:
    """A model's rules, with the name of its family in `kind`.

    `body` is the `Game`, the matrix, the formula's text or the function that makes a model, if
    there is one. `place` names the source in messages,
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
        if not changes:
            return self
        changes = {key: x for key, x in changes.items() if key != "kind" or x != self.kind}
        if replace(self, rules=changes).starts_in_equilibrium:
            # Even a family with no rule `start` takes this one.
            spec = self.changed(_without(["start"], changes))
            return replace(spec, rules={**spec.rules, "start": "stationary"})
        self.require_rules(changes)
        names = _FAMILIES[self.kind].parameters(self.body)
        own, changes = {k: x for k, x in changes.items() if k in names}, _without(names, changes)
        changes = stored_rules(changes)
        policy = overridden_policy(self.rules, nested(changes))
        old, new = (_without(POLICY_RULES, each) for each in (self.rules, changes))
        return replace(self, rules={**_FAMILIES[self.kind].overridden(old, new), **policy, **own})

    def require_rules(self, keys: Iterable[str]) -> None:
        """Refuse a key, dotted or not, that is no rule of this family."""
        family = _FAMILIES[self.kind]
        if family.rule_names is not None:
            own = family.parameters(self.body)
            known = [*self.parameters, *own, *family.rule_names, *_SHARED_RULES]
            names = [str(key).partition(".")[0] for key in keys]
            variables = getattr(getattr(self.body, "function", None), "__globals__", ())
            if name := next((x for x in names if x not in known and x in variables), None):
                raise ExactboardError(
                    f"{name} is a variable of the module, and only parameters can be set. Make it "
                    f"one, as in def play({name}={name})."
                )
            require_known(names, known, f"A {family.noun or self.kind}")

    def effective_rules(self) -> dict[str, Any]:
        """Return the rules in force: for a board, checked and with their defaults."""
        if self.starts_in_equilibrium:
            return self.without_start().effective_rules() | {"start": "stationary"}
        return _FAMILIES[self.kind].effective_rules(self)

    @property
    def starts_in_equilibrium(self) -> bool:
        """Whether the rule `start` is "stationary", which only the chain can work out."""
        start = self.rules.get("start")
        return isinstance(start, str) and start == "stationary"

    def without_start(self) -> ModelSpec:
        """Return the spec that starts where its family does by default."""
        return replace(self, rules=_without(["start"], self.rules))

    def compiled(self) -> CompiledModel:
        """Check the model, and return what makes its chains."""
        with located(self.place) if self.place else nullcontext():
            return _FAMILIES[self.kind].compiled(self)


class _Family(NamedTuple):
    """What a spec needs to know about a family. Once it is made, the model knows the rest.

    `rule_names` is None if only making the model shows them, and `parameters` gives those that a
    body adds. `overridden` lays changes over rules. `noun` stands for the kind in messages.
    """

    rule_names: Sequence[str] | None
    compiled: Callable[[ModelSpec], CompiledModel]
    effective_rules: Callable[[ModelSpec], dict[str, Any]] = lambda spec: dict(spec.rules)
    parameters: Callable[[Any], Collection[str]] = lambda _: ()
    overridden: Callable[[Rules, Rules], Rules] = overridden
    noun: str = ""


def _compiled(model_of: Callable[[ModelSpec], Model], spec: ModelSpec) -> CompiledModel:
    """Make a family's model, under the rules that every family has."""
    model = model_of(spec)
    policy = Policy.of(overridden_policy(model.objective, spec.rules), model.strategies)
    goal = model.goal if spec.rules.get("goal") is None else several(spec.rules["goal"])
    compiled = with_overlays(replace(model, policy=policy, goal=goal), spec.rules)
    _ = compiled.usual_start
    return compiled


def _made(spec: ModelSpec) -> ModelSpec:
    """Return the model that a function makes of its parameters, under the other rules."""
    from exactboard.formats.load import read, with_rules

    if may_be_program(spec.body):
        from exactboard.formats.programs import is_program

        if is_program(spec.body, spec.rules):
            return replace(
                spec, kind="program", body=Program(spec.body), rules={}, place=""
            ).changed(spec.rules)
    names = tuple(parameters_of(spec.body))
    rules = _without(names, spec.rules)
    return with_rules(replace(read(called(spec.body, spec.rules), rules), parameters=names), rules)


def _function_rules(spec: ModelSpec) -> dict[str, Any]:
    given = {name: spec.rules.get(name, x) for name, x in parameters_of(spec.body).items()}
    return _made(spec).effective_rules() | given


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

    def in_effect(spec: ModelSpec) -> dict[str, Any]:
        policy = {name: spec.rules[name] for name in _SHARED_RULES[1:] if name in spec.rules}
        return model(spec).effective_rules() | policy

    return _Family(
        rule_names(rule_set), partial(_compiled, model), in_effect, overridden=overridden
    )


def _without(names: Collection[str], rules: Rules) -> dict[str, Any]:
    return {key: x for key, x in rules.items() if str(key).partition(".")[0] not in names}


def _game_model(spec: ModelSpec) -> Model:
    rules = spec.rules
    game = replace(spec.body, dice=rules.get("dice", spec.body.dice))
    with located("name"):
        game = replace(game, name=words(rules.get("name", game.name)))
    values = symbol_values(rules.get("values", {}))
    return GameModel(game=game, name=game.name, start=rules.get("start", game.start), values=values)


def _matrix_model(spec: ModelSpec) -> Model:
    return as_played(matrix_model(spec.body, spec.rules))


def _formula_names(text: str) -> Collection[str]:
    from exactboard.models.formulas.notation import read_notation

    return read_notation(text).parameters


def _compiled_formula(spec: ModelSpec) -> CompiledModel:
    """Compile a chain by formula, whose own names win over those of rules."""
    from exactboard.formats.formula import formula_model

    model = formula_model(spec.body, spec.rules)
    others = replace(spec, rules=_without(_formula_names(spec.body), spec.rules))
    return _compiled(lambda _: model, others)


def _program_names(program: Program) -> Collection[str]:
    return parameters_of(program.function)


def _compiled_program(spec: ModelSpec) -> CompiledModel:
    """Compile a program, whose parameters win over other rules of their names."""
    from exactboard.formats.programs import program_model

    model = program_model(spec.body, spec.rules)
    others = replace(spec, rules=_without(_program_names(spec.body), spec.rules))
    return _compiled_game(lambda _: model, others)


def _graph_model(spec: ModelSpec) -> Model:
    from exactboard.formats.graph import graph_model

    return graph_model(spec.body, spec.rules)


def _fitted_model(spec: ModelSpec) -> Model:
    from exactboard.formats.observed.fitted import fitted_model

    return fitted_model(spec.body, spec.rules)


def _branching_model(spec: ModelSpec) -> Model:
    from exactboard.formats.formula import branching_model

    return branching_model(spec.rules)


def _dice_model(spec: ModelSpec) -> Model:
    with located("name"):
        name = words(spec.rules.get("name", ""))
    return DiceModel.of(spec.rules["dice"], name, symbol_values(spec.rules.get("values", {})))


def _overridden_track(rules: Rules, changes: Rules) -> Rules:
    # TOML takes a rule that follows a table's heading for one of that table's squares.
    for name in *JUMP_RULES, "miss", "leave_with", "opening":
        for key in changes[name] if isinstance(changes.get(name), Mapping) else ():
            if key in rule_names(Track):
                raise ExactboardError(
                    f"The rule {key} stands in the table [{name}]. Move it above all headings."
                )
    return TrackModel.overridden(rules, changes)


def _compiled_game(model_of: Callable[[ModelSpec], Model], spec: ModelSpec) -> CompiledModel:
    """Compile a game, and refuse a value for a symbol that it doesn't have."""
    compiled = _compiled(model_of, spec)
    values = compiled.model.values
    if values and not compiled.glance(compiled.model.own_roots).valued.issuperset(values):
        valued = compiled.usual.valued
        # A value of 0 or 1 may cut off the only states in which another symbol stands.
        if not any(value in (0, 1) for name, value in values.items() if name in valued):
            require_symbols(values, dict.fromkeys(valued) | symbols_in(values.values()))
    return compiled


_FAMILIES: dict[str, _Family] = {
    "track": _board_family(Track, TrackModel.of, _overridden_track),
    "loop": _board_family(Loop, LoopModel.of, LoopModel.overridden),
    "game": _Family(("start", "dice", "values", "name"), partial(_compiled_game, _game_model)),
    "dice": _Family(
        ("dice", "values", "name"), partial(_compiled_game, _dice_model), noun="roll of dice"
    ),
    "function": _Family(None, lambda x: _made(x).compiled(), _function_rules, parameters_of),
    "matrix": _Family(MATRIX_RULES, partial(_compiled, _matrix_model)),
    "fit": _Family(
        ("prior", "start", "finished", "states", "normalize", "values", "name", "earn_on"),
        partial(_compiled, _fitted_model),
        noun="chain that is fitted to observed sequences",
    ),
    "program": _Family(
        ("values", "name"),
        _compiled_program,
        lambda spec: parameters_of(spec.body.function) | dict(spec.rules),
        _program_names,
    ),
    "graph": _Family(
        ("start", "finished", "time", "values", "name"),
        partial(_compiled, _graph_model),
        noun="walk on a graph",
    ),
    "branching": _Family(
        ("offspring", "start", "assume", "values", "name"),
        partial(_compiled, _branching_model),
        noun="branching process",
    ),
    "formula": _Family(
        ("start", "finished", "time", "assume", "values", "name"),
        _compiled_formula,
        parameters=_formula_names,
        noun="chain by formula",
    ),
}
