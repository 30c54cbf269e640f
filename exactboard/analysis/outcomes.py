"""Where play ends, how likely each ending is, and where it gets stuck."""

from collections.abc import Collection, Hashable, Sequence
from functools import partial

import sympy

from exactboard.errors import ExactboardError, listed, quoted
from exactboard.exact.numbers.scalars import expression
from exactboard.games.chain import Chain
from exactboard.markov.solutions import ChainSolutions, finishing_chance, finishing_chances
from exactboard.markov.sparse_chain import SparseChain
from exactboard.notation.table import Table


def ends(chain: Chain) -> sympy.Expr:
    """Return the chance that play ever finishes."""
    return expression(chain.flow.chance_of_entering(chain.walk.finished))


def outcomes(chain: Chain) -> Table:
    """Return the chance of finishing on each final square."""
    _ = chain.walk.start
    return Table(chain.places, partial(_outcome, chain.flow), chain.squares_of(chain.walk.finished))


def _outcome(flow: ChainSolutions, nodes: frozenset[int]) -> sympy.Expr:
    return expression(flow.chance_of_entering(nodes & flow.walk.finished))


def traps(chain: Chain) -> list[Hashable]:
    """Return the squares that play can reach and can't finish from."""
    walk = chain.walk
    stuck = frozenset(walk.rows) - walk.finishing
    return chain.squares_of(stuck & walk.reachable) if stuck else []


def reaches(chain: Chain, keys: Sequence[object]) -> sympy.Expr:
    """Return the chance of ever standing on one of these squares."""
    return expression(finishing_chance(chain.walk.stopped_at(targets(chain, keys, "reaches"))))


def targets(chain: Chain, keys: Sequence[object], purpose: str) -> frozenset[int]:
    """Return the nodes of a question's squares, which may come as one list."""
    if len(keys) == 1 and isinstance(keys[0], list | set | range):
        keys = list(keys[0])
    if not keys:
        raise ExactboardError(f"{purpose} needs a {chain.layout.noun}. Give one or more.")
    return chain.places.select(*keys)


def endings(chain: Chain, keys: Sequence[object], purpose: str) -> frozenset[int]:
    """Return the finished nodes on these squares."""
    walk = chain.walk
    for key in keys:
        nodes = targets(chain, [key], purpose)
        if nodes and nodes.isdisjoint(walk.finished):
            known = listed(chain.squares_of(walk.finished))
            advice = f"Choose from {known}." if known else "It never ends."
            raise ExactboardError(f"{purpose}: Play doesn't end on {quoted(key)}. {advice}")
    return walk.finished & frozenset().union(*(targets(chain, [key], purpose) for key in keys))


def winning(chain: Chain, purpose: str, rivals: Collection[Chain] = ()) -> frozenset[int]:
    """Return the finished nodes that win: the rule `goal`, or the one ending that there is."""
    if chain.model.goal is not None:
        # A game's squares are found by playing, so some may be known only from a rival's start.
        own = [
            key
            for key in chain.model.goal
            if key in chain.places or not any(key in rival.places for rival in rivals)
        ]
        return endings(chain, own, "goal")
    squares = chain.squares_of(chain.walk.finished)
    if len(squares) > 1:
        raise ExactboardError(
            f"{purpose} needs to know which endings win, of {listed(squares)}. "
            "List them in the rule goal, as with --set goal=..."
        )
    return chain.walk.finished


def until(chain: Chain, conditions: Sequence[Sequence[object]]) -> SparseChain:
    """Return the walk that finishes only on a square from each condition that names any."""
    walk, keys = chain.walk, conditions[-1]
    wanted = walk.finished.intersection(*(endings(chain, x, "given") for x in conditions if x))
    if wanted.isdisjoint(walk.rows if walk.initial is None else walk.reachable):
        where = f" on {listed(keys)}" if keys else ""
        raise ExactboardError(
            f"given: Play never ends{where} from this start, so nothing can be given that. "
            "Choose another ending or start."
        )
    return walk.stopped_at(wanted)


def given(chain: Chain, conditions: Sequence[Sequence[object]]) -> Chain:
    """Return the chain on condition that play ends, and as the conditions say."""
    return chain.conditioned(dict(finishing_chances(until(chain, conditions))))
