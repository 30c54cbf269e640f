"""Any model that a user gives, sent to the reader that knows it.

The readers of tables and of pasted text are imported on demand, to keep start-up short.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactboard.boards.catalogue import function_of, game_names, rules_text
from exactboard.boards.loops.loop import Loop
from exactboard.boards.rules import HEADINGS, choice, merged, nested, plain, words
from exactboard.boards.tracks.checks import JUMP_RULES
from exactboard.boards.tracks.track import Track
from exactboard.errors import ExactboardError, located, quoted, suggestion
from exactboard.formats.checkers.files import read_checker_file, read_checker_text
from exactboard.formats.disk import decoded, read_bytes, tidied
from exactboard.formats.overlays import stored_rules
from exactboard.formats.spec import ModelSpec
from exactboard.formats.structured import read_json, read_toml
from exactboard.formats.tables.grid import Sheet
from exactboard.formats.transitions import Transitions
from exactboard.models.dice.distribution import Distribution, icepool_dice
from exactboard.models.dice.notation import looks_like_dice
from exactboard.models.game import Game
from exactboard.models.programs.program import Program

if TYPE_CHECKING:
    from exactboard.formats.pasted.paste import Paste
    from exactboard.formats.tables.rules import TableRules

_RULE_TABLES = {"jumps", "ladders", "snakes", "chutes", "miss", "dice", "values", "variants"}
_MATRIX_KEYS = re.compile(r"P|T|Q|(?i:transitions?|transition_?(?:matrix|prob\w*)|edges)")
# A line that declares a variable, which makes text a chain by formula.
_VARIABLE = re.compile(
    r"(?:^|;)[ \t]*[^\W\d]\w*(?:, *\w+){0,20}(?:[ \t]+in\b|[ \t]*∈)[ \t]*"
    r"(?:\{|[^\n;,:>]{1,80}?(?:\.\.|…)\.?[ \t]*[-\w∞(])",
    re.M,
)
# A rule such as `i -> i + 1`, which is meant as a formula even if nothing declares its variable.
_RULE = re.compile(
    r"(?:^|[;,])[ \t]*\(?([^\W\d]\w{0,30})(?:,[\w, ]{1,60}\))? *(?:->|→) *(?:\w*\()?\1 *[-+*] *\w",
    re.M,
)
_HORIZON = re.compile(r"(?:^|;)[ \t]*horizon *= *([^;\n]+)", re.M)
_RULES_FILE = re.compile(
    r"^(kind|extends|matrix) *= *[\"']|^\[(jumps|ladders|snakes|chutes)\]", re.M
)
# A formula shows itself within so many characters, so large tables are spared the search.
_SEARCHED = 100_000
_MOST_EXTENDS = 20
_PIPED = "standard input"
_WORKBOOKS = (".xlsx", ".xlsm")
_NO_FILE = "Check the path; `exactboard games` lists the games."
_NOT_RUN = "A Python file is run only as FILE.py:NAME on the command line. Name its model."


@dataclass(frozen=True)
class Piped:
    """The bytes of a model that came on standard input."""

    data: bytes


def load(model: Any, rules: Mapping[str, Any], folder: Path = Path()) -> ModelSpec:
    """Return a model with rules laid over its own. A file's name counts from `folder`."""
    return with_rules(read(model, rules, folder), rules)


def read(model: Any, rules: Mapping[str, Any], folder: Path = Path()) -> ModelSpec:
    """Return a model with its own rules. Those that are to be laid over it help to read it."""
    source = _Loader(folder).under(rules).read(model)
    return replace(source, own=source.rules)


def with_rules(spec: ModelSpec, rules: Mapping[str, Any]) -> ModelSpec:
    """Return a model with rules laid over its own, less those that only said how to read it."""
    used = {"table"} if spec.kind in ("matrix", "track", "fit") else set()
    if spec.files or spec.place == _PIPED:
        used.add("encoding")
    if any(path.suffix.lower() in _WORKBOOKS for path in spec.files):
        used.add("sheet")
    return spec.changed({k: x for k, x in rules.items() if str(k).partition(".")[0] not in used})


