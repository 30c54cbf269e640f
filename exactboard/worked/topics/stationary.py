"""The working for stationary distributions, and for limits and long-run averages."""

from collections.abc import Generator, Iterator
from dataclasses import replace

from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix
from exactboard.linalg.solve import solve_left
from exactboard.linalg.vectors import Vector, dot, sum_by_key
from exactboard.numbers.scalars import ONE, ZERO, Scalar, total
from exactboard.questions.structure import nodes_of
from exactboard.worked.pieces import Check, Goal, Step, Variable, added, equal, multiplied, number
from exactboard.worked.problem import Problem, working
from exactboard.worked.system import System
from exactboard.worked.topics.classes import as_set, cyclic_classes, one_class
from exactboard.worked.topics.detailed_balance import detailed_balance, is_balanced
from exactboard.worked.topics.first_step import Passage, probabilities
from exactboard.worked.topics.rewards import step_rewards
from exactboard.worked.writer import ChainWriter


@working("stationary", "classes[].stationary", is_table=True)
def stationary(problem: Problem) -> Iterator[Step]:
    """Yield the working for the one stationary distribution, or for that of a closed class."""
    writer, closed = problem.writer, None
    sentence, names = "Find the stationary distribution $pi$.", []
    if problem.query.question.name == "classes":
        closed = nodes_of(problem.interpreter.value(problem.query.calls[1]))
        sentence = (
            "Find the stationary distribution $pi$ on the closed class {}. It is 0 elsewhere."
        )
        names.append(as_set(writer, writer.chain.ordered(closed)))
    yield Goal(sentence, (), names, lambda key: [Variable("pi", key)])
    pi = yield from equilibrium(writer) if closed is None else balance(writer, closed)
    yield _check(writer, "pi", pi)


def equilibrium(writer: ChainWriter) -> Generator[Step, None, Vector]:
    """Yield the steps to the one stationary distribution, and return it."""
    chain = writer.chain
    (closed,) = chain.closed_classes
    if transient := chain.ordered(chain.transient):
        yield Step(
            "The only closed class is {}, so there is just one stationary distribution $pi$. It is "
            "0 in the transient {}.",
            names=[as_set(writer, chain.ordered(closed)), writer.states(transient)],
        )
    else:
        yield Step(
            "Every state leads to every other. A finite irreducible chain has just one stationary "
            "distribution $pi$."
        )
    return (yield from balance(writer, closed))


def balance(writer: ChainWriter, closed: NodeSet) -> Generator[Step, None, Vector]:
    """Yield the steps that solve the balance equations of a closed class, and return π."""
    pi, words = writer.stationary(closed), writer.words
    system = _balance_equations(writer, "pi", pi)
    first, *rest = pi
    if not rest:
        yield Step("The class is one state, so $pi$ is 1 there.", system.solution())
        return pi
    if writer.method != "matrix" and is_balanced(writer, pi):
        yield from detailed_balance(writer, pi)
        return pi
    yield Step(
        f"Write out ${words.balance.format('pi')}$, which says that {words.balance_meaning}.",
        system.equations(writer.exit_rate),
    )
    ratios = {i: x / pi[first] for i, x in pi.items()}
    scaled = System(writer, "x", {i: system.rows[i] for i in rest}, {}, {first: ONE}, solved=ratios)
    yield Step(
        "These fix only the ratios, and any one follows from the others. So drop the first, and "
        "solve for {}.",
        [*scaled.boundary(), *scaled.equations()],
        [["x_j", "=", "pi_j", "/", system.variable(first)]],
    )
    yield from scaled.elimination()
    summed = equal(
        ["S"], added(ratios.values()) if writer.is_small else [], [number(1 / pi[first])]
    )
    divided = [
        equal([system.variable(i)], [scaled.variable(i), "/", "S"], [number(pi[i])])
        for i in writer.shown(pi)
    ]
    yield Step("Divide by the sum $S$ of the $x_j$, so that $sum_j pi_j = 1$.", [summed, *divided])
    return pi


def _balance_equations(writer: ChainWriter, letter: str, values: Vector) -> System:
    """Return πⱼ = Σ πᵢ qᵢ pᵢⱼ / qⱼ on the states of a solution. In discrete time each q is 1."""
    columns = writer.columns(writer.chain.ordered(values))
    rates = {node: writer.exit_rate(node) for node in columns}
    rows = {j: {i: rates[i] * x / rates[j] for i, x in columns[j].items()} for j in columns}
    return System(writer, letter, rows, solved=values)


@working("long_run", is_table=True)
def long_run(problem: Problem) -> Iterator[Step]:
    """Yield the working for the long-run proportions from the start."""
    writer = problem.writer
    yield writer.goal(
        "Find the long-run proportion $w$ of time spent in {}, and whether it is the limit of the "
        "probability of being there.",
        lambda key: [Variable("w", key)],
        writer.which,
    )
    yield _check(writer, "w", (yield from _proportions(writer)))


