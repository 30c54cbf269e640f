"""Matrices as Python holds them: lists, dicts, and sympy's, numpy's, pandas' and networkx's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.mdp import MDP, entries_of_array, read_mdp
from exactboard.formats.tables.block import Found
from exactboard.formats.tables.cells import is_entry, is_word
from exactboard.formats.tables.delimited import read_delimited
from exactboard.formats.tables.grid import Sheet, filled, listed_transitions, transposed, with_names
from exactboard.formats.tables.headings import PLAIN_ENDS, words_in
from exactboard.formats.tables.interpret import interpret
from exactboard.formats.tables.rules import TableRules
from exactboard.formats.transitions import Transitions

_WEIGHTS = ("probability", "weight", "p", "prob", "rate")


def read_object(value: Any, rules: TableRules) -> Found:
    """Return a Python object as a chain, a decision process, or the rules of a track."""
    if isinstance(value, Sheet):
        return interpret(value, rules)
    if isinstance(value, MDP):
        return read_mdp(value)
    if hasattr(value, "is_directed"):
        return _from_graph(value)
    if isinstance(value, Mapping):
        return _from_mapping(value, rules)
    numeric = getattr(getattr(value, "dtype", None), "kind", "O") in "iuf"
    if (
        numeric
        and len(value.shape) == 2
        and value.shape[0] == value.shape[1] > 0
        and not rules.is_said
    ):
        chain = Transitions.of(tuple(range(value.shape[0])), entries_of_array(value))
        return replace(chain, named=False, directed=False, is_typed=True)
    # A frame's levels are banners or the ends of edges, unless its tuples are the states.
    levels = [axis.nlevels for axis in value.axes] if hasattr(value, "itertuples") else [1]
    if max(levels) > 1 and set(value.index).isdisjoint(value.columns):
        return interpret(read_delimited(value.to_csv()), rules)
    rows = _cells(value)
    # Tuples are records, and a square of lists is a matrix.
    is_square = {*map(len, rows)} == {len(rows)} and all(map(is_entry, filled(rows[0])))
    has_records = isinstance(value, list) and any(isinstance(row, tuple) for row in value)
    is_array = is_square and not has_records and not all(map(is_word, rows[-1][:2]))
    return interpret(Sheet(rows, "array" if is_array else "code"), rules)


def is_list_by_columns(table: Mapping[Any, Any]) -> bool:
    """Say whether a mapping has a list's columns under their headings, as pandas writes them."""
    lines = list(table.values())
    if not all(isinstance(line, list | Mapping) and len(line) == len(lines[0]) for line in lines):
        return False
    has_states = any(isinstance(line, Mapping) and table.keys() & line.keys() for line in lines)
    return not has_states and bool(words_in(*list(table)[:40]) & (PLAIN_ENDS | {"next"}))


def _from_mapping(table: Mapping[Any, Any], rules: TableRules) -> Found:
    """Read a dict of dicts, gymnasium's table, a dict by (from, to), or a split frame."""
    if is_list_by_columns(table):
        lines = [list(x.values()) if isinstance(x, Mapping) else x for x in table.values()]
        return interpret(Sheet([list(table), *transposed(lines)], "code"), rules)
    if all(isinstance(row, Mapping) for row in table.values()):
        edges = [(source, *pair) for source, row in table.items() for pair in row.items()]
        if any(isinstance(cell, list | tuple | Mapping) for _, _, cell in edges):
            return read_mdp(MDP(table))
        # The outer keys are from, but pandas writes the columns there, so the sums may say so.
        return replace(listed_transitions(edges, table), rules={"orientation": None})
    if "data" in table:
        index = table.get("index", range(len(table["data"])))
        return interpret(Sheet(with_names(table["data"], index, table["columns"]), "code"), rules)
    if odd := [key for key in table if len(key) != 2]:
        raise ExactboardError(f"The key {quoted(odd[0])} is no pair. Key each entry by (from, to).")
    rows = [["from", "to", "probability"], *([*key, cell] for key, cell in table.items())]
    return interpret(Sheet(rows, "code"), rules)


def _cells(value: Any) -> list[list[Any]]:
    # A pandas frame is known by its shape, so that pandas needn't be installed.
    if hasattr(value, "columns") and hasattr(value, "itertuples"):
        rows = value.astype(object).where(value.notna(), None).itertuples(name=None)
        return [[None, *value.columns], *map(list, rows)]
    if hasattr(value, "toarray"):
        value = value.toarray()
    if getattr(value, "ndim", None) == 2:
        # Numpy's own scalars print a float32 as its shortest decimal; Python's floats wouldn't.
        value = [list(row) for row in value.__array__()]
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        raise ExactboardError(
            f"{quoted(value)} is no model. Give a catalogue name, a file, a Game, a Track, "
            "a Loop or a matrix."
        )
    if value and all(isinstance(row, Mapping) for row in value):
        headings = list(dict.fromkeys(key for row in value for key in row))
        return [headings, *([row.get(key) for key in headings] for row in value)]
    if any(map(_is_nested, value[:1])):
        raise ExactboardError(
            "These arrays have three dimensions, as a model with actions does. Give them as "
            "MDP(P, R), with P[action][from][to]."
        )
    for row in value:
        if not isinstance(row, list | tuple) and getattr(row, "ndim", None) != 1:
            raise ExactboardError(f"{quoted(row)} is no row. Give a list of rows, each a list.")
    return list(map(list, value))


def _is_nested(row: Any) -> bool:
    """Say whether a row is itself a matrix. A tuple in it may be a state."""
    is_list = isinstance(row, list | tuple) and any(isinstance(cell, list) for cell in row)
    return is_list or getattr(row, "ndim", 0) > 1


def _from_graph(graph: Any) -> Transitions:
    if not graph:
        raise ExactboardError("The graph is empty. Give it an edge.")
    edges, keys = [], set()
    for source, target, data in graph.edges(data=True):
        key = next((key for key in _WEIGHTS if key in data), None)
        if key is None:
            raise ExactboardError(
                f"The edge from {quoted(source)} to {quoted(target)} has no chance. "
                "Give it the attribute 'probability', 'weight' or 'rate'."
            )
        edges.append((source, target, data[key]))
        keys.add(key)
    rules = {"time": "continuous"} if keys == {"rate"} else {}
    return replace(listed_transitions(edges, sources=graph), rules=rules)
