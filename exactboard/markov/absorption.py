"""The probability of finishing. The graph tells where it is 0 or 1, and the rest is solved for."""

from exactboard.exact.linear.node_set import NodeSet
from exactboard.exact.linear.solve import solve
from exactboard.exact.linear.vectors import Joined, Vector, ones
from exactboard.markov.sparse_chain import SparseChain


def finishing_probabilities(chain: SparseChain, among: NodeSet) -> Vector:
    """Return the probability of finishing where it isn't 0, on a set that is never left."""
    sure, unsure, exits = qualitative(chain, among)
    return Joined(ones(sure), solve(chain.matrix.restricted(unsure), exits))


def qualitative(chain: SparseChain, among: NodeSet) -> tuple[NodeSet, NodeSet, Vector]:
    """Return the nodes that are sure to finish, and those that may or may not.

    With them comes each unsure node's probability of moving to a sure one.
    """
    possible, matrix = chain.can_finish & among, chain.matrix
    unsure = possible & matrix.leading_to(among - possible)
    sure = possible - unsure
    return sure, unsure, matrix.where(unsure.holds(matrix.sources)).row_sums(sure)
