"""The first few steps, by carrying the distribution forward."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

from exactboard.markov.infinite.rule import State
from exactboard.markov.infinite.steps import paths
from exactboard.numbers.algebraic import Number
from exactboard.numbers.scalars import ZERO
from exactboard.questions.infinite.solving import Setting, Solving
from exactboard.worked.infinite.notation import MOST_LINES, Notation, general_cases, has_answer
from exactboard.worked.pieces import Equation, Piece, Step, Value, Variable, joined
from exactboard.worked.problem import no_working

_MOST_STEPS = 8


def forward_steps(
    write: Notation, setting: Setting, times: Sequence[int], origin: int = 0, *, earliest: int = 0
) -> Iterator[Step]:
    """Yield the distribution at each time, and the joint one if several times are asked about.

    The chain starts at the time `origin`. From the time `earliest`, it stays still on a target.
    """
    if (count := times[-1] - origin) > _MOST_STEPS:
        raise no_working(f"more than {_MOST_STEPS} steps of such a chain", "a question about fewer")
    later = [x for x in times if x > origin]
    asked = [[origin + k] for k in range(min(count, 1), count + 1)] + ([later] if later[1:] else [])
    tables: dict[Solving, list[Equation]] = {}

    def work(case: Solving) -> Number:
        tables[case] = [*map(partial(_distribution, write, case, origin, earliest), asked)]
        return ZERO

    found = [x for x in general_cases(setting, work) if has_answer(x[0])]
    sentence = (
        "Each line has the states that the chain can be in, with their probabilities. Each is the "
        "sum, over the states before, of their probabilities times those of the step."
    )
    if len(found) > 1 or found[-1][0].choices:
        sentence += " Here the ends of the range are far away, and near them it goes the same way."
    yield Step(sentence, tables[found[-1][1]])


def _distribution(
    write: Notation, case: Solving, origin: int, earliest: int, times: Sequence[int]
) -> Equation:
    def order(path: Sequence[State]) -> list[object]:
        return [(x.level.as_coeff_Add()[0], str(x)) for x in path]

    def bracketed(parts: Sequence[Equation]) -> list[Piece]:
        return joined(",", parts) if len(parts) == 1 else ["(", *joined(",", parts), ")"]

    steps = [x - origin for x in times]
    found = paths(
        case.rule, case.field, case.start, steps, lambda k: case.targets if k >= earliest else ()
    )
    entries: list[Equation] = [
        [*bracketed([*map(write.state, path)]), ":", Value(case.formula(found[path]))]
        for path in sorted(found, key=order)
    ]
    shown = joined(",", [*entries[:MOST_LINES], *([["..."]] if entries[MOST_LINES:] else [])])
    return [*bracketed([[Variable("X", str(x))] for x in times]), "~", "{", *shown, "}"]
