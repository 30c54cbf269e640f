"""The rules `emits` and `horizon`, which may be laid over a model of any family."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from exactboard.boards.rules import is_none
from exactboard.errors import located
from exactboard.models.compiled import CompiledModel
from exactboard.models.horizon import CompiledHorizon, HorizonModel, whole_steps
from exactboard.models.model import Model
from exactboard.numbers.scalars import Scalar


def with_overlays(model: Model, rules: Mapping[str, Any]) -> CompiledModel:
    """Return a model, hidden and with a clock if its rules say so."""
    if _is_set(rules.get("emits")):
        from exactboard.formats.emissions import with_emissions

        with located("emits"):
            model = with_emissions(model, rules["emits"])
    if not _is_set(rules.get("horizon")):
        return CompiledModel(model)
    with located("horizon"):
        return CompiledHorizon(HorizonModel.of(model, whole_steps(rules["horizon"])))


def stored_rules(rules: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """Return rules in which `emits` is plain data, so that they need no file and no library."""
    if not _is_set(rules.get("emits")):
        return dict(rules)
    from exactboard.formats.emissions import written_table

    with located("emits"):
        return {**rules, "emits": written_table(rules["emits"], folder)}


def emitted_values(rules: Mapping[str, Any]) -> list[Scalar]:
    """Return the entries of `emits`, whose symbols may be given values too."""
    if not _is_set(rules.get("emits")):
        return []
    from exactboard.formats.emissions import written_entries

    with located("emits"):
        return [x.value for row in written_entries(rules["emits"]).values() for _, x in row]


def _is_set(value: object) -> bool:
    return not (value is None or (isinstance(value, str) and (is_none(value) or value == "oo")))
