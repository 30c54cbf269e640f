"""An expression such as `X % 2` in a question, which groups states and is no question itself."""

import re

_CALL = re.compile(r"\b(?:lumped|is_lumpable)\s*\(\s*+(?:by\s*=\s*+)?+(?![\[{'\")])")
_MARKS = re.compile(r"""'[^']*'|"[^"]*"|[()]""")


def with_groupings_quoted(question: str) -> str:
    """Put each such expression in quotes, to be read by the wider grammar of formulas.

    >>> with_groupings_quoted("lumped(min(X, 6 - X)).matrix")
    'lumped("min(X, 6 - X)").matrix'
    """
    for call in reversed(list(_CALL.finditer(question))):
        before = question[: call.start()]
        if before.count("'") % 2 or before.count('"') % 2:
            continue  # It is inside a question that is itself in quotes.
        depth = 1
        for mark in _MARKS.finditer(question, call.end()):
            depth += (mark[0] == "(") - (mark[0] == ")")
            if not depth:
                inside = question[call.end() : mark.start()].replace('"', "'")
                question = f'{question[: call.end()]}"{inside}"{question[mark.start() :]}'
                break
    return question
