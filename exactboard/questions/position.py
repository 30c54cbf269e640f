"""Where play stands: after n steps, and in the long run."""

from collections.abc import Set
from functools import partial

import sympy

from exactboard.errors import ExactboardError, listed
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.vectors import Vector
from exactboard.markov.solutions import ChainSolutions
from exactboard.markov.sparse_chain import SparseChain
from exactboard.models.chain import Chain
from exactboard.models.first_steps import FirstSteps
from exactboard.numbers.enclosure import answered
from exactboard.numbers.scalars import ONE
from exactboard.questions.arguments import in_closed_form, is_formula, is_infinite, whole_number
from exactboard.results.table import Table, sum_over
from exactboard.transient.closed_form import generating_function
from exactboard.transient.limit import Limit


def after(chain: Chain, n: object) -> Table:
    """Return the probability of standing on each square after n steps."""
    if is_infinite(n):
        return Table(chain.places, partial(_limit, chain, Limit(chain.step_matrix)))
    if is_formula(n):
        _ = chain.start
        return Table(chain.places, partial(formula, chain, n))
    steps, keys = whole_number(n, "after", 0), None
    chances = distribution(chain, steps)
    if isinstance(chain.compiled, FirstSteps) and not chain.model.layout:
        keys = chain.squares_of(node for node, k in chain.fewest_steps.items() if k <= steps)
    return Table(chain.places, partial(sum_over, chances, digits=chain.digits), keys)


def _limit(chain: Chain, limit: Limit, nodes: Set[int]) -> sympy.Expr:
    limit.require(chain.start, nodes)
    return _share(chain.solutions, nodes)


def distribution(chain: Chain, steps: int) -> Vector:
    """Return the probability of each node after some steps."""
    if chain.condition:
        return chain.condition.after(steps)
    return chain.distribution_after(chain.powers, steps)


def formula(chain: SparseChain, n: sympy.Expr, nodes: Set[int]) -> sympy.Expr:
    """Return the probability of standing on these nodes, in closed form."""
    weights = dict.fromkeys(nodes, ONE)
    return in_closed_form(
        n, chain.symbols, lambda z, _: generating_function(chain.powers, weights, z)
    )


def long_run(chain: Chain) -> Table:
    """Return the long-run share of time, or of steps, on each square."""
    _ = chain.start
    return Table(chain.places, partial(_share, chain.solutions))


def _share(solutions: ChainSolutions, nodes: Set[int]) -> sympy.Expr:
    return answered(solutions.long_run(nodes), solutions.chain.digits)


def stationary(chain: Chain) -> Table:
    """Return the one distribution that a step leaves as it is."""
    return class_stationary(chain, only_closed_class(chain))


def only_closed_class(chain: Chain) -> NodeSet:
    """Return the closed class, for a question that needs there to be just one."""
    closed = chain.closed_classes
    if len(closed) > 1:
        names = [f"{{{listed(chain.states_of(nodes), 6)}}}" for nodes in closed[:6]]
        shown = ", ".join([*names, "..."] if len(closed) > 6 else names)
        raise ExactboardError(
            f"There are {len(closed)} closed classes ({shown}), "
            "each with a stationary distribution of its own. "
            "Ask for classes[i].stationary, or for long_run."
        )
    return closed[0]


def equilibrium(chain: Chain) -> Vector:
    """Return the one stationary distribution, by node, where it isn't 0."""
    closed = only_closed_class(chain)
    steps, mean_time = chain.solutions.stationary(closed), chain.solutions.step_time(closed)
    times = chain.holding_times(closed & chain.step_boundaries)
    return {node: steps[node] * times[node] / mean_time for node in chain.ordered(closed)}


def class_stationary(chain: Chain, closed: NodeSet) -> Table:
    """Return the stationary distribution of one closed class."""
    return Table(chain.places, partial(_class_share, chain.solutions, closed))


def _class_share(solutions: ChainSolutions, closed: NodeSet, nodes: Set[int]) -> sympy.Expr:
    return answered(solutions.share(closed, nodes), solutions.chain.digits)
