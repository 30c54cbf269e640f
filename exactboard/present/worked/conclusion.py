"""The step that states the answer."""

from itertools import islice

import sympy

from exactboard.notation.numbers import decimal, is_whole_decimal, text
from exactboard.notation.table import Table
from exactboard.present.worked.blackboard import MOST_STATES, Blackboard
from exactboard.present.worked.pieces import Equation, Piece, Step, Value, Variable, cut_short

_ASK = "To get it whole, put the same question to exactboard ask, or to Analysis.ask in Python."


def conclusion(board: Blackboard, answer: object) -> list[Step]:
    """Return the step that states a number or a table, or says how to get what can't be shown."""
    if isinstance(answer, Table):
        return [_entries(board, answer)]
    if isinstance(answer, sympy.MatrixBase):
        is_cut = answer.rows and (not board.small or cut_short([Value(x) for x in answer]))
        return (
            [Step(f"The answer is $N$, which is too long for the page. {_ASK}")] if is_cut else []
        )
    if isinstance(answer, sympy.Expr):
        return [_one_value(board, answer)]
    return []


def _one_value(board: Blackboard, answer: sympy.Expr) -> Step:
    line = _stated("answer", answer)
    sentence, names = "So the answer is as follows.", []
    if len(board.asked) > 1:
        sentence, names = "So the answer is the sum for the states {}.", [board.names(board.asked)]
    if cut_short(line):
        sentence += f" It is too long for the page. {_ASK}"
    return Step(sentence, [line], names)


def _entries(board: Blackboard, table: Table) -> Step:
    chain = board.chain
    # A table works out each entry on demand, so stop at one more than can be shown.
    entries = list(islice(((key, x) for key, x in table.items() if x != 0), MOST_STATES + 1))
    if not entries:
        return Step("So every entry is 0.")
    lines = [
        _stated(Variable("answer", chain.layout.label(key)), value)
        for key, value in entries[:MOST_STATES]
    ]
    if len(entries) > MOST_STATES:
        sentence = "So the answer begins as follows."
    elif len(entries) < len(table):
        sentence = "So the answer is as follows; the rest is 0."
    else:
        sentence = "So the answer is as follows."
    if len(chain.squares_of(chain.step_boundaries)) < len(chain.order):
        sentence += " A square's entry is the sum for its states."
    if len(entries) > MOST_STATES or any(map(cut_short, lines)):
        sentence += f" It is too long for the page. {_ASK}"
    return Step(sentence, lines)


def _stated(name: Piece, value: sympy.Expr) -> Equation:
    rounded = decimal(value, 6)
    if rounded is None or rounded == text(value) or Value(value).stand_in:
        return [name, "=", Value(value)]
    return [name, "=", Value(value), "=" if is_whole_decimal(value, 6) else "≈", rounded]
