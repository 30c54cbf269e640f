"""What play adds up: visits, events and rewards, over a game or for each step."""

from collections.abc import Mapping
from functools import partial

import sympy

from exactboard.analysis.variances import Gain
from exactboard.errors import ExactboardError, located, quoted, suggestion
from exactboard.exact.linear.sparse import Vector, dot, sum_by_key
from exactboard.exact.numbers.scalars import (
    ONE,
    Scalar,
    expression,
    is_negative,
    require_no_symbols,
    substituted,
    symbols_in,
)
from exactboard.expressions.reading import scalar
from exactboard.games.chain import Chain
from exactboard.games.game import Pause
from exactboard.markov.solutions import ChainSolutions
from exactboard.notation.table import Table, sum_over


def visits(chain: Chain) -> Table:
    """Return the expected number of steps that begin on each square."""
    _ = chain.walk.start
    return Table(chain.places, partial(_visits, chain.flow))


def _visits(flow: ChainSolutions, nodes: frozenset[int]) -> sympy.Expr:
    walk = flow.walk
    counted = (nodes & walk.step_boundaries & walk.reachable) - walk.finished
    if not counted <= walk.transient:
        return sympy.oo
    return sum_over(flow.visits, counted)


def total(chain: Chain, what: object) -> sympy.Expr:
    """Return the expected sum over a game of an event, or of rewards by square."""
    flow, rewards = chain.flow, rewards_of(chain, what)
    lasting = flow.destinations_among(rewards)
    if not lasting:
        return expression(dot(rewards, flow.visits))
    if isinstance(what, str):
        return sympy.oo
    rates = [dot(rewards, flow.shares(closed)) for closed in lasting]
    if isinstance(what, Mapping) and len(signs := _signs(what)) == 1:
        return signs.pop() * sympy.oo
    require_no_symbols(symbols_in(rates), "The sign of this endless total")
    if all(rates) and len(falling := set(map(is_negative, rates))) == 1:
        return -sympy.oo if falling.pop() else sympy.oo
    raise ExactboardError(
        "This total has no value: play may go on for ever, gaining and losing. Ask for its rate."
    )


def _signs(rewards: Mapping[object, object]) -> set[int]:
    return {-1 if is_negative(value) else 1 for value in map(scalar, rewards.values()) if value}


def rate(chain: Chain, what: object) -> sympy.Expr:
    """Return the long-run sum, for each step, of an event or of rewards by square."""
    rewards = rewards_of(chain, what)
    if not chain.endless.isdisjoint(rewards):
        raise ExactboardError("A turn may never end, so this has no rate by turn. Ask by_roll.")
    return expression(chain.flow.rate(rewards))


def rolls_per_turn(by_turn: Chain) -> sympy.Expr:
    """Return the rolls for each turn: in the long run, or mean over mean if play always ends."""
    if by_turn.endless:
        return sympy.oo
    walk, flow = by_turn.walk, by_turn.flow
    rolling = dict.fromkeys(by_turn.rolling, ONE)
    turning = dict.fromkeys(walk.step_boundaries - walk.finished, ONE)
    if walk.start.keys() <= walk.finished:
        raise ExactboardError("Play is over at the start, so it has no turns. Start elsewhere.")
    if rolling == turning:
        return sympy.Integer(1)
    if walk.reachable <= walk.finishing:
        return expression(dot(rolling, flow.visits) / dot(turning, flow.visits))
    return expression(flow.rate(rolling) / flow.rate(turning))


def rewards_of(chain: Chain, what: object) -> Vector:
    """Return the expected reward of the roll from each node that has one."""
    gain = gain_of(chain, what)
    pairs = ((node, edge) for node, leaving in chain.edges.items() for edge in leaving)
    return sum_by_key((node, edge.chance * x) for node, edge in pairs if (x := gain(node, edge)))


def gain_of(chain: Chain, what: object) -> Gain:
    """Return what each edge earns: of an event, or of rewards by square."""
    if not isinstance(what, str):
        worth = _worth(chain, what)
        return lambda _, edge: 0 if edge.roll is Pause.NO_ROLL else worth.get(edge.target, 0)
    if what not in chain.events:
        advice = suggestion(
            what, sorted(chain.events, key=lambda name: (len(str(name)), str(name)))
        )
        raise ExactboardError(f"There is no event {quoted(what)}. {advice}")
    return lambda _, edge: edge.events.count(what)


def _worth(chain: Chain, what: object) -> dict[int, Scalar]:
    if not isinstance(what, Mapping):
        raise ExactboardError(
            f"{quoted(what)} can't be added up. Give an event's name, or a table of squares "
            "and rewards such as {39: 400}."
        )
    pairs = []
    for key, value in what.items():
        with located(f"The reward for {quoted(key)}"):
            reward = substituted(scalar(value), chain.model.values)
        pairs += [(node, reward) for node in chain.places.select(key)]
    return sum_by_key(pairs)