@dataclass(frozen=True)
class _Loader:
    """A reader of models. `laid` has the rules that will be laid over them."""

    folder: Path
    laid: Mapping[str, Any] = field(default_factory=dict)
    extending: tuple[Path, ...] = ()

    def under(self, rules: Mapping[str, Any]) -> "_Loader":
        """Return the reader of a model that these rules will be laid over, before its own."""
        return replace(self, laid=merged(nested(rules), self.laid))

    @property
    def table_rules(self) -> "TableRules":
        from exactboard.formats.tables.rules import TableRules

        return TableRules.of(self.laid)

    def decoded(self, data: bytes) -> str:
        return decoded(data, self.laid.get("encoding"))

    def read(self, model: Any) -> ModelSpec:
        if isinstance(model, Piped):
            with located(_PIPED):
                return replace(self.text(self.decoded(model.data)), place=_PIPED)
        spec = getattr(getattr(model, "_view", None), "spec", None)
        if isinstance(spec, ModelSpec) and spec.kind == "fit":
            return spec  # What `fit` returns may stand wherever a model does.
        if not isinstance(model, str | os.PathLike):
            return self.value(model)
        if model in game_names():
            game = function_of(str(model)) or read_toml(rules_text(str(model)))
            return replace(self.value(game), place=str(model))
        path = self.folder / model
        if os.path.exists(path) or not isinstance(model, str):  # noqa: PTH110 (it never raises)
            with located(str(model)):
                return self.file(path, str(model))
        if _is_formula(model) or _is_graph(model):
            return self.text(tidied(model))
        if looks_like_dice(model):
            return ModelSpec("dice", rules={"dice": model})
        if re.search(r"[\n\[{;&→]|[-=]>|^\(\(|(matrix|bind)\s*\(.*c\s*\(", model):
            return self.text(tidied(model))
        raise _no_such_model(model)

    def file(self, path: Path, place: str) -> ModelSpec:
        real = path.resolve()
        if real in self.extending or len(self.extending) > _MOST_EXTENDS:
            raise ExactboardError("These files extend each other. Take one 'extends' out.")
        reader = replace(self, folder=path.parent, extending=(*self.extending, real))
        source = reader.contents(path)
        rules = {"name": path.stem, **source.rules}
        return replace(source, rules=rules, place=place, files=(*source.files, real))

    def contents(self, path: Path) -> ModelSpec:
        if chain := read_checker_file(path, self.decoded, normalize=self.table_rules.has_any_sums):
            return self.value(chain)
        data, suffix = read_bytes(path), path.suffix.lower()
        if suffix in _WORKBOOKS:
            from exactboard.formats.tables.workbook import read_workbook

            return self.value(read_workbook(data, self.laid.get("sheet"), self.table_rules.range))
        if suffix == ".py":
            raise ExactboardError(_NOT_RUN)
        if suffix == ".chain":
            text = self.decoded(data)
            return self.text(text) if _is_graph(text) else _formula(text)
        if suffix == ".toml":
            return self.value(read_toml(self.decoded(data)))
        if suffix != ".json":
            return self.text(self.decoded(data))
        return self.value(_as_sheet(read_json(self.decoded(data))))

    def text(self, text: str) -> ModelSpec:
        if _is_formula(text) and not _RULES_FILE.search(text):
            return _formula(text)
        if _is_graph(text):
            from exactboard.formats.graph import read_graph_text

            return ModelSpec("graph", read_graph_text(text))
        from exactboard.formats.observed.bulk import read_long_log
        from exactboard.formats.pasted import paste, printed, source_code
        from exactboard.formats.tables.delimited import read_delimited

        if chain := read_checker_text(text) or read_long_log(text, self.table_rules):
            return self.value(chain)
        if _RULES_FILE.search(text):
            return self.value(read_toml(text))
        if text.startswith("state,roll,player,chosen,best\n"):
            raise ExactboardError("It is a strategy, and no model. Export the chain instead.")
        if re.match(r"\s*<[?!\w][^<>]*>\s*<", text):
            raise ExactboardError(
                "It is XML or HTML, which isn't read. Save its transitions as CSV, under the "
                "headings from, to and probability."
            )
        text, cells = printed.plain_table(text), self.table_rules.range
        values, table = source_code.split_off_values(text)
        found = printed.read_latex(table)
        if not found and source_code.is_code(text):
            return self.pasted(paste.read_code(text))
        return self.pasted(paste.Paste(found or read_delimited(table, cells), values))

    def pasted(self, paste: "Paste") -> ModelSpec:
        """Return the model of a table, with what the statements beside it say."""
        spec = self.value(paste.table)
        if not spec.body:  # A value may be a board's size.
            return spec.changed(paste.board_rules)
        own = {**spec.body.rules, "values": paste.values} if paste.values else spec.body.rules
        notes, hints = spec.body.notes + paste.notes, {**paste.hints, **spec.body.hints}
        body = replace(spec.body, rules=own, notes=notes, hints=hints)
        return replace(spec, body=body).changed(paste.rules)

    def value(self, value: Any) -> ModelSpec:
        if isinstance(value := icepool_dice(value), Distribution):
            return ModelSpec("dice", rules={"dice": value})
        if isinstance(value, Game):
            return ModelSpec("game", value)
        if isinstance(value, Program):
            return ModelSpec("program", value)
        if callable(value) and not hasattr(value, "__len__"):
            return ModelSpec("function", value)
        if hasattr(value, "is_directed") and not value.is_directed():
            from exactboard.formats.graph import read_undirected

            return ModelSpec("graph", read_undirected(value))
        if isinstance(value, Track | Loop):
            rules = {each.name: getattr(value, each.name) for each in fields(value)}
            return ModelSpec("track" if isinstance(value, Track) else "loop").changed(rules)
        if isinstance(value, Mapping):
            value = _with_matrix_named(value)
        if isinstance(value, Mapping) and _are_rules(value):
            pairs = value and all(type(plain(x)) is int for pair in value.items() for x in pair)
            return self.rules({"jumps": value} if pairs else dict(value))
        if not isinstance(value, Transitions):
            from exactboard.formats.exported_csv import read_exported_table
            from exactboard.formats.tables.objects import read_object

            value = read_exported_table(value) or read_object(value, self.table_rules)
        kind = "fit" if getattr(value, "is_observed", False) else "matrix"
        return ModelSpec(kind, value) if isinstance(value, Transitions) else self.rules(value)

    def rules(self, rules: dict[str, Any]) -> ModelSpec:
        for name in rules.keys() & set(JUMP_RULES):
            if isinstance(rules[name], list) and any(isinstance(x, Mapping) for x in rules[name]):
                with located(name):  # Records, such as {from = 3, to = 11}.
                    board = _Loader(self.folder, {"table": {"layout": "jumps"}}).value(rules[name])
                    rules[name] = board.rules.get("jumps")
        if "extends" in rules:
            with located("extends"):
                base = self.under(rules).read(words(rules.pop("extends")))
        elif "matrix" in rules:
            base = self.under(rules).read(rules.pop("matrix"))
        else:
            with located("kind"):
                base = ModelSpec(choice(rules.pop("kind", "track"), ("track", "loop", "branching")))
        return with_rules(base, stored_rules(rules, self.folder))


