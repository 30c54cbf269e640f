"""The working for a fitted chain, and for the likelihood of a path."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from exactboard.formats.observed.fitted import FittedModel, counts_of
from exactboard.models.horizon import without_clock
from exactboard.models.model import Model
from exactboard.numbers.scalars import ZERO
from exactboard.questions.paths import chain_of_path, step_probabilities
from exactboard.results.matrix import names_of
from exactboard.results.numbers import text
from exactboard.worked.pieces import (
    Array,
    Equation,
    Exponent,
    Goal,
    Piece,
    Step,
    Variable,
    arrows,
    equal,
    joined,
    multiplied,
    number,
)
from exactboard.worked.problem import Problem, working
from exactboard.worked.writer import MOST_STATES

_MOST_SHOWN = 30


def fitting_steps(model: Model) -> Iterator[Step]:
    """Yield the steps from the counts of a fitted chain to its matrix."""
    model = without_clock(model)
    if not isinstance(model, FittedModel):
        return
    is_small, totals = len(model.states) <= MOST_STATES, model.counts.row_sums()
    lines: list[Equation] = []
    if is_small:
        counts = counts_of(model)
        lines = [["C", "=", Array(counts.tolist(), names_of(counts), names_of(counts))]]
        lines += [
            [Variable("c", text(state)), "=", number(totals.get(k, ZERO))]
            for k, state in enumerate(model.states)
        ]
    yield Step(
        "Count the observed steps. Let $c_ij$ be the number from $i$ to $j$, which make the "
        "matrix $C$, and $c_i$ the sum of a row.",
        lines,
    )
    yield Step(
        "Given the first states, the likelihood is the product of each $p_ij$ to the power $c_ij$. "
        "Its logarithm is $sum_ij c_ij log p_ij$. As each row must sum to 1, a Lagrange multiplier "
        "shows that this is greatest where $p_ij$ is in proportion to $c_ij$.",
        [["p_ij = c_ij / c_i"]],
    )
    if model.prior:
        prior, added = number(model.prior), number(model.prior * len(model.states))
        yield Step(
            f"The prior is first added to each of the {len(model.states):,} counts of a row.",
            [["p_ij = (c_ij +", prior, ") / (c_i +", added, ")"]],
        )


@working("counts")
def counts(problem: Problem) -> Iterator[Step]:
    """Yield the goal alone, as the counts are set out with the model."""
    symbol = problem.entry("c", problem.view.chain.order) or ["C"]
    yield Goal("Read {} off the counts above.", (), [symbol], lambda _: symbol)


@working("likelihood()")
def likelihood(problem: Problem, sequence: object) -> Iterator[Step]:
    """Yield the working for a path's probability, given its first state."""
    chain, keys = chain_of_path(problem.view, sequence)
    names = [text(key) for key in keys]
    shown = names if len(names) <= _MOST_SHOWN else [*names[:10], "...", *names[-10:]]
    yield Goal(
        "Find the probability $L$ of this path, given its first state.",
        [arrows(shown)],
        symbol=lambda _: ["L"],
    )
    nodes = {key: chain.ordered(chain.places.select(key)) for key in dict.fromkeys(keys)}
    if any(len(own) != 1 for own in nodes.values()):
        factors = step_probabilities(chain, keys)
        yield Step(
            "Multiply the probability of each step, given all the steps before it.",
            [["L", "=", *multiplied(factors)]] if 0 < len(factors) <= _MOST_SHOWN else [],
        )
        return
    steps = Counter((nodes[i][0], nodes[j][0]) for i, j in pairwise(keys))
    sentence = (
        "By the Markov property, it is the product of its steps' probabilities. A step that is "
        "taken several times gives a power."
    )
    if not 0 < len(steps) <= _MOST_SHOWN:
        yield Step(f"{sentence} There are {len(steps):,} different steps.")
        return
    letters, values = list[list[Piece]](), list[list[Piece]]()
    for (i, j), count in steps.items():
        power = [Exponent([str(count)])] if count > 1 else []
        entry = Variable("p", (text(chain.states[i]), text(chain.states[j])))
        letters.append(["(", entry, ")", *power] if power else [entry])
        values.append([number(chain.step_matrix[i].get(j, ZERO), factor=True), *power])
    yield Step(sentence, [equal(["L"], joined("*", letters), joined("*", values))])
