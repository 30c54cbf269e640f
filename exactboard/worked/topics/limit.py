"""The working for the limit of Pⁿ."""

from collections.abc import Iterator
from dataclasses import replace

from exactboard.worked.pieces import Equation, Goal, Step
from exactboard.worked.problem import Problem
from exactboard.worked.topics.classes import as_set
from exactboard.worked.topics.first_step import Passage, probabilities
from exactboard.worked.topics.stationary import balance
from exactboard.worked.writer import MOST_STATES


def matrix_limit(problem: Problem) -> Iterator[Step]:
    """Yield the working for the limit of Pⁿ, or of one of its entries, where it exists."""
    writer = replace(problem.writer, chain=replace(problem.writer.chain, initial=None))
    chain, pair = writer.chain, problem.pair(writer.chain.order)
    symbol: Equation = problem.entry("w", chain.order) or ["W"]
    yield Goal("Find the limit $W = (w_ij)$ of $P^n$ as $n -> oo$.", symbol=lambda _: symbol)
    yield Step(
        "The chain ends up in a closed class. If that is aperiodic, its distribution there tends "
        "to the class's stationary distribution $pi$. So $w_ij = h_i pi_j$, where $h_i$ is the "
        "probability of reaching the class of $j$ from $i$; and $w_ij = 0$ if $j$ is transient."
    )
    classes = [x for x in chain.closed_classes if not pair or pair[1] in x]
    for closed in classes[:MOST_STATES]:
        nodes, period = chain.ordered(closed), writer.period(closed)
        if period == 1:
            yield Step("The class {} is closed and aperiodic.", names=[as_set(writer, nodes)])
        else:
            yield Step(
                f"The class {{}} is closed, with period {period}. From this start each of its "
                "cyclic subclasses is equally likely in the end, so the same product is the limit.",
                names=[as_set(writer, nodes)],
            )
        yield from balance(writer, closed)
        if len(chain.closed_classes) == 1:
            yield Step("It is the only closed class, so $h_i = 1$ for every $i$.")
        elif chain.transient:
            yield from probabilities(Passage(writer, nodes))
        else:
            yield Step("No state is transient, so $h_i$ is 1 in the class and 0 elsewhere.")
    if len(classes) > MOST_STATES:
        yield Step("The other closed classes go the same way.")
