"""How far a simulation of a question may stray: its exact variance for one trial."""

import operator
import re
from dataclasses import dataclass
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import sympy

from exactboard.analysis.analysis import Analysis, interpreter_of, view_of
from exactboard.analysis.queries.interpreter import Interpreter, Parts, parsed
from exactboard.analysis.rewards import Rewards
from exactboard.analysis.variances import variance_of_total, variance_per_step
from exactboard.exact.linear.arrays import Categorical
from exactboard.exact.numbers.scalars import ONE, ZERO, Scalar, expression
from exactboard.expressions.answers import root
from exactboard.expressions.reading import scalar
from exactboard.expressions.syntax import Node

_CHANCE = re.compile(
    r".*\.(exactly\(\)|at_most\(\)|at_least\(\)|probability|wins\[\])"
    r"|ends|outcomes\[\]|reaches\(\)|after\(\)\[\]|dice\[\]"
)
_PER_STEP = ("long_run[]", "stationary[]", "rate()", "rolls_per_turn")
_HOLDS = {"exactly()": operator.eq, "at_most()": operator.le, "at_least()": operator.ge}
_OF_LENGTH = tuple(_HOLDS)
_PER_GAME = ("visits[]", "total()")

# A question as a sum of multiples of plain questions, with a constant left aside.
Terms = list[tuple[sympy.Rational, Node]]


@dataclass(frozen=True)
class Spread:
    """What is known of a question's sampling error.

    `variance` is for one trial: a game, or a step of the long run. If the question is a constant
    plus `scale` times a chance, `chance` is that. If it is a quantile, it is `level` of `length`.
    """

    variance: Any = None
    chance: Any = None
    scale: Any = 1
    length: Any = None
    level: Any = None

    def standard_error(self, trials: int) -> Any:
        """Return the standard error of a mean over so many trials, or None if none is known."""
        if self.variance is None or self.variance is sympy.oo:
            return None
        return root(self.variance / trials)

    def gap(self, difference: Any, trials: int) -> Any:
        """Return a difference in standard errors, or None if there is none to measure by."""
        if self.standard_error(trials) in (None, 0):
            return None
        return root(difference**2 * trials / self.variance) * (-1 if difference < 0 else 1)


def spread_of(analysis: Analysis, question: str) -> Spread:
    """Return the spread of a question's simulations.

    >>> from exactboard import analyze
    >>> spread_of(analyze([["5/6", "1/6"], [0, 1]]), "length.mean").standard_error(120)
    1/2
    """
    interpreter = interpreter_of(analysis)
    with view_of(analysis).limits, parsed(question) as tree:
        terms = [term for term in _linear(tree, interpreter) or () if term[0]]
        if not terms:
            return Spread()
        (scale, node), *others = terms
        parts = [(weight, interpreter.parts(each)) for weight, each in terms]
        shape = parts[0][1].shape
        if not others and _CHANCE.fullmatch(shape):
            chance = interpreter.value(node)
            return Spread(scale**2 * chance * (1 - chance), chance, scale)
        owners = {each.parts[0].parts[:1] for _, each in terms if each.kind == "call"}
        if len(owners) == 1 and all(each.shape.endswith(_OF_LENGTH) for _, each in parts):
            return _of_one_length(interpreter.value(node.parts[0].parts[0]), parts)
        if not others and shape.endswith(".moment()"):
            length, order = interpreter.value(node.parts[0].parts[0]), parts[0][1].arguments[-1]
            variance = length.moment(2 * order) - length.moment(order) ** 2
            return Spread(scale**2 * variance if length.mean.is_finite else None)
        if not others and shape.endswith(".mean"):
            return Spread(scale**2 * interpreter.value(node.parts[0]).variance)
        if tree == node and shape.endswith(".median"):
            return Spread(length=interpreter.value(node.parts[0]), level=sympy.S.Half)
        if tree == node and shape.endswith(".quantile()"):
            length = interpreter.value(node.parts[0].parts[0])
            return Spread(length=length, level=sympy.S(parts[0][1].arguments[-1]))
        return _along_play(parts)


