"""Ask the package one question, and judge its answer by the plain solver's."""

import warnings
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf

import sympy

import exactboard as eb
from tests.mixed.plain import NoAnswerError

REFUSAL = "a refusal"


@dataclass
class Near:
    value: object
    error: float


@dataclass
class Case:
    model: object
    rules: dict
    question: str
    right: list  # Any of these will do, as strategies may tie.
    at: dict = field(default_factory=dict)  # Values to put into a formula.

    def __str__(self):
        right = ", ".join(str(each)[:70] for each in self.right[:3])
        return f"{self.model!r}, {self.rules}\n  {self.question} at {self.at}\n  right: {right}"


def attempt(work, *arguments):
    try:
        return work(*arguments)
    except NoAnswerError:
        return REFUSAL


def put(formula, at):
    """Put values in, and work out only the piece that holds."""
    if isinstance(formula, sympy.Piecewise):
        for piece, condition in formula.args:
            if put(condition, at):
                return put(piece, at)
        return REFUSAL
    values = {s: sympy.Rational(at[s.name]) for s in formula.free_symbols if s.name in at}
    return formula.subs(values)


def agrees(answer, right, exact):
    if isinstance(right, list):
        pairs = zip(answer, right, strict=False)
        return len(answer) == len(right) and all(agrees(*pair, exact) for pair in pairs)
    if isinstance(right, str | bool) or answer is REFUSAL:
        return str(answer) == str(right)
    if right == inf or answer == sympy.oo:
        return right == inf and answer == sympy.oo
    if exact and isinstance(answer, sympy.Rational) and isinstance(right, Fraction | int):
        return answer == right
    answer = complex(answer.evalf(20)) if isinstance(answer, sympy.Expr) else float(answer)
    right = right if isinstance(right, Near) else Near(right, 0)
    return abs(answer - float(right.value)) <= right.error + 1e-11 * abs(answer) + 1e-18


def judge(case):
    """Return "agreed", "rightly refused", "refused" or "wrong", and what the package said."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", eb.ExactboardWarning)
        try:
            model = case.model() if callable(case.model) else case.model
            answer = eb.analyze(model, **case.rules).ask(case.question)
            if isinstance(answer, eb.Enclosure):
                float(answer)  # Its bounds are found, or refused, only now.
        except eb.ExactboardError as error:
            return "rightly refused" if REFUSAL in case.right else "refused", str(error)
        value = put(answer, case.at) if isinstance(answer, sympy.Basic) else answer
        exact = "approximate" not in case.question
        same = any(agrees(value, right, exact) for right in case.right)
    return "agreed" if same else "wrong", f"{value} from {answer}" if case.at else str(answer)