@working("rate()")
def rate(problem: Problem, what: object) -> Iterator[Step]:
    """Yield the working for the long-run average reward."""
    writer = problem.writer
    yield writer.goal(
        f"Find the long-run average reward $g$ for each {writer.words.unit}.", lambda _: ["g"]
    )
    rewards, listing = step_rewards(writer, what)
    proportions = yield from _proportions(writer)
    yield listing
    system = System(writer, "r", {}, known=rewards)
    yield Step(
        "Weigh each state's reward by the proportion of time spent there.",
        [equal(["g"], *system.average({i: x for i, x in proportions.items() if i in rewards}))],
    )


def _proportions(writer: ChainWriter) -> Generator[Step, None, Vector]:
    """Yield the steps to the long-run proportions, class by class, and return them."""
    chain, solutions = writer.chain, writer.chain.solutions
    reached = solutions.reachable_classes
    shown = set(writer.shown(chain.ordered(solutions.recurrent)))
    if len(reached) > 1:
        yield Step("The chain may end up in any of several closed classes. Take each in turn.")
    proportions: dict[int, Scalar] = {}
    for closed in reached:
        members, weight = chain.ordered(closed), solutions.absorption_probability(closed)
        own = writer.stationary(closed)
        proportions |= {node: weight * own[node] for node in members}
        if shown.isdisjoint(members):
            continue
        if period := writer.period(closed):
            yield from one_class(writer, members, period)
        else:
            yield Step("Take the closed class {}.", names=[as_set(writer, members)])
        yield from _entering(writer, members, is_only=len(reached) == 1)
        yield from balance(writer, closed)
        yield _limit(writer, members, period)
        lines = []
        for j in writer.shown(members):
            share = (
                multiplied([weight, own[j]]) if weight != 1 else [Variable("pi", writer.name(j))]
            )
            lines.append(equal([Variable("w", writer.name(j))], share, [number(proportions[j])]))
        factor = "" if weight == 1 else " times the probability of reaching the class"
        yield Step(f"By the ergodic theorem, the long-run proportion is $pi_j${factor}.", lines)
    if not writer.is_small and len(reached) > 1:
        yield Step("The other classes go the same way.")
    if others := chain.ordered(chain.nodes - solutions.recurrent):
        sentence = "The limit and the proportion are 0 in {}: each is transient or out of reach."
        yield Step(sentence, names=[writer.states(others)])
    return proportions


def _entering(writer: ChainWriter, members: list[int], *, is_only: bool) -> Iterator[Step]:
    """Yield the working for the probability of reaching a closed class."""
    if is_only:
        if len(members) < len(writer.chain.order):
            yield Step("No other closed class can be reached, so the chain is sure to end up here.")
        return
    passage = Passage(writer, members)
    yield from probabilities(passage)
    yield from passage.from_start(passage.hitting, ["P(T < oo)"])


def _limit(writer: ChainWriter, members: list[int], period: int | None) -> Step:
    """Return the step that says whether the probabilities converge on a closed class."""
    if period is None:
        return Step(
            "Continuous time has no periods, so $P(X(t) = j)$ has a limit for each state $j$ of "
            "the class, which is the proportion."
        )
    if period == 1:
        return Step(
            "The class is finite, closed and aperiodic, so by the convergence theorem "
            "$P(X_n = j)$ has a limit for each of its states $j$, which is the proportion."
        )
    if len(set(_phases(writer, members, period))) == 1:
        return Step(
            f"The class has period {period}, but this start gives each of its {period} sets the "
            "same probability in the end. So $P(X_n = j)$ has a limit, which is the proportion."
        )
    return Step(
        f"The class has period {period}, and this start doesn't give its {period} sets the same "
        "probability. So $P(X_n = j)$ oscillates for ever, and has no limit. Its average over $n$ "
        "still converges, to the proportion."
    )


def _phases(writer: ChainWriter, members: list[int], period: int) -> list[Scalar]:
    """Return the limiting probability of each cyclic class, at multiples of the period."""
    chain, sets = writer.chain, cyclic_classes(writer, members, period)
    phase = {node: k for k, nodes in enumerate(sets) for node in nodes}
    # Count the visits to each transient state i by the time t mod period, as node i·period + t.
    timed = [(i, t) for i in chain.ordered(chain.transient) for t in range(period)]
    rows = {
        i * period + t: {
            j * period + (t + 1) % period: x
            for j, x in writer.steps[i].items()
            if j in chain.transient
        }
        for i, t in timed
    }
    start = {i * period: x for i, x in chain.start.items() if i in chain.transient}
    visits = solve_left(SparseMatrix.of(rows), start) if start else {}
    arrivals = [(phase[i], x) for i, x in chain.start.items() if i in phase] + [
        ((phase[j] - t - 1) % period, x * dot({i * period + t: ONE}, visits))
        for i, t in timed
        for j, x in writer.steps[i].items()
        if j in phase
    ]
    return [sum_by_key(arrivals).get(k, ZERO) for k in range(period)]


def _check(writer: ChainWriter, letter: str, values: Vector) -> Check:
    system = _balance_equations(writer, letter, values)
    step = system.check(f"${writer.words.balance.format(letter)}$")
    if not writer.is_small or len(values) == 1:
        return step
    whole = equal(added(values.values()), [number(total(values.values()))])
    return replace(step, equations=[*step.equations, whole])
