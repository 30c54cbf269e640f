"""The working for Kolmogorov's forward and backward equations."""

from collections.abc import Iterator

from exactboard.numbers.scalars import ZERO
from exactboard.worked.pieces import Answer, Equation, Goal, Step, Variable, linear
from exactboard.worked.problem import Problem, working

# So many equations are written out: all those of six states.
_MOST_EQUATIONS = 36


@working("forward_equations", "backward_equations", time="continuous")
def kolmogorov(problem: Problem) -> Iterator[Step]:
    """Yield the working for the differential equations of the transition probabilities."""
    writer, kind = problem.writer, problem.query.question.name.removesuffix("_equations")
    is_forward, order = kind == "forward", writer.chain.order
    product, slope = ("P(t) P(h)", "P(t) Q") if is_forward else ("P(h) P(t)", "Q P(t)")
    yield Goal(
        f"Find Kolmogorov's {kind} equations for the matrix $P(t)$. Its entry in row $i$ and "
        "column $j$ is the probability of being in $j$ a time $t$ after being in $i$."
    )
    yield Step(
        "In a short time $h$ the chain moves from $i$ to another state $j$ with the probability "
        "$q_ij h + o(h)$, so $P(h) = I + h Q + o(h)$. Condition on the state at the time "
        f"${'t' if is_forward else 'h'}$, by the Chapman-Kolmogorov equations.",
        [["P(t + h)", "=", product, "=", f"P(t) + h {slope} + o(h)"]],
    )
    yield Step(
        "Subtract $P(t)$, divide by $h$, and let $h$ tend to 0.",
        [["P'(t)", "=", slope]],
    )
    rates = writer.matrix.transposed() if is_forward else writer.matrix

    def entry(i: int, j: int, letter: str = "p") -> Equation:
        return [Variable(letter, (writer.name(i), writer.name(j))), "(", "t", ")"]

    def equation(i: int, j: int) -> Equation:
        row = rates[j if is_forward else i]
        terms = ((row[k], entry(i, k) if is_forward else entry(k, j)) for k in order if k in row)
        return [*entry(i, j, "p'"), "=", *linear(ZERO, terms)]

    pairs = [(i, j) for i in order for j in order]
    sentence = "Write out each entry, row by row. At first $P(0) = I$."
    if len(pairs) > _MOST_EQUATIONS:
        sentence += f" These are the first {_MOST_EQUATIONS} of {len(pairs):,}; ask has them all."
    yield Answer(sentence, [equation(*pair) for pair in pairs[:_MOST_EQUATIONS]])
