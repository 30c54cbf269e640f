"""Recurrence by series, and equilibrium by detailed balance."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, zip_longest

import sympy

from exactboard.markov.infinite.cases import Case
from exactboard.markov.infinite.facts import LEVEL, Facts, NoAnswerError
from exactboard.markov.infinite.forms import at, vanishes
from exactboard.markov.infinite.growth import verdict
from exactboard.markov.infinite.layout import Part
from exactboard.markov.infinite.rule import Span, State
from exactboard.markov.infinite.stretches import BirthDeath, OneWay, UnitSteps
from exactboard.markov.infinite.tails import Tail
from exactboard.markov.infinite.walk import Walk
from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ZERO
from exactboard.questions.infinite.solving import Setting, Solving
from exactboard.worked.infinite.hitting import drift_lines, drift_sentence, roots_step
from exactboard.worked.infinite.notation import (
    MOST_LINES,
    Notation,
    by_case,
    general_cases,
    has_answer,
    tidy,
)
from exactboard.worked.pieces import Equation, Step, Value, equal


def _has_tails(walk: Walk) -> bool:
    return any(isinstance(x, Tail) for x in walk.layout.stretches.values())


def _far_signs(solving: Solving) -> Number:
    """Ask for every sign that says what happens far out, so that the cases are told apart."""
    for stretch in solving.walk.layout.stretches.values():
        if isinstance(stretch, Tail):
            _ = stretch.drift
        elif isinstance(stretch, UnitSteps) and stretch.is_infinite:
            _ = [*_far_steps(Notation(solving.setting.reading), stretch)]
    return ZERO


def recurrence_steps(write: Notation, setting: Setting) -> Iterator[Step]:
    """Yield the steps that say whether the chain comes back from far out, and how soon."""

    def steps(_: Case, solving: Solving) -> Iterator[Step]:
        stretches = [x for x in solving.walk.layout.stretches.values() if x.is_infinite]
        if not stretches:
            yield Step(
                "The chain has finitely many states to move on, so it can't go off for good."
            )
        for stretch in stretches:
            if isinstance(stretch, UnitSteps):
                yield from _far_steps(write, stretch)
            elif isinstance(stretch, Tail):
                outcome = {
                    1: "By the law of large numbers, the chain can go off for good.",
                    0: "By the theorem of Chung and Fuchs, the chain comes back from there for "
                    "sure; and by Wald's identity, the mean time for that is infinite.",
                    -1: "By Foster's criterion, it comes back from there in a finite mean time.",
                }[stretch.drift]
                far = [
                    Value(write.level),
                    ">=" if stretch.direction > 0 else "<=",
                    Value(stretch.edge),
                ]
                opening = "Where {}, the steps don't depend on the level."
                sentence = f"{opening} {drift_sentence(stretch)} {outcome}"
                yield Step(sentence, drift_lines(stretch), [far])

    found = general_cases(Setting(setting.reading), _far_signs)
    yield from by_case([x for x in found if has_answer(x[0])], steps)
    yield Step(
        "A class is transient if the chain can leave it, for another class or for good. If not, it "
        "is recurrent: positive if the mean time to come back is finite, and otherwise null."
    )


def _far_steps(write: Notation, stretch: UnitSteps) -> Iterator[Step]:
    facts, side = stretch.facts, 1 if stretch.last.is_infinite else -1
    inside = facts.within(stretch.first, stretch.last)

    def tested(letter: str, term: sympy.Expr) -> tuple[bool, Step]:
        found = verdict(at(term, side * LEVEL), facts)
        series = write.sum(write.term(letter, LEVEL), stretch.first, stretch.last)
        return found.converges, write.test(letter, series, found, facts, side)

    where = write.where(stretch.first, stretch.last)
    if isinstance(stretch, BirthDeath):
        base = stretch.first - 1 if side > 0 else stretch.last
        scale = at(stretch.resistance, base)
        letter, term, mass = (
            "r",
            tidy(stretch.resistance / scale, inside),
            tidy(stretch.mass * scale, inside),
        )
        ratio = write.times(tidy(stretch.down / stretch.up, inside), write.of("r", LEVEL - 1))
        yield Step(
            "Let $r$ be the products of the ratios of going down to going up, and $m$ the weights "
            "that are in detailed balance. The differences of a hitting probability are in "
            "proportion to $r$, so the chain is sure to come back from far out just if the sum of "
            "$r$ diverges. The mean time for that is then finite just if the sum of $m$ converges."
        )
        yield Step(
            "Here they are:",
            [
                [write.of("r", base), "=", "1"],
                [*equal([write.of("r")], ratio, [write.value(term)]), *where],
                equal(
                    [write.of("m")],
                    [write.value(1 / (stretch.up * write.term("r", LEVEL)))],
                    [write.value(mass)],
                ),
            ],
        )
    else:
        assert isinstance(stretch, OneWay)
        if stretch.step != side or not stretch.jumps:
            way = "can only move away, for good" if stretch.step == side else "can only move back"
            yield Step(f"Far out, the chain {way}.")
            return
        letter, term = "c", tidy(1 - stretch.onward / stretch.rate, inside)
        mass = tidy(stretch.survival / stretch.rate, inside)
        yield Step(
            "Let $c$ be the probability that a move is a jump back. The chain never jumps with the "
            "probability of the product of all the $1 - c$, which is 0 just if the sum of $c$ "
            "diverges. The mean time on a level before the jump is in proportion to $m$.",
            [
                [write.of("c"), "=", write.value(term), *where],
                [write.of("m"), "=", write.value(mass)],
            ],
        )
    escapes, step = tested(letter, term)
    yield step
    if not escapes:
        yield tested("m", mass)[1]


def balance_steps(write: Notation, setting: Setting) -> Iterator[Step]:
    """Yield the balance equations and their solution, up to the constant that makes its sum 1."""

    def work(solving: Solving) -> Number:
        _far_signs(solving)
        if not _has_tails(solving.walk):
            with suppress(NoAnswerError):
                solving.walk.cycle(solving.walk.only_class)
        return ZERO

    found = [x for x in general_cases(Setting(setting.reading), work) if has_answer(x[0])]
    # The equations are the same in all cases, unless one has put in a value.
    if found:
        yield _equations(write, min(found, key=lambda x: len(x[0].facts.values))[1].walk)
    yield from by_case(found, lambda _, x: _solution(write, x.walk))


def _is_birth_death(walk: Walk) -> bool:
    """Say whether each move is by 1, and is matched by a move back."""
    parts = walk.layout.parts
    moves = (
        (x.level - (part.first if part.is_corner else LEVEL), x.phase)
        for part in parts
        for x in part.targets
    )
    if any(abs(size) != 1 or phase for size, phase in moves):
        return False
    return all(
        (_rate(low, 1) == 0) == (_rate(high, -1) == 0) for low, high in pairwise(parts)
    ) and all(len(x.targets) != 1 for x in parts if not x.is_corner)


def _rate(part: Part, step: int) -> sympy.Expr:
    level = part.first if part.is_corner else LEVEL
    return part.rows[()].get(State(sympy.expand(level + step)), sympy.S.Zero)


def _equations(write: Notation, walk: Walk) -> Step:
    if not _is_birth_death(walk):
        return _global_balance(write, walk)
    # Each range of levels, with the rates up from a level and down from the next.
    ranges: list[tuple[sympy.Expr, sympy.Expr, sympy.Expr, sympy.Expr]] = []
    for part, following in zip_longest(walk.layout.parts, walk.layout.parts[1:]):
        if not part.is_corner:
            ranges.append(
                (part.first, part.last - 1, _rate(part, 1), at(_rate(part, -1), LEVEL + 1))
            )
        if following:
            up, down = at(_rate(part, 1), part.last), at(_rate(following, -1), following.first)
            ranges.append((part.last, part.last, up, down))
    lines = []
    for first, last, up, down in _merged(ranges, walk.facts):
        level, facts = (
            (first, walk.facts) if first == last else (LEVEL, walk.facts.within(first, last))
        )
        if up != 0:
            here, above = write.of("π", level), write.of("π", level + 1)
            balance = [
                *write.times(tidy(up, facts), here),
                "=",
                *write.times(tidy(down, facts), above),
            ]
            solved = [above, "=", *write.times(tidy(up / down, facts), here)]
            lines.append([*balance, "=>", *solved, *write.where(first, last)])
    return Step(
        "The chain moves only to its neighbours, so in equilibrium it crosses from each level to "
        "the next as often as back. That is detailed balance, which gives each term from the last.",
        lines[:MOST_LINES],
    )


def _merged(ranges: list[tuple[sympy.Expr, ...]], facts: Facts) -> list[tuple[sympy.Expr, ...]]:
    """Let each range of levels take in the single levels beside it that its formulas fit."""

    def fits(wide: tuple[sympy.Expr, ...], single: tuple[sympy.Expr, ...]) -> bool:
        with suppress(ZeroDivisionError):
            gaps = (at(x, single[0]) - y for x, y in zip(wide[2:], single[2:], strict=True))
            return single[0] == single[1] and all(vanishes(x, facts) for x in gaps)
        return False

    done = ranges[:1]
    for each in ranges[1:]:
        if fits(done[-1], each):
            done[-1] = (done[-1][0], each[1], *done[-1][2:])
        else:
            while done and fits(each, done[-1]):
                each = (done.pop()[0], *each[1:])
            done.append(each)
    return done


def _global_balance(write: Notation, walk: Walk) -> Step:
    """Return the equations πP = π at the first states, and far out."""
    lines, left_out = _near_balance(write, walk), ""
    if any(
        not x.level.has(LEVEL)
        for part in walk.layout.parts
        if not part.is_corner
        for x in part.targets
    ):
        left_out = " The equation of a state that every level jumps to is left out here."
    for stretch in walk.layout.stretches.values():
        part = walk.layout.part_of(stretch.last if stretch.first.is_infinite else stretch.first)
        reach = max(abs(x) for x in part.steps)
        for phase, row in part.rows.items():
            inflow = [
                (State(2 * LEVEL - to.level, source), at(x, 2 * LEVEL - to.level))
                for source, moves in part.rows.items()
                for to, x in moves.items()
                if to.phase == phase and LEVEL in to.level.free_symbols
            ]
            outflow = write.times(
                tidy(sympy.Add(*row.values()), walk.facts), write.of("π", State(LEVEL, phase))
            )
            where = write.where(part.first + reach, part.last - reach)
            lines.append([*outflow, "=", *write.combination("π", inflow), *where])
    return Step(
        "In equilibrium the flow out of each state equals the flow into it." + left_out,
        lines,
    )


def _near_balance(write: Notation, walk: Walk) -> list[Equation]:
    """Return the balance equations of the corners, and of the states that are a step from one."""
    parts = [x for x in walk.layout.parts if not x.is_corner]
    reach = max((abs(x) for part in parts for x in part.steps), default=1)
    landings = {x for part in parts for x in part.targets}

    def around(distance: int) -> list[State]:
        levels = (x.level + k for x in walk.layout.corners for k in range(-distance, distance + 1))
        inside = (x for x in dict.fromkeys(levels) if _is_state(walk, x))
        return [State(x, phase) for x in inside for phase in walk.rule.moves]

    facts = write.reading.far_apart(walk.facts)
    rows = {x: walk.rule.row(Span.of(x.level, x.level, facts), x.phase) for x in around(2 * reach)}
    lines: list[Equation] = [
        [
            *write.times(tidy(sympy.Add(*rows[state].values()), facts), write.of("π", state)),
            "=",
            *write.combination("π", ((x, row[state]) for x, row in rows.items() if state in row)),
        ]
        for state in around(reach)
        if state not in landings
    ]
    return lines[:MOST_LINES]


def _is_state(walk: Walk, level: sympy.Expr) -> bool:
    gaps = (
        x.xreplace(walk.facts.values) for x in (level - walk.rule.first, walk.rule.last - level)
    )
    return not any(x.is_Integer and x < 0 for x in gaps)


def _solution(write: Notation, walk: Walk) -> Iterator[Step]:
    if _has_tails(walk):
        for tail in walk.layout.stretches.values():
            assert isinstance(tail, Tail)
            yield roots_step(write, tail, "π")
            outcome = (
                "Only the roots outside the unit circle give terms with a finite sum. The other "
                "equations fix their multiples, but for one factor that makes the sum 1."
                if tail.drift < 0
                else "Then no solution has a finite sum."
            )
            yield Step(f"{drift_sentence(tail)} {outcome}", drift_lines(tail))
        return
    if not walk.chain.roots:
        yield from (
            x
            for each in walk.layout.stretches.values()
            if isinstance(each, UnitSteps) and each.is_infinite
            for x in _far_steps(write, each)
        )
        yield Step("So the chain is transient, and there is no stationary distribution.")
        return
    root = walk.chain.roots[0] if len(walk.chain.roots) == 1 else walk.only_class
    times = walk.chain.measure(root)
    base = next(x for x in walk.layout.corners if x in times)
    profile = [
        (x, y, tidy(z / walk.formula(times[base]), walk.facts.within(x, y)))
        for x, y, z in walk.profile(root)
    ]
    profile = _merged(profile, walk.facts)
    lines = [
        [write.of("m", x if x == y else LEVEL), "=", write.value(z), *write.where(x, y)]
        for x, y, z in profile
    ]
    yield Step("So each term is a multiple $m$ of {}.", lines[:MOST_LINES], [[write.of("π", base)]])
    for first, last, term in (x for x in profile if (x[1] - x[0]).has(sympy.oo)):
        side = 1 if last.is_infinite else -1
        found = verdict(at(term, side * LEVEL), walk.facts)
        yield write.test(
            "m", write.sum(write.term("m", LEVEL), first, last), found, walk.facts, side
        )
        if not found.converges:
            yield Step("So no multiple of it sums to 1, and there is no stationary distribution.")
            return
    whole = tidy(walk.formula(walk.cycle(root) / times[base]), walk.facts)
    ends = (x.xreplace(walk.facts.values) for x in (walk.rule.first, walk.rule.last))
    series = write.sum(write.term("m", LEVEL), *ends)
    yield Step(
        "The probabilities must sum to 1.",
        [
            [
                write.value(1 / write.term("π", base)),
                "=",
                write.value(series),
                "=",
                write.value(whole),
            ]
        ],
    )
