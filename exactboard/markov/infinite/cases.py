"""One answer from all the cases that the symbols allow, as a `Piecewise` that is true in each.

The work is run with what is known, and again for each sign that it finds open. A case that another
case's formula covers is then dropped: i/N, found for 0 < i < N, is also right at 0 and at N.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import sympy

from exactboard.errors import LimitError, note
from exactboard.markov.infinite.facts import (
    LEVEL,
    NOUGHT,
    Fact,
    Facts,
    NoAnswerError,
    NoChainError,
    OpenSignError,
    Signs,
    UndecidedError,
)
from exactboard.markov.infinite.forms import (
    divisors,
    is_defined,
    is_rational,
    normal,
    shown,
    vanishes,
)
from exactboard.markov.infinite.rule import SIGNS
from exactboard.numbers.algebraic import coefficients, factors, symbols_of
from exactboard.numbers.balls import ball_of
from exactboard.numbers.rational_functions import RationalFunction
from exactboard.numbers.scalars import Ratio, Scalar, expression, from_sympy
from exactboard.results.numbers import text

_MOST_RUNS = 250


@dataclass(frozen=True, eq=False)
class Case:
    """The signs that were chosen, all that follows, and the answer or the reason for none."""

    choices: tuple[Fact, ...]
    facts: Facts
    answer: sympy.Basic | NoAnswerError
    _signs: dict[object, Signs] = field(default_factory=dict)

    def signs(self, fact: Fact) -> Signs:
        """Return the signs that a fact's polynomial can have in this case."""
        if fact.key not in self._signs:
            signs = self.facts.signs(expression(fact.polynomial).xreplace(self.facts.values))
            chosen = (x.signs for x in self.choices if x.key == fact.key)
            self._signs[fact.key] = signs.intersection(*chosen)
        return self._signs[fact.key]

    def implies(self, facts: Sequence[Fact]) -> bool:
        """Say whether some facts are proved to hold in this case."""
        return all(self.signs(x) <= x.signs for x in facts)


def cases(work: Callable[[Facts], sympy.Basic], facts: Facts) -> list[Case]:
    """Return the answer in each case that the work needs told apart."""
    found, waiting = list[Case](), [(tuple[Fact, ...](), facts.copy())]
    for _ in range(_MOST_RUNS):
        if not waiting:
            return found
        choices, facts = waiting.pop()
        try:
            found.append(Case(choices, facts, _settled(work(facts), facts)))
        except NoAnswerError as error:
            found.append(Case(choices, facts, error))
        except OpenSignError as unsure:
            if any(x.name[0] in "'~" for x in symbols_of(unsure.factor)):
                raise UndecidedError(
                    f"The sign of {shown(expression(unsure.factor))} is in doubt."
                ) from None
            waiting += reversed([*_branches(choices, facts, unsure)])
    raise LimitError("The answer has too many cases. Give some symbols values, or use assume.")


def _branches(
    choices: tuple[Fact, ...], facts: Facts, unsure: OpenSignError
) -> Iterator[tuple[tuple[Fact, ...], Facts]]:
    for signs in unsure.branches:
        with suppress(NoAnswerError):
            (narrower := facts.copy()).settle(unsure.factor, signs)
            chosen = (Fact(unsure.factor, signs),) if len(unsure.branches) > 1 else ()
            yield (*choices, *chosen), narrower


def _settled(answer: sympy.Basic, facts: Facts) -> sympy.Basic:
    """Return an answer, once each case in which it would divide by zero has been split off."""
    for divisor in divisors(answer) if isinstance(answer, sympy.Expr) else ():
        if is_rational(divisor) and LEVEL not in divisor.free_symbols:
            facts.is_zero(divisor)
    return answer