def _no_such_model(model: str) -> ExactboardError:
    if re.fullmatch(r".+\.py:\w+", model):
        return ExactboardError(
            f"{quoted(model)} is run only on the command line. In Python, import the function "
            "and pass it."
        )
    advice = suggestion(model, game_names(), _NO_FILE)
    if re.fullmatch(r"(?:\w+ ?[-–—] ?\w+, ?)+\w+ ?[-–—] ?\w+", model):
        advice = "For a walk on a graph, write its edges as a -- b, b -- c."
    return ExactboardError(f"There is no file or catalogue game {quoted(model)}. {advice}")


def _is_formula(text: str) -> bool:
    beginning = re.sub("#.*", "", text[:_SEARCHED])
    return bool(_VARIABLE.search(beginning) or _RULE.search(beginning))


def _is_graph(text: str) -> bool:
    if "--" not in text:
        return False
    from exactboard.formats.graph import is_graph_text

    return is_graph_text(text)


def _formula(text: str) -> ModelSpec:
    from exactboard.models.formulas.notation import read_notation

    # The formula itself knows neither of these rules.
    words = {name: x.value.text for name, x in read_notation(text).settings.items()}
    rules = {k: x for k, x in words.items() if k == "name" or (k, x) == ("start", "stationary")}
    # A line `horizon = 5` is the rule, unless another line uses the name.
    code = re.sub("#.*", "", text)
    if (line := _HORIZON.search(code)) and len(re.findall(r"\bhorizon\b", code)) == 1:
        text, rules = _HORIZON.sub("", code), {**rules, "horizon": line[1].strip()}
    return ModelSpec("formula", text, rules)


def _as_sheet(found: object) -> object:
    """Return JSON's rows of cells as a sheet. With no tuples, they may be a matrix or edges."""
    if not isinstance(found, list) or not all(isinstance(row, list) for row in found):
        return found
    is_flat = not any(isinstance(cell, list | dict) for row in found for cell in row)
    return Sheet(found, "code") if is_flat else found


def _with_matrix_named(table: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Return a record that holds a chain under another key as rules, with that key `matrix`."""
    if table.get("directed") is True:  # networkx's node-link form.
        return {"matrix": table.get("links", table.get("edges"))}
    if table.keys() == {"schema", "data"}:  # pandas' table form.
        return {"matrix": table["data"]}
    if len(table) > 20:
        return table
    keys = [key for key in table if _MATRIX_KEYS.fullmatch(str(key))]
    # P may as well be a state whose actions are in a dict, beside other states.
    is_record = not all(isinstance(value, Mapping) for value in table.values()) or len(table) == 1
    if len(keys) == 1 and is_record and _holds_rows(table[keys[0]]):
        return {"matrix" if key in keys else key: value for key, value in table.items()}
    return table


def _holds_rows(value: object) -> bool:
    """Say whether a value is a list or a dict of rows. A state's own row has numbers."""
    rows = list(value.values()) if isinstance(value, Mapping) else value
    return isinstance(rows, list) and bool(rows) and isinstance(rows[0], list | Mapping)


def _are_rules(table: Mapping[Any, Any]) -> bool:
    """Tell a table of rules from a chain: a dict of dicts, by (from, to), or a split frame."""
    has_pairs = bool(table) and all(isinstance(key, tuple) for key in table)
    if has_pairs or {"columns", "data"} <= table.keys() or {"from", "to"} <= table.keys():
        return False
    if _holds_rows(table.get("matrix")):
        return True
    if not all(isinstance(each, Mapping) for each in table.values()):
        return True
    return table.keys() <= _RULE_TABLES or any("squares" in table.get(x, ()) for x in HEADINGS)
