"""Several rule sets for one picture, each with a label."""

from collections.abc import Mapping, Sequence
from typing import Any

from exactboard.analysis.analysis import Analysis, as_analysis, view_of
from exactboard.games.game import Game
from exactboard.games.rules.ruleset import RuleSet
from exactboard.notation.numbers import text

_WHOLE_MODELS = Analysis, RuleSet, Game


def rule_sets(model: Any) -> dict[str, Analysis]:
    """Return the analyses that a model, or a list or a mapping of them, stands for."""
    # A list or a mapping may also be one matrix, but then it holds no whole model.
    if isinstance(model, Mapping) and any(isinstance(x, _WHOLE_MODELS) for x in model.values()):
        return {str(label): as_analysis(each) for label, each in model.items()}
    if isinstance(model, list | tuple) and any(isinstance(x, _WHOLE_MODELS) for x in model):
        analyses = [as_analysis(each) for each in model]
        labels = [_label(each, analyses) for each in analyses]
        if len(set(labels)) < len(labels):
            labels = [f"{number}. {label}" for number, label in enumerate(labels, 1)]
        return dict(zip(labels, analyses, strict=True))
    return {"": as_analysis(model)}


def _label(analysis: Analysis, among: Sequence[Analysis]) -> str:
    """Return the rules that set an analysis apart from its namesakes, or else its name."""
    name = view_of(analysis).model.game.name
    namesakes = [each for each in among if view_of(each).model.game.name == name]
    own = [
        f"{key}={text(value)}"
        for key, value in view_of(analysis).spec.rules.items()
        if any(view_of(each).spec.rules.get(key) != value for each in namesakes)
    ]
    return ", ".join(own if own and len(namesakes) == len(among) else [name, *own])
