"""The working for lumping: the block sums, or the two states that break lumpability."""

from collections.abc import Iterator

from exactboard.numbers.scalars import ZERO, expression
from exactboard.questions.lumping import Grouping
from exactboard.results.numbers import text
from exactboard.worked.pieces import (
    Answer,
    Array,
    Equation,
    Goal,
    Step,
    Variable,
    added,
    equal,
    in_braces,
    number,
)
from exactboard.worked.problem import Problem, working
from exactboard.worked.writer import MOST_STATES, ChainWriter


@working("is_lumpable()")
def is_lumpable(problem: Problem, by: object) -> Iterator[Step]:
    """Yield the working that says whether some groups are a Markov chain."""
    grouping = Grouping.of(problem.view.chain, by)
    yield Goal("Decide whether the groups of states are a Markov chain, from every start.")
    yield from _block_sums(problem.writer, grouping)
    if (found := grouping.mismatch) is None:
        yield Answer("Within each group the rows agree, so the chain is lumpable.")
        return
    group = Variable("A", text(grouping.names[grouping.blocks[found.nodes[0]]]))
    yield Answer(
        "The {} are both in {}, and have different sums. So the chain is not lumpable.",
        [_sum(problem.writer, grouping, node, found.target) for node in found.nodes],
        [problem.writer.states(found.nodes), [group]],
    )


def lumping_steps(writer: ChainWriter, grouping: Grouping, lumped: ChainWriter) -> Iterator[Step]:
    """Yield the steps from a chain to that of its groups."""
    if grouping.keeps_endings:
        yield Step(
            "Begin with the states grouped by their endings, labels and rewards. Split any group "
            "whose states differ in their sums into another, until none does."
        )
    yield from _block_sums(writer, grouping)
    letter = writer.words.matrix
    yield Step(
        "Within each group the rows agree, so the groups are a Markov chain, with one of those "
        f"rows for each. From here on, ${letter}$ is its matrix, and a state is a group.",
        lumped.displayed(letter, lumped.matrix),
    )


def _block_sums(writer: ChainWriter, grouping: Grouping) -> Iterator[Step]:
    """Yield the groups, and the table of each state's sum into each."""
    labels, entry = [*map(text, grouping.names)], writer.words.matrix.lower()
    groups: list[Equation] = [
        [Variable("A", label), "=", *in_braces(_first_names(writer, nodes))]
        for label, nodes in zip(labels[:MOST_STATES], grouping.members, strict=False)
    ]
    more = f" Only the first {MOST_STATES} of {len(labels):,} are shown."
    yield Step("The groups are these." + (more if labels[MOST_STATES:] else ""), groups)
    sentence = (
        f"Let $s_ik$ be the sum of ${entry}_ij$ over the states $j$ of the group $A_k$. The chain "
        "is lumpable just if the states of each group have the same sums."
    )
    nodes = [node for own in grouping.members for node in own]
    if len(nodes) > 2 * MOST_STATES or labels[MOST_STATES:]:
        yield Step(f"{sentence} Their {len(nodes):,} rows are left out.")
        return
    cells = [[expression(grouping.sums[i].get(k, ZERO)) for k in range(len(labels))] for i in nodes]
    yield Step(
        f"{sentence} Here is a row for each state, group by group, and a column for each group.",
        [["S", "=", Array(cells, [*map(writer.name, nodes)], labels)]],
    )


def _first_names(writer: ChainWriter, nodes: list[int]) -> list[str]:
    return [*map(writer.name, nodes[:MOST_STATES]), *(["..."] if nodes[MOST_STATES:] else [])]


def _sum(writer: ChainWriter, grouping: Grouping, node: int, block: int) -> Equation:
    """Return one block sum, with its terms."""
    terms = [x for j, x in writer.matrix[node].items() if grouping.blocks[j] == block]
    return equal(
        [Variable("s", (writer.name(node), text(grouping.names[block])))],
        added(terms) if len(terms) <= MOST_STATES else [],
        [number(grouping.sums[node].get(block, ZERO))],
    )
