"""Kolmogorov's forward and backward equations, written out."""

from __future__ import annotations

import re
from collections.abc import Sequence

import sympy

from exactboard.errors import ExactboardError, note
from exactboard.limits import in_force
from exactboard.numbers.scalars import expression
from exactboard.questions.arguments import require_unused
from exactboard.questions.view import ModelView
from exactboard.results.numbers import text

T = sympy.Symbol("t")


def equations(view: ModelView, *, is_forward: bool) -> list[sympy.Eq]:
    """Return the entries of P'(t) = P(t)Q, or of P'(t) = QP(t), row by row."""
    if view.model.time != "continuous":
        raise ExactboardError(
            "Kolmogorov's equations are for continuous time, and this chain takes discrete steps. "
            "Ask for matrix^n; or if the entries are rates, set time=continuous."
        )
    if not view.model.has_matrix:
        raise ExactboardError(
            "There is an equation for each pair of states, and these states can't be listed. Give "
            "the variable a finite range, or the queue a capacity."
        )
    chain = view.replaced(digits=None).chain
    require_unused(T, chain.all_symbols)
    generator, order = view.model.matrix_of(chain), chain.order
    if len(order) * max(len(order), len(generator.entries)) > in_force().terms:
        cause = f"The equations for all pairs of {len(order):,} states have too many terms"
        raise in_force().refusal("terms", cause)
    names = dict(zip(order, _subscripts([text(chain.states[i]) for i in order]), strict=True))
    p = {(i, j): sympy.Function(f"P_{names[i]}_{names[j]}")(T) for i in order for j in order}
    rates = generator.transposed() if is_forward else generator

    def change(i: int, j: int) -> sympy.Expr:
        if is_forward:
            return sympy.Add(*(p[i, k] * expression(x) for k, x in rates[j].items()))
        return sympy.Add(*(expression(x) * p[k, j] for k, x in rates[i].items()))

    return [sympy.Eq(sympy.Derivative(p[pair], T), change(*pair), evaluate=False) for pair in p]


def _subscripts(states: Sequence[str]) -> list[str]:
    """Return the states' names if they can stand in a function's name, and else their places."""
    if all(re.fullmatch(r"[^\W_]+", name) for name in states) and len({*states}) == len(states):
        return list(states)
    note("In P_i_j(t), i and j are places in the list `states`, counted from 0.")
    return [*map(str, range(len(states)))]
