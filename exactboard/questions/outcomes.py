"""Where play ends, how likely each ending is, and where it gets stuck."""

from collections.abc import Collection, Hashable, Sequence, Set
from functools import partial

import sympy

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.linalg.graph import NodeSet
from exactboard.markov.conditioning import HTransform
from exactboard.markov.solutions import ChainSolutions
from exactboard.models.chain import Chain
from exactboard.numbers.enclosure import answered
from exactboard.results.table import Table


def outcomes(chain: Chain) -> Table:
    """Return the probability of finishing on each final square."""
    _ = chain.start  # A model with no start is refused now, and not when an entry is read.
    return Table(chain.places, partial(_outcome, chain.solutions), chain.squares_of(chain.finished))


def _outcome(solutions: ChainSolutions, nodes: Set[int]) -> sympy.Expr:
    chain = solutions.chain
    return answered(solutions.absorption_probability(chain.finished & nodes), chain.digits)


def traps(chain: Chain) -> list[Hashable]:
    """Return the squares that play can reach and can't finish from."""
    stuck = chain.nodes - chain.can_finish
    return chain.squares_of(stuck & chain.reachable) if stuck else []


def reaches(chain: Chain, keys: Sequence[object]) -> sympy.Expr:
    """Return the probability of ever standing on one of these squares."""
    stopped = chain.stopped_at(targets(chain, keys, "reaches"))
    probability = ChainSolutions(stopped, chain.condition).finishing_probability()
    return answered(probability, chain.digits)


def targets(chain: Chain, keys: Sequence[object], purpose: str) -> frozenset[int]:
    """Return the nodes of a question's squares, which may come as one list."""
    return chain.names.targets(keys, purpose)


def start_nodes(chain: Chain, purpose: str) -> Collection[int]:
    """Return all the nodes on the square where play starts, for a question that needs just one."""
    square, *others = {chain.squares[node] for node in chain.start}
    if others:
        raise ExactboardError(
            f"{purpose} needs one start, and there are several. Choose one with starting_at."
        )
    return chain.places.nodes[square]


def endings(chain: Chain, keys: Sequence[object], purpose: str) -> NodeSet:
    """Return the finished nodes on these squares."""
    for key in keys:
        nodes = targets(chain, [key], purpose)
        if nodes and chain.finished.isdisjoint(nodes):
            known = listed(chain.squares_of(chain.finished))
            advice = f"Choose from {known}." if known else "It never ends."
            raise ExactboardError(f"{purpose}: Play doesn't end on {quoted(key)}. {advice}")
    return chain.finished & frozenset().union(*(targets(chain, [key], purpose) for key in keys))


def winning(chain: Chain, purpose: str, rivals: Collection[Chain] = ()) -> NodeSet:
    """Return the finished nodes that win: the rule `goal`, or the one ending that there is."""
    if chain.model.goal is not None:
        # A game's squares are found by exploring, so a goal may be reachable only by a rival.
        own = [
            key
            for key in chain.model.goal
            if key in chain.places or not any(key in rival.places for rival in rivals)
        ]
        return endings(chain, own, "goal")
    squares = chain.squares_of(chain.finished)
    if len(squares) > 1:
        raise ExactboardError(
            f"{purpose} needs to know which endings win, of {listed(squares)}. "
            "List them in the rule goal, as with --set goal=..."
        )
    return chain.finished


def condition(chain: Chain, conditions: Sequence[Sequence[object]]) -> HTransform:
    """Return the condition that play ends, on a square from each of these lists that names any."""
    wanted, keys = chain.finished, conditions[-1]
    for each in filter(None, conditions):
        wanted &= endings(chain, each, "given")
    if wanted.isdisjoint(chain.nodes if chain.initial is None else chain.reachable):
        where = f" on {listed(keys)}" if keys else ""
        mend = "Choose another ending or start." if chain.finished else "Drop given."
        raise ExactboardError(
            f"given: Play never ends{where} from this start, so nothing can be given that. {mend}"
        )
    return HTransform(chain.stopped_at(wanted))
