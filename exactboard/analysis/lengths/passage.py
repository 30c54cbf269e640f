"""How long play takes to get somewhere."""

from collections.abc import Sequence

from exactboard.analysis.lengths.absorption_time import AbsorptionTime
from exactboard.analysis.lengths.length import Length
from exactboard.analysis.outcomes import targets
from exactboard.errors import ExactboardError
from exactboard.exact.linear.sparse import times
from exactboard.exact.numbers.scalars import ONE
from exactboard.games.chain import Chain
from exactboard.markov.sparse_chain import SparseChain


def time_to(chain: Chain, keys: Sequence[object]) -> Length:
    """Return the steps until one first ends on one of these squares."""
    return AbsorptionTime(chain.walk.stopped_at(targets(chain, keys, "time_to")))


def return_time(chain: Chain) -> Length:
    """Return the steps until one first ends on the starting square again."""
    walk = chain.walk
    squares = {chain.squares[node] for node in walk.start}
    if len(squares) > 1:
        raise ExactboardError(
            "return_time needs one start, and play has several. Choose one with starting_at."
        )
    stopped = walk.stopped_at(chain.places.nodes[squares.pop()])
    # A copy of the start sets out, so that standing there at first doesn't count.
    copy = max(walk.rows) + 1
    rows = {**stopped.rows, copy: times(walk.start, walk.rows)}
    start = {copy: ONE}
    return AbsorptionTime(SparseChain(rows, walk.step_boundaries | {copy}, stopped.finished, start))