def merged(found: Sequence[Case]) -> sympy.Basic:
    """Return one formula for some cases. Where there is no answer, a note says why.

    >>> p = sympy.Symbol("p")
    >>> merged(cases(lambda facts: p if facts.sign(1 - 2 * p) > 0 else sympy.S.Half, Facts()))
    Piecewise((p, p <= 1/2), (1/2, True))
    """
    refused = [x for x in found if isinstance(x.answer, NoAnswerError)]
    if len(refused) == len(found):
        raise min(refused, key=lambda x: (isinstance(x.answer, NoChainError), _rank(x))).answer
    general = [x for x in found if _rank(x) == min(map(_rank, found))]
    if all(isinstance(x.answer, NoChainError) for x in general):
        raise general[0].answer  # The lines are at fault, though they may fit N = 1.
    if len(found) == 1:
        return found[0].answer
    for reason in dict.fromkeys(str(x.answer) for x in refused):
        own = [x for x in refused if str(x.answer) == reason]
        where = _condition(_options(own, [x for x in found if x not in own]))
        note(f"There is no answer where {in_words(where)}. {reason}")
    found = [*_on_common_parameters([x for x in found if not isinstance(x.answer, NoChainError)])]
    formulas = _formulas(found)
    covered = {x: [case for case in found if _covers(x, case)] for x in formulas}
    usual = None if any(isinstance(x.answer, NoAnswerError) for x in found) else formulas[0]
    answered = (x for x in found if not isinstance(x.answer, NoAnswerError))
    waiting = [x for x in answered if x not in covered.get(usual, ())]
    pieces, later = [], sorted(formulas, key=[x.answer for x in found].index)
    while later:
        formula = later.pop(0)
        if own := [x for x in waiting if not any(x in covered[y] for y in later)]:
            options = _options(own, [x for x in found if x not in covered[formula]])
            pieces.append((formula, _condition(options)))
            waiting = [x for x in waiting if x not in own and not any(map(x.implies, options))]
    pieces += [] if usual is None else [(usual, sympy.true)]
    return pieces[0][0] if pieces[0][1] == sympy.true else sympy.Piecewise(*pieces, evaluate=False)


def _rank(case: Case) -> tuple[int, int]:
    """Return how special a case is: its equations on whole numbers, and on all symbols."""
    return len(case.facts.values.keys() & case.facts.integers), len(case.facts.values)


def _formulas(found: Sequence[Case]) -> list[sympy.Basic]:
    """Return few formulas that cover all the cases, with the last of the most general first."""
    formulas: list[sympy.Basic] = []
    for case in sorted(found, key=_rank, reverse=True)[::-1]:
        is_new = not any(_covers(x, case) for x in formulas)
        if is_new and not isinstance(case.answer, NoAnswerError):
            formulas.append(case.answer)
    return formulas


def _on_common_parameters(found: Sequence[Case]) -> Iterator[Case]:
    """Split each case where any is split by symbols that aren't whole numbers.

    From i = 0, ruin is certain whatever p is. But (1 − rⁱ)/(1 − rᴺ) covers it only if r isn't 1.
    """
    splits: list[Scalar] = []
    for case in found:
        for choice in case.choices:
            is_real = symbols_of(choice.polynomial).isdisjoint(case.facts.integers)
            if is_real and choice.signs == NOUGHT and choice.polynomial not in splits:
                splits.append(choice.polynomial)
    for case in found:
        parts = [case]
        for polynomial in splits:
            assert isinstance(polynomial, RationalFunction)
            parts = [x for part in parts for x in _split(part, polynomial)]
        yield from parts


def _split(case: Case, polynomial: RationalFunction) -> Iterator[Case]:
    signs = case.signs(Fact(polynomial, NOUGHT))
    if (
        0 not in signs
        or signs == NOUGHT
        or not symbols_of(polynomial).isdisjoint(case.facts.values)
    ):
        yield case
        return
    for choices, facts in _branches(
        case.choices, case.facts, OpenSignError(polynomial, [signs - NOUGHT, NOUGHT])
    ):
        answer = case.answer
        yield Case(
            choices,
            facts,
            answer.xreplace(facts.values) if isinstance(answer, sympy.Basic) else answer,
        )


def _covers(formula: sympy.Basic, case: Case) -> bool:
    """Say whether a formula is proved to give a case's answer throughout that case."""
    answer, facts = case.answer, case.facts
    if formula == answer and formula.free_symbols.isdisjoint(facts.values):
        return True
    if not all(isinstance(x, sympy.Expr) and not x.is_infinite for x in (formula, answer)):
        return False
    with suppress(ZeroDivisionError, LimitError):
        difference = formula.xreplace(facts.values) - answer
        is_same = vanishes(difference, facts) or _vanishes_in_roots(difference, facts)
        return is_same and is_defined(formula, facts.values, facts)
    return False


