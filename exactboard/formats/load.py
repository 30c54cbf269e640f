"""Any model that a user gives, sent to the reader that knows it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from exactboard.errors import ExactboardError, located, quoted, suggestion
from exactboard.formats.checkers import read_checker_file, read_checker_text
from exactboard.formats.disk import decoded, read_bytes, tidied
from exactboard.formats.matrix import MatrixBody
from exactboard.formats.pasted.latex import is_latex, read_latex
from exactboard.formats.pasted.r import CALL, is_printed_by_r, read_printed_by_r
from exactboard.formats.pasted.source_code import is_code, read_code
from exactboard.formats.spec import ModelSpec
from exactboard.formats.structured import read_json, read_toml
from exactboard.formats.tables.delimited import read_delimited
from exactboard.formats.tables.objects import read_object
from exactboard.formats.tables.workbook import read_workbook
from exactboard.games.catalogue import game_names, rules_text
from exactboard.games.game import Game
from exactboard.games.loop.loop import Loop
from exactboard.games.rules.fields import HEADINGS, choice, words
from exactboard.games.track.track import Track

_RULE_TABLES = {"jumps", "ladders", "snakes", "chutes", "miss", "dice", "values", "variants"}
_MOST_EXTENDS = 20


@dataclass(frozen=True)
class Piped:
    """The bytes of a model that came on standard input."""

    data: bytes


def load(model: Any, rules: Mapping[str, Any], folder: Path = Path()) -> ModelSpec:
    """Return a model with rules laid over its own. A file's name counts from `folder`."""
    reader = _Reader(folder, board="squares" in rules, sheet=rules.get("sheet"))
    source = reader.under(rules).read(model)
    source = replace(source, own=source.rules)
    from_workbook = any(path.suffix.lower() in (".xlsx", ".xlsm") for path in source.files)
    return source.changed({k: x for k, x in rules.items() if k != "sheet" or not from_workbook})


@dataclass(frozen=True)
class _Reader:
    folder: Path
    board: bool = False
    sheet: object = None
    normalize: bool = False
    extending: tuple[Path, ...] = ()

    def under(self, rules: Mapping[str, Any]) -> "_Reader":
        """Return the reader of a model that these rules will be laid over."""
        return replace(self, normalize=self.normalize or bool(rules.get("normalize")))

    def read(self, model: Any) -> ModelSpec:
        if isinstance(model, Piped):
            with located("standard input"):
                return replace(self.text(decoded(model.data)), place="standard input")
        if not isinstance(model, str | os.PathLike):
            return self.value(model)
        if model in game_names():
            return replace(self.value(read_toml(rules_text(str(model)))), place=str(model))
        path = self.folder / model
        if os.path.exists(path) or not isinstance(model, str):  # noqa: PTH110 (it never raises)
            with located(str(model)):
                return self.file(path, str(model))
        if re.search(rf"[\n\[{{;&]|^\(\(|{CALL}", model):
            return self.text(tidied(model))
        advice = suggestion(
            model, game_names(), "Check the path; `exactboard games` lists the games."
        )
        raise ExactboardError(f"There is no file or catalogue game {quoted(model)}. {advice}")

    def file(self, path: Path, place: str) -> ModelSpec:
        real = path.resolve()
        if real in self.extending or len(self.extending) > _MOST_EXTENDS:
            raise ExactboardError("These files extend each other. Take one 'extends' out.")
        reader = replace(self, folder=path.parent, extending=(*self.extending, real))
        source = reader.value(self.contents(path))
        rules = {"name": path.stem, **source.rules}
        return replace(source, rules=rules, place=place, files=(*source.files, real))

    def contents(self, path: Path) -> Any:
        if chain := read_checker_file(path, normalize=self.normalize):
            return chain
        data, suffix = read_bytes(path), path.suffix.lower()
        if suffix in (".xlsx", ".xlsm"):
            return read_workbook(data, self.sheet)
        if suffix == ".py":
            raise ExactboardError(
                "A Python file is run only as FILE.py:NAME on the command line. Name its model."
            )
        text = decoded(data)
        return {".toml": read_toml, ".json": read_json}.get(suffix, self.typed)(text)

    def text(self, text: str) -> ModelSpec:
        return self.value(self.typed(text))

    def typed(self, text: str) -> Any:
        """Return what is in text whose format has no name."""
        if chain := read_checker_text(text):
            return chain
        if re.search(r"^(kind|extends) *= *[\"']|^\[(jumps|ladders|snakes|chutes)\]", text, re.M):
            return read_toml(text)
        if is_printed_by_r(text):
            return read_printed_by_r(text)
        if is_latex(text):
            return read_latex(text)
        return read_code(text) if is_code(text) else read_delimited(text)

    def value(self, value: Any) -> ModelSpec:
        if isinstance(value, Game):
            return ModelSpec("game", value)
        if isinstance(value, Track | Loop):
            rules = {each.name: getattr(value, each.name) for each in fields(value)}
            return ModelSpec("track" if isinstance(value, Track) else "loop").changed(rules)
        if isinstance(value, Mapping) and _are_rules(value):
            return self.rules(dict(value))
        found = value if isinstance(value, MatrixBody) else read_object(value, board=self.board)
        return ModelSpec("matrix", found) if isinstance(found, MatrixBody) else self.rules(found)

    def rules(self, rules: dict[str, Any]) -> ModelSpec:
        if "extends" in rules:
            with located("extends"):
                base = self.under(rules).read(words(rules.pop("extends")))
        elif "matrix" in rules:
            base = self.under(rules).read(rules.pop("matrix"))
        else:
            with located("kind"):
                base = ModelSpec(choice(rules.get("kind", "track"), ("track", "loop")))
        return base.changed(rules)


def _are_rules(table: Mapping[Any, Any]) -> bool:
    """Tell a table of rules from a dict of dicts of probabilities."""
    if not all(isinstance(each, Mapping) for each in table.values()):
        return True
    return table.keys() <= _RULE_TABLES or any("squares" in table.get(x, ()) for x in HEADINGS)