def _of_one_length(length: Any, parts: list[tuple[sympy.Rational, Parts]]) -> Spread:
    """Return the spread of a sum of one length's chances, which is a step function of it."""
    terms = [(x, _HOLDS[each.shape.rpartition(".")[2]], each.arguments[-1]) for x, each in parts]
    if not all(type(n) is int for _, _, n in terms):
        return Spread()
    cuts = sorted({n + side for _, _, n in terms for side in (-1, 0)})
    within = [0, *map(length.at_most, cuts), 1]
    chances: dict[Any, Any] = {}
    for steps, (before, after) in zip([*cuts, cuts[-1] + 1], pairwise(within), strict=True):
        value = sum(weight for weight, holds, n in terms if holds(steps, n))
        chances[value] = chances.get(value, 0) + after - before
    variance = (
        sum(x * x * p for x, p in chances.items()) - sum(x * p for x, p in chances.items()) ** 2
    )
    if len(chances) != 2:
        return Spread(sympy.S(variance))
    return Spread(variance, chances[max(chances)], max(chances) - min(chances))


def _along_play(parts: list[tuple[sympy.Rational, Parts]]) -> Spread:
    view = parts[0][1].view
    if any(not view_of(each.view).has_same_chain(view_of(view)) for _, each in parts):
        return Spread()
    shapes = {each.shape for _, each in parts}
    per_step = (
        shapes <= {*_PER_STEP} and not view_of(view).chain.finished & view_of(view).chain.reachable
    )
    if not (per_step or shapes <= {*_PER_GAME}) or (
        view_of(view).by_roll and "rolls_per_turn" in shapes
    ):
        return Spread()
    amounts = (_amounts(each).map(partial(operator.mul, scalar(weight))) for weight, each in parts)
    rewards = Rewards(view_of(view).chain, reduce(lambda a, b: a.combine(b, operator.add), amounts))
    if per_step:
        variance = variance_per_step(rewards)
    else:
        variance = None if rewards.recurring.any() else variance_of_total(rewards)
    return Spread(None if variance is None else expression(variance))


def _amounts(parts: Parts) -> Categorical[Scalar]:
    """Return what each transition adds to a question's sum."""
    chain = view_of(parts.view).chain
    if parts.shape == "rolls_per_turn":
        counts = chain.space.has_roll
    elif parts.shape.endswith("()"):
        return Rewards.of(chain, parts.arguments[0]).amounts
    else:
        ends = chain.space.sources if parts.shape == "visits[]" else chain.space.targets
        counts = (chain.step_boundaries & chain.places.select(parts.key)).holds(ends)
    return Categorical(counts.astype(np.int32), [ZERO, ONE])


def _linear(node: Node, interpreter: Interpreter) -> Terms | None:
    """Return a question's terms, none for a constant, or None if it isn't linear in them."""
    if node.kind == "number":
        return []
    if node.kind not in ("operations", "negative", "percent"):
        return [(sympy.S.One, node)]
    operands = [_linear(part, interpreter) for part in node.parts]
    known = [each for each in operands if each is not None]
    if len(known) < len(operands):
        return None
    if node.kind != "operations":
        factor = -1 if node.kind == "negative" else sympy.Rational(1, 100)
        return [(factor * weight, each) for weight, each in known[0]]
    if node.text[0] in "+-":
        signs = [-1 if mark == "-" else 1 for mark in f"+{node.text}"]
        return [(s * x, each) for s, terms in zip(signs, known, strict=True) for x, each in terms]
    marked = list(zip(f"*{node.text}", node.parts, known, strict=True))
    varying = [(mark, terms) for mark, _, terms in marked if terms]
    if not varying:
        return []
    if len(varying) > 1 or varying[0][0] != "*" or node.text == "^":
        return None
    constants = (
        interpreter.value(x) ** (-1 if mark == "/" else 1) for mark, x, t in marked if not t
    )
    factor = sympy.Mul(*constants)
    return (
        [(factor * weight, each) for weight, each in varying[0][1]] if factor.is_Rational else None
    )
