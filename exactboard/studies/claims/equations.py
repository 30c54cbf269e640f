"""Equations in unknown functions, as Kolmogorov's are."""

import re

import sympy
from sympy.core.function import AppliedUndef

from exactboard.errors import ExactboardError, quoted
from exactboard.formats.pasted.literals import split
from exactboard.markov.infinite.facts import Facts
from exactboard.results.numbers import text
from exactboard.studies.claims.entries import EQUALS, unwrapped
from exactboard.studies.claims.identities import is_zero
from exactboard.studies.claims.keys import Keys
from exactboard.studies.claims.notation import read_formula

_FUNCTION = re.compile(r"([Pp])(')?(_?\d\w*|_\w+)(')?(?:\s*(?:\(t\)|\(\( ?t ?\)\)))?(')?")
_DERIVATIVES = (
    r"Derivative\((F\d+), t\)",
    r"(?:\(d ?/ ?\(?d ?t\)?\)|d ?/ ?d ?t)\s*(F\d+)",
    r"(?:\(d ?(F\d+)\)|d ?(F\d+)) ?/ ?(?:d ?t|\(d ?t\))",
)


class Equations:
    """Compares equations, in which each function and its derivative is a symbol."""

    def __init__(self, equations: list[sympy.Eq], symbols: set[str]) -> None:
        functions = sorted({x for each in equations for x in each.atoms(AppliedUndef)}, key=str)
        self._unknowns = {x: sympy.Symbol(f"F{k}") for k, x in enumerate(functions)}
        self._unknowns |= {x.diff(): sympy.Symbol(f"D{k}") for k, x in enumerate(functions)}
        # P_0_1 may be written P01, unless that could be two functions.
        self._exactly = Keys((x.name, k) for k, x in enumerate(functions))
        self._loosely = Keys((x.name.replace("_", ""), k) for k, x in enumerate(functions))
        self._names = symbols | {x.name for x in self._unknowns.values()}

    def read(self, printed: str) -> sympy.Expr:
        """Return one side of an equation less the other."""
        words = _FUNCTION.sub(self._renamed, printed.replace("\N{PRIME}", "'"))
        for pattern in _DERIVATIVES:
            words = re.sub(pattern, lambda x: "D" + (x[1] or x[2])[1:], words)
        is_call = words.startswith("Eq(")
        sides = split(unwrapped(words[2:]), ",") if is_call else split(words, EQUALS)
        if len(sides) != 2:
            raise ExactboardError(
                f"{quoted(printed)} is no equation. Write one such as P01'(t) = P00(t) - 2 P01(t)."
            )
        left, right = (read_formula(x, self._names) for x in sides)
        if not all(isinstance(x, sympy.Expr) for x in (left, right)):
            raise ExactboardError(f"{quoted(printed)} has no formula on one side. Correct it.")
        return left - right

    def _renamed(self, match: re.Match[str]) -> str:
        name = match[1] + match[3]
        found = self._exactly.find(name) or self._loosely.find(name.replace("_", ""))
        letter = "D" if "'" in match[0] else "F"
        return f"{letter}{found[0]}" if found else match[0]

    def are_same(self, equation: sympy.Eq, claim: sympy.Expr) -> bool:
        """Say whether a claim is an equation with both sides multiplied by one factor."""
        true = (equation.lhs - equation.rhs).xreplace(self._unknowns)
        true = true.xreplace({x: sympy.Symbol(x.name) for x in true.free_symbols})
        unknowns = {*self._unknowns.values()}
        if not (own := sorted(true.free_symbols & unknowns & claim.free_symbols, key=str)):
            return False
        ours, theirs = true.diff(own[0]), claim.diff(own[0])
        is_factor = theirs.free_symbols.isdisjoint(unknowns) and not is_zero(theirs, Facts())
        return is_factor and is_zero(true * theirs - claim * ours, Facts())


def equation_text(equation: sympy.Eq) -> str:
    """Return an equation as it is written by hand."""
    left = re.sub(r"Derivative\((\w+)\(t\), t\)", r"\1'(t)", text(equation.lhs))
    return f"{left} = {text(equation.rhs)}"
