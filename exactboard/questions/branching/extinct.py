"""A branching process, given that it dies out."""

from dataclasses import replace

import sympy

from exactboard.errors import ExactboardError
from exactboard.markov.branching import Z
from exactboard.numbers.scalars import expression, require_no_symbols
from exactboard.questions.branching.answers import Answers
from exactboard.questions.branching.process import Process
from exactboard.questions.view import ModelView


def given_extinction(view: ModelView) -> ModelView:
    """Return the process with the law G(qz)/q, where q is one line's chance of dying out."""
    one = Answers(view.replaced(digits=None).starting_at(1))
    law, q = one.model.offspring, one.over_start(Process.extinction)
    if q == 1:
        return view
    if q == 0:
        raise ExactboardError("Everyone has a child, so it never dies out. Drop given.")
    require_no_symbols(law.symbols, "The law given extinction")
    if not isinstance(q, sympy.Rational):
        raise ExactboardError(
            "The chance of extinction is irrational, and so is the law given it. Drop given, and "
            "divide by ends, as in length.at_most(3)/ends."
        )
    sizes = view.start or {}
    start: object = next(iter(sizes))
    if len(sizes) > 1:
        require_no_symbols((str(k) for k in sizes if not isinstance(k, int)), "This start")
        weights = {k: expression(chance) * q**k for k, chance in sizes.items()}
        start = {k: x / sum(weights.values()) for k, x in weights.items()}
    name = f"{view.model.name}, given extinction"
    rules = {"offspring": str(sympy.cancel(law.formula(q * Z) / q)), "start": start, "name": name}
    with view.limits:
        return ModelView.of(replace(view.spec, rules=rules, own=rules)).replaced(digits=view.digits)
