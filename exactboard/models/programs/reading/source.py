"""The syntax tree of a user's function, from the text that Python compiled it from."""

from __future__ import annotations
import __future__

import ast
import copy
import dis
import linecache
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType

from exactboard.models.programs.reading.trees import statements
from exactboard.models.programs.running.signals import Place

# These differ with how much of a file is compiled at once, as it is in a notebook.
_IGNORED = {"PUSH_NULL", "EXTENDED_ARG", "NOP"}


@dataclass(eq=False)
class Definition:
    """A function of the user's with its tree, which is the program's own to rewrite.

    `owner` is the class whose body it stands in. It `escapes` if a table or the like holds it, so
    that calls of it can't all be found by name.
    """

    function: FunctionType
    node: ast.FunctionDef
    owner: str | None
    escapes: bool = False


def text_of(function: FunctionType) -> str:
    """Return the text of a function's file or notebook cell, or nothing if Python kept none."""
    file = function.__code__.co_filename
    linecache.checkcache(file)
    return "".join(linecache.getlines(file, function.__globals__))


def definition_of(
    function: FunctionType, made: FunctionType, texts: Mapping[str, str]
) -> Definition | None:
    """Return the definition of a function, for the copy that was `made` of it, if it has source."""
    code = function.__code__
    future = code.co_flags & __future__.annotations.compiler_flag
    parsed = _parsed(texts.get(code.co_filename) or text_of(function), future)
    if parsed is None:
        return None
    tree, compiled = parsed
    found = [each for each in _definitions(tree, None) if _defines(each[0], code)]
    node, owner = min(found, key=lambda x: len(ast.dump(x[0])), default=(None, None))
    # pytest rewrites the code of assertions.
    has_assert = node is not None and any(isinstance(x, ast.Assert) for x in ast.walk(node))
    alike = (x for x in codes_in(compiled) if x.co_firstlineno == code.co_firstlineno)
    if node is None or not (has_assert or _instructions(code) in map(_instructions, alike)):
        raise Place(code.co_filename, code.co_firstlineno).refusal(
            f"The source of {code.co_name} has changed since it was loaded. Load it again."
        )
    node = copy.deepcopy(node)
    if isinstance(node, ast.Lambda):
        (whole,) = statements("def f(): return BODY", node, BODY=node.body)
        assert isinstance(whole, ast.FunctionDef)
        whole.args, node = node.args, whole
    return Definition(made, node, owner)


@lru_cache(maxsize=16)
def _parsed(text: str, future: int) -> tuple[ast.Module, CodeType] | None:
    try:
        tree, flags = ast.parse(text), future | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        return (tree, compile(tree, "", "exec", flags, True)) if tree.body else None
    except SyntaxError:
        return None


def _definitions(
    node: ast.AST, owner: str | None
) -> Iterator[tuple[ast.FunctionDef | ast.Lambda, str | None]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.Lambda):
            yield child, owner
        yield from _definitions(child, child.name if isinstance(child, ast.ClassDef) else owner)


def _defines(node: ast.FunctionDef | ast.Lambda, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
        return (node.name, first) == (code.co_name, code.co_firstlineno)
    if ("<lambda>", node.lineno) != (code.co_name, code.co_firstlineno):
        return False
    # Several may share a line, so all the code must lie within this one's columns.
    start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
    spans = (((a, c), (b, d)) for a, b, c, d in code.co_positions() if d)
    return all(start <= first and last <= end for first, last in spans)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """Yield some code, and that of all the functions within it."""
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from codes_in(each)


def _instructions(code: CodeType) -> list[tuple[str, object]]:
    """Return what some code does, without its jumps' offsets."""
    return [
        (x.opname.replace("LOAD_METHOD", "LOAD_ATTR"), x.argval if _says_what(x) else None)
        for each in codes_in(code)
        for x in dis.get_instructions(each)
        if x.opname not in _IGNORED
    ]


def _says_what(instruction: dis.Instruction) -> bool:
    return instruction.opcode not in dis.hasjrel and not isinstance(instruction.argval, CodeType)


def cells_of(function: object) -> dict[str, str]:
    """Return the sources that no file holds, of a function and of the others in its module."""
    members = [function, *getattr(function, "__globals__", {}).values()]
    members += [x for each in members if isinstance(each, type) for x in vars(each).values()]
    functions = {x.__code__.co_filename: x for x in members if isinstance(x, FunctionType)}
    texts = {file: text_of(x) for file, x in functions.items() if not Path(file).is_file()}
    return {file: text for file, text in texts.items() if text}