def _vanishes_in_roots(difference: sympy.Expr, facts: Facts) -> bool:
    """Say whether a formula is 0 because of the equations that its roots solve."""
    roots = difference.atoms(sympy.CRootOf)
    powers = [x for x in difference.atoms(sympy.Pow) if not x.exp.is_Integer]
    if not (roots or powers) or not all(x.exp.is_Rational and is_rational(x.base) for x in powers):
        return False
    if not difference.has(sympy.Sum, sympy.Product):
        # Multiplying out is slow, and can't give 0 if one point gives something else.
        symbols = enumerate(sorted(difference.free_symbols, key=str))
        there = difference.xreplace({x: sympy.Rational(3 + k, 101) for k, x in symbols})
        if (ball := ball_of(there, 64)) is not None and not ball.contains(0):
            return False
    top = sympy.expand(difference.as_numer_denom()[0])
    for root in roots:
        x = sympy.Dummy()
        top = sympy.rem(top.xreplace({root: x}), root.poly.as_expr(x), x)
    return bool(normal(top, facts) == 0)


def _options(own: Sequence[Case], others: Sequence[Case]) -> list[list[Fact]]:
    """Return few lists of conditions, of which one holds in each own case, and none in others."""
    options: list[list[Fact]] = []
    holds: list[set[Case]] = []
    for case in sorted(own, key=_rank):
        if not any(case in each for each in holds):
            options.append(_described(case, others))
            holds.append({case, *(x for x in own if x.implies(options[-1]))})
    chosen, left = [], set(own)
    while left:
        best = max(range(len(options)), key=lambda k: (len(holds[k] & left), -len(options[k])))
        chosen.append(options[best])
        left -= holds[best]
    return chosen


def _condition(options: Sequence[Sequence[Fact]]) -> sympy.Basic:
    return sympy.Or(*(sympy.And(*map(relation, each)) for each in options))


def _described(case: Case, others: Sequence[Case]) -> list[Fact]:
    """Return few and wide conditions that hold in a case, and in none of some others."""

    def suffices(choices: Sequence[Fact]) -> bool:
        return all(any(not x.signs(y) & y.signs for y in choices) for x in others)

    # Where bounds have met, as in N − 1 < i ≤ N, the equation is plainer.
    solved = (x - value for x, value in case.facts.values.items() if x in case.facts.integers)
    choices = [*case.choices, *(Fact(factors(from_sympy(x))[1][0][0], NOUGHT) for x in solved)]
    for choice in list(choices):
        if suffices(fewer := [x for x in choices if x is not choice]):
            choices = fewer
    for place, choice in enumerate(choices):
        for wider in _wider(choice, is_whole=choice.symbols <= case.facts.integers):
            if not suffices(trial := [*choices[:place], wider, *choices[place + 1 :]]):
                break
            choices = trial
    return choices


def _wider(fact: Fact, *, is_whole: bool) -> Iterator[Fact]:
    """Yield ever weaker forms of an inequality, each in its plainest spelling."""
    if len(sides := fact.signs - NOUGHT) != 1:
        return
    if not is_whole:
        yield Fact(fact.polynomial, fact.signs | NOUGHT)
        return
    side = min(sides)
    for slack in range(3):
        weak = fact.polynomial + side * (slack - (0 not in fact.signs))
        spellings = Fact(weak, sides | NOUGHT), Fact(weak + side, sides)
        yield min(spellings, key=lambda x: abs(x.terms.get((), Ratio(0))))


def in_words(condition: sympy.Basic) -> str:
    """Return a condition as the rule `assume` spells it."""
    if isinstance(condition, sympy.And | sympy.Or):
        mark = " and " if isinstance(condition, sympy.And) else ", or "
        return mark.join(map(in_words, condition.args))
    if condition.is_Relational:
        return f"{text(condition.lhs)} {condition.rel_op.replace('==', '=')} {text(condition.rhs)}"
    return "the symbols allow"


def relation(fact: Fact) -> sympy.Basic:
    """Return a fact as it would be written by hand, such as p < 1/2 or a < b."""
    polynomial, signs = fact.polynomial, fact.signs
    first, *others = sorted(
        expression(polynomial).free_symbols, key=lambda x: (x.name.isupper(), x.name)
    )
    parts = coefficients(polynomial, first)
    if len(parts) == 2 and not symbols_of(parts[1]) and (not others or parts[1] in (1, -1)):
        left, right, side = first, expression(-parts[0] / parts[1]), 1 if parts[1] > 0 else -1
    else:
        terms = sympy.Add.make_args(sympy.expand(expression(polynomial)))
        left = sympy.Add(*(-x for x in terms if x.could_extract_minus_sign()))
        right, side = sympy.Add(*terms) + left, -1
    mark = next(mark for mark, own in SIGNS.items() if own == {side * x for x in signs})
    return sympy.Rel(left, right, mark, evaluate=False)
