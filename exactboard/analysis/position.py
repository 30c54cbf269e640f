"""Where play stands: after n steps, and in the long run."""

from functools import partial
from typing import Any

import sympy

from exactboard.analysis.arguments import whole_number
from exactboard.analysis.formulas import in_closed_form, is_formula, symbols_of
from exactboard.errors import ExactboardError, listed
from exactboard.exact.numbers.scalars import ONE, expression
from exactboard.exact.series.generating_function import generating_function
from exactboard.games.chain import Chain
from exactboard.markov.solutions import ChainSolutions
from exactboard.markov.sparse_chain import SparseChain
from exactboard.notation.table import Table, sum_over


def after(chain: Chain, n: Any) -> Table:
    """Return the chance of standing on each square after n steps."""
    if is_formula(n):
        _ = chain.walk.start
        return Table(chain.places, partial(formula, chain.walk, n))
    chances = chain.walk.powers.at(whole_number(n, "after", 0))
    return Table(chain.places, partial(sum_over, chances))


def formula(walk: SparseChain, n: sympy.Expr, nodes: frozenset[int]) -> sympy.Expr:
    """Return the chance of standing on these nodes, in closed form."""
    weights = dict.fromkeys(nodes, ONE)
    return in_closed_form(
        n, symbols_of(walk), lambda z, _: generating_function(walk.powers, weights, z)
    )


def long_run(chain: Chain) -> Table:
    """Return the long-run share of steps that end on each square."""
    _ = chain.walk.start
    return Table(chain.places, partial(_share, chain.flow))


def _share(flow: ChainSolutions, nodes: frozenset[int]) -> sympy.Expr:
    return expression(flow.rate(dict.fromkeys(nodes & flow.walk.step_boundaries, ONE)))


def stationary(chain: Chain) -> Table:
    """Return the one distribution that a step leaves as it is."""
    closed = chain.walk.closed_classes
    if len(closed) > 1:
        names = [f"{{{listed(chain.states_of(nodes), 6)}}}" for nodes in closed[:6]]
        shown = ", ".join([*names, "..."] if len(closed) > 6 else names)
        raise ExactboardError(
            f"There are {len(closed)} closed classes ({shown}), "
            "each with a stationary distribution of its own. "
            "Ask for classes[i].stationary, or for long_run."
        )
    return class_stationary(chain, closed[0])


def class_stationary(chain: Chain, closed: frozenset[int]) -> Table:
    """Return the stationary distribution of one closed class."""
    return Table(chain.places, partial(_class_share, chain.flow, closed))


def _class_share(flow: ChainSolutions, closed: frozenset[int], nodes: frozenset[int]) -> sympy.Expr:
    return sum_over(flow.shares(closed), nodes & flow.walk.step_boundaries)
