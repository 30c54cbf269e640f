"""Hitting probabilities and mean times, by first-step analysis and difference equations."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from exactboard.markov.infinite.cases import Case
from exactboard.markov.infinite.facts import LEVEL, OpenSignError, UndecidedError
from exactboard.markov.infinite.forms import at, normal, oriented
from exactboard.markov.infinite.growth import verdict
from exactboard.markov.infinite.roots import without_zeros, written
from exactboard.markov.infinite.rule import Row, State
from exactboard.markov.infinite.stretches import BirthDeath, OneWay, Stretch
from exactboard.markov.infinite.sums import summed
from exactboard.markov.infinite.tails import Tail
from exactboard.markov.infinite.walk import Walk
from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ZERO
from exactboard.questions.infinite.solving import Setting, Solving, answer
from exactboard.worked.answers import answer_line
from exactboard.worked.infinite.notation import (
    MOST_LINES,
    Notation,
    by_case,
    general_cases,
    has_answer,
    lines_of,
    tidy,
)
from exactboard.worked.pieces import Equation, Piece, Step, Unknown, Value, equal

_A, _B, _C, _Z = map(Unknown, ("A", "B", "C", "z"))


@dataclass(frozen=True)
class Unknowns:
    """A number for each state, which is fixed on some states and solves an equation on the others.

    Attributes:
        letter: Its name.
        work: Gives its value from a case's start.
        stops: Gives the states where it is fixed, each with its value.
        earning: Gives what a unit of time in a state adds to it, or None if nothing does.
    """

    letter: str
    work: Callable[[Solving], Number]
    stops: Callable[[Solving], Mapping[State, sympy.Expr | int]]
    earning: Callable[[Solving, State], sympy.Expr] | None = None


class Hitting:
    """Writes the solution for some unknowns."""

    def __init__(self, notation: Notation, setting: Setting, unknowns: Unknowns) -> None:
        self.write, self.setting, self.unknowns = notation, setting, unknowns
        self.letter = unknowns.letter

    def steps(self) -> Iterator[Step]:
        """Yield the equations, and their least solution."""
        shapes = general_cases(replace(self.setting, start={}), lambda x: x.walk and ZERO)
        solving = next(x for case, x in shapes if has_answer(case))
        yield self._equations(solving)
        walk = solving.walk
        if walk.rule.first.is_infinite or walk.rule.last.is_infinite:
            yield Step(
                "These equations may have many solutions, and the one that is wanted is the least "
                "that is nowhere negative. For, putting the equations into themselves $n$ times "
                "shows that any such solution is at least what the first $n$ steps contribute, "
                "and that rises to the whole."
            )
        else:
            yield Step(
                "The solution that is wanted is the least that is nowhere negative. With finitely "
                "many states it is the only one, if each can lead to one where the value is fixed."
            )
        if any(isinstance(x, Tail) for x in walk.layout.stretches.values()):
            yield from self._with_tails()
            return
        # The question's own start may use the variable's name, as N - i does.
        general = replace(self.setting, start={State(self.write.level): sympy.S.One})
        found = [x for x in general_cases(general, self.unknowns.work) if self._stretch(*x)]
        levels = [x.level for x in self.setting.start]
        own = [
            x for x in found if any(self._holds(x[1].walk, self._stretch(*x), y) for y in levels)
        ]
        if found:
            yield from by_case(own or found, self._on_stretch)

    def _stretch(self, case: Case, solving: Solving) -> Stretch | None:
        return solving.walk.layout.stretch_of(*solving.start) if has_answer(case) else None

    def _holds(self, walk: Walk, stretch: Stretch | None, level: sympy.Expr) -> bool:
        assert stretch is not None
        gaps = level - stretch.first + 1, stretch.last + 1 - level
        return all(x.has(sympy.oo) or max(walk.facts.signs(x)) >= 0 for x in gaps)

    # The equations.

    def _equations(self, solving: Solving) -> Step:
        stops, walk = self.unknowns.stops(solving), solving.walk
        fixed: list[Equation] = [
            [self.write.of(self.letter, x), "=", Value(sympy.S(y))] for x, y in stops.items()
        ]
        single, general = list[Equation](), list[Equation]()
        for first, last, rows in walk.layout.parts:
            for phase, row in rows.items():
                state = State(first if first == last else LEVEL, phase)
                if state not in stops and row:
                    line = [*self._equation(solving, state, row), *self.write.where(first, last)]
                    (single if first == last else general).append(line)
        sentence = "Condition on the first step."
        if walk.rule.time == "continuous":
            sentence = (
                "Condition on the first jump, and multiply by the total rate of leaving the state."
            )
        if len(single) > MOST_LINES:
            sentence += " The other single states go the same way as these."
        return Step(sentence, [*fixed[:MOST_LINES], *single[:MOST_LINES], *general])

    def _equation(self, solving: Solving, state: State, row: Row) -> list[Piece]:
        walk = solving.walk
        write, leaving = self.write, normal(sympy.Add(*row.values()), walk.facts)
        left: list[Piece] = [write.of(self.letter, state)]
        if walk.rule.time == "continuous":
            left = write.times(leaving, *left)
        elif leaving != 1:
            row = {**row, state: normal(1 - leaving, walk.facts)}
        inside = walk.facts.within(walk.rule.first, walk.rule.last)
        right = write.combination(self.letter, ((to, oriented(x, inside)) for to, x in row.items()))
        earned = self.unknowns.earning(solving, state) if self.unknowns.earning else 0
        return write.line(left, "=", *((earned, "+") if earned != 0 else ()), right)

    # Steps of 1.

    def _on_stretch(self, case: Case, solving: Solving) -> Iterator[Step]:
        stretch, solution = self._stretch(case, solving), case.answer
        assert stretch is not None
        assert isinstance(solution, sympy.Expr)
        earned = (
            self.unknowns.earning(solving, State(LEVEL)) if self.unknowns.earning else sympy.S.Zero
        )
        solution = solution.xreplace({self.write.level: LEVEL})
        if isinstance(stretch, OneWay):
            yield self._unrolled(stretch)
        elif not isinstance(stretch, BirthDeath) or earned.has(sympy.Indexed):
            yield Step(
                "The homogeneous equation is that of the probabilities above, so telescope the "
                "differences again, and sum the extra term against the weights of detailed balance."
            )
        elif LEVEL in sympy.Tuple(stretch.up, stretch.down, earned).free_symbols:
            yield from self._by_differences(stretch, earned)
            yield from self._first_difference(stretch, solving)
        else:
            yield from self._by_roots(stretch, earned, solution)
        term, where = self.write.of(self.letter), self.write.where(stretch.first, stretch.last)
        yield Step("Hence:", [self.write.line([term], "=", solution, where)])

    def _unrolled(self, stretch: OneWay) -> Step:
        onward = "rises" if stretch.step > 0 else "falls"
        if not stretch.jumps:
            return Step(
                f"The chain only {onward} here, so each equation gives a term from the next one, "
                "and the differences telescope."
            )
        return Step(
            f"The chain only {onward} here, until it jumps away. So each equation gives a term "
            "from the next one. Unroll them: the probability of getting from one level to another "
            "with no jump is the ratio of these products at the two.",
            [self.write.line([self.write.of("w")], "=", stretch.survival)],
        )

    def _by_roots(
        self, stretch: BirthDeath, earned: sympy.Expr, solution: sympy.Expr
    ) -> Iterator[Step]:
        write, up, down, facts = self.write, stretch.up, stretch.down, stretch.facts
        u, ratio = write.term(self.letter, LEVEL), tidy(down / up, facts)
        left = write.times(up, Value(_Z**2)), "-", write.times(tidy(up + down, facts), Value(_Z))
        roots = "has the double root 1" if ratio == 1 else "has the roots 1 and {}"
        yield Step(
            "The coefficients are constant, so try {} in the homogeneous equation. That gives this "
            f"characteristic equation, which {roots}.",
            [write.line(*left, "+", [Value(down, True)], "=", "0")],
            [write.line(u, "=", _Z**LEVEL), [Value(ratio)]],
        )
        second = LEVEL if ratio == 1 else ratio**LEVEL
        particular = tidy(
            earned * (-(LEVEL**2) / (2 * up) if ratio == 1 else LEVEL / (down - up)), facts
        )
        trial = f"A {'quadratic' if ratio == 1 else 'linear'} trial gives a particular solution, so"
        yield Step(
            f"{'So' if earned == 0 else trial} the general solution is:",
            [write.line(u, "=", _A, "+", _B, "*", second, write.plus(particular))],
        )
        if solution.is_infinite:
            yield Step(_why_infinite(stretch, is_fair=ratio == 1))
            return
        rest = solution - particular
        b = tidy((at(rest, LEVEL + 1) - rest) / (at(second, LEVEL + 1) - second), facts)
        lines = [write.line(_A, "=", tidy(rest - b * second, facts)), write.line(_B, "=", b)]
        yield Step(_how_constants_are_fixed(stretch), lines)

    def _by_differences(self, stretch: BirthDeath, earned: sympy.Expr) -> Iterator[Step]:
        write, facts = self.write, stretch.facts.within(stretch.first, stretch.last)
        is_downward = bool(stretch.first.is_infinite)
        base = stretch.last if is_downward else stretch.first - 1
        u, d, r, m = (write.term(x, LEVEL) for x in (self.letter, *"drm"))
        scale = at(stretch.resistance, base)
        up = write.times(tidy(stretch.up, facts), write.value(d))
        down = write.times(tidy(stretch.down, facts), write.of("d", LEVEL - 1))
        yield Step(
            "Write {}. Then the general equation says:",
            [write.line(up, "=", down, write.plus(-earned))],
            [write.line(d, "=", at(u, LEVEL + 1), "-", u)],
        )
        step = write.times(tidy(stretch.down / stretch.up, facts), write.of("r", LEVEL - 1))
        products = [
            write.line(at(r, base), "=", "1"),
            write.line(r, "=", step, "=", tidy(stretch.resistance / scale, facts)),
        ]
        if earned == 0:
            near = write.sum(r, *((LEVEL, base) if is_downward else (base, LEVEL - 1)))
            home, sign = (base + 1, "-") if is_downward else (base, "+")
            yield Step(
                "So the differences are in proportion to these products $r$, and they telescope.",
                [*products, write.line(u, "=", at(u, home), sign, at(d, base), "*", near)],
            )
        else:
            passed = write.sum(
                earned * m, *((LEVEL + 1, base) if is_downward else (base + 1, LEVEL))
            )
            yield Step(
                "Divide by these products $r$, so that it telescopes to a sum of the weights $m$, "
                "with a constant $C$. The unknowns are then sums of the differences.",
                [
                    *products,
                    write.line(
                        m, "=", 1 / (stretch.up * r), "=", tidy(stretch.mass * scale, facts)
                    ),
                    write.line(d / r, "=", _C, "+" if is_downward else "-", passed),
                ],
            )
        if stretch.is_infinite:
            yield from self._far_out(stretch, earned)
        else:
            yield Step("The equations at the two ends fix what is still unknown.")

    def _first_difference(self, stretch: BirthDeath, solving: Solving) -> Iterator[Step]:
        base = stretch.last if stretch.first.is_infinite else stretch.first - 1
        settings = (replace(self.setting, start={State(base + k): sympy.S.One}) for k in (0, 1))
        with suppress(OpenSignError, ZeroDivisionError):
            runs = [Solving(x, solving.facts.copy()) for x in settings]
            low, high = (x.formula(self.unknowns.work(x)) for x in runs)
            if low.is_infinite or high.is_infinite:
                return
            gap = self.write.value(tidy(high - low, stretch.facts))
            line = equal(
                [Value(_C)] if self.unknowns.earning else [], [self.write.of("d", base)], [gap]
            )
            yield Step("That makes the first difference as follows.", [line])

    def _far_out(self, stretch: BirthDeath, earned: sympy.Expr) -> Iterator[Step]:
        write, facts, side = self.write, stretch.facts, 1 if stretch.last.is_infinite else -1
        found = verdict(at(stretch.resistance, side * LEVEL), facts)
        series = write.sum(write.term("r", LEVEL), stretch.first - 1, stretch.last)
        yield write.test("r", series, found, facts, side)
        if earned == 0 and found.converges:
            scale = at(stretch.resistance, stretch.first - 1 if side > 0 else stretch.last)
            whole = summed(stretch.resistance / scale, stretch.first - 1, stretch.last, facts)
            yield Step(
                "So the solution has a limit far out. It is least if that limit is 0, which fixes "
                "the first difference.",
                [write.line(series, "=", tidy(whole, facts))],
            )
        elif earned == 0:
            yield Step(
                "So a first difference of one sign makes the solution negative far out, and one of "
                "the other makes it greater than it need be. The least solution is constant here."
            )
        elif found.converges:
            yield Step("So the chain can go off for good, and then the sum has no end.")
        else:
            series = write.sum(write.term("m", LEVEL), stretch.first, stretch.last)
            yield write.test(
                "m", series, verdict(at(stretch.mass, side * LEVEL), facts), facts, side
            )
            yield Step(
                "As the sum of $r$ diverges, the solution stays positive only if the differences "
                "never change sign. The least $C$ for that is the whole of the sum beside it. If "
                "that is infinite, so is the mean."
            )

    # Longer steps, and phases.

    def _with_tails(self) -> Iterator[Step]:
        def drifts(solving: Solving) -> Number:
            return sum((ZERO * x.drift for x in _tails(solving.walk)), ZERO)

        found = [
            x for x in general_cases(replace(self.setting, start={}), drifts) if has_answer(x[0])
        ]
        yield from by_case(found, lambda _, x: self._by_tails(_tails(x.walk)))
        lines: list[Equation] = []
        for key in self.write.reading.general_keys:
            start = self.write.reading.state(key)
            with suppress(UndecidedError):
                value = answer(
                    replace(self.setting, start={start: sympy.S.One}), self.unknowns.work, None
                )
                lines += lines_of([self.write.of(self.letter, start)], value)
        if not lines:
            for key in self.write.reading.first_keys(MOST_LINES // 2):
                start = self.write.reading.state(key)
                value = answer(
                    replace(self.setting, start={start: sympy.S.One}), self.unknowns.work, None
                )
                lines += lines_of([self.write.of(self.letter, start)], value)
        yield Step(
            "The equations at the other states are then as many as the constants, and give:", lines
        )

    def _by_tails(self, tails: Sequence[Tail]) -> Iterator[Step]:
        for tail in tails:
            yield roots_step(self.write, tail, self.letter)
            circle = "" if tail.drift > 0 or any(tail.jumps) else " or on it"
            sentence = (
                f"{drift_sentence(tail)} The power of a root outside the unit circle is unbounded. "
            )
            if tail.drift > 0:
                sentence += (
                    "The root 1 adds a constant, but from far out the chain seldom comes back. "
                )
            sentence += f"So the least solution has only the roots inside the circle{circle}"
            if self.unknowns.earning:
                sentence += ", with a particular solution if the mean is finite"
            yield Step(sentence + ".", [*drift_lines(tail), *_kept_roots(tail)])


def _why_infinite(stretch: BirthDeath, *, is_fair: bool) -> str:
    if stretch.is_infinite and (is_fair or len(stretch.ways_out) > 1):
        return (
            "Whatever the constants are, that is negative far out. So no finite solution will do."
        )
    return "The other equations leave no solution that is finite and nowhere negative."


def _how_constants_are_fixed(stretch: BirthDeath) -> str:
    if not stretch.is_infinite:
        return "The equations at the two ends fix the constants."
    if len(stretch.ways_out) == 1:
        return (
            "The second term is unbounded far out. With $B$ of one sign the solution would turn "
            "negative, and with the other it wouldn't be the least, so $B = 0$. The equations at "
            "the near end then fix $A$."
        )
    return (
        "The power dies out far away, where the solution tends to $A$. It is least if $A$ is as "
        "small as it can be, which is 0. The equations at the near end then fix $B$."
    )


def _kept_roots(tail: Tail) -> list[Equation]:
    """Return the equation of the roots that the least solution has, if they can be written."""
    try:
        polynomial = [*map(written, without_zeros(tail.small)[1])]
    except UndecidedError:
        return []
    if len(polynomial) == 2:
        return [answer_line([[Value(_Z)]], -polynomial[0])]
    whole = sympy.Add(*(x * _Z**k for k, x in enumerate(polynomial)))
    return [[Value(whole), "=", "0"]] if len(polynomial) > 2 else []


def _tails(walk: Walk) -> list[Tail]:
    return [x for x in walk.layout.stretches.values() if isinstance(x, Tail)]


def roots_step(write: Notation, tail: Tail, letter: str) -> Step:
    """Return the step that finds a tail's characteristic equation."""
    power = _Z ** (tail.direction * (-1 if letter == "π" else 1) * LEVEL)
    side = "Far out" if tail.direction > 0 else "Far down"
    if len(tail.phases) == 1:
        sentence = f"{side}, the coefficients are constant, so try {{}}. That gives this equation:"
        trial: Equation = [write.of(letter), "=", write.value(power)]
    else:
        sentence = (
            f"{side}, the coefficients are constant, so try {{}} times a vector over the other "
            "variables. There is such a vector just if this determinant is 0:"
        )
        trial = [write.value(power)]
    return Step(sentence, [write.characteristic(tail)], [trial])


def drift_sentence(tail: Tail) -> str:
    """Return in words where a tail's chain drifts."""
    if any(tail.jumps):
        return "The chain keeps jumping back, so it can't go off for good."
    averaged = (
        ", averaged over the equilibrium of the other variables," if len(tail.phases) > 1 else ""
    )
    where = {1: "leads away", 0: "is 0", -1: "leads back"}[tail.drift]
    return f"The mean step $mu${averaged} {where}."


def drift_lines(tail: Tail) -> list[Equation]:
    """Return the value of a tail's drift, if it has one."""
    drifts = [] if any(tail.jumps) else tail.drifts
    return [
        ["mu", "=", Value(tail.field.formula(tail.direction * x))] for x in dict.fromkeys(drifts)
    ]
