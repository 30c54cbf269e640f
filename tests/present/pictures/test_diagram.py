"""The layout of state diagrams."""

from itertools import combinations

import networkx as nx
import pytest

from exactboard.present.pictures.diagram import arranged

GRID = nx.grid_2d_graph(3, 3)


@pytest.mark.parametrize("shape", [GRID, nx.disjoint_union(GRID, nx.path_graph(3))])
def test_a_walk_on_a_grid_is_drawn_compactly_and_without_crossings(shape):
    graph = nx.convert_node_labels_to_integers(shape).to_directed()
    diagram = arranged(len(graph), dict.fromkeys(graph.edges, 1.2 + 0.8j))
    distances = [abs(a - b) for a, b in combinations(diagram.states, 2)]
    # A state's radius is 1, and no shortest path can have more than 11 edges.
    assert 2 < min(distances) < max(distances) < 12 * min(distances)
    for first, second in combinations(graph.to_undirected().edges, 2):
        a, b, c, d = diagram.states[[*first, *second]]
        assert len({*first, *second}) < 4 or not (separates(a, b, c, d) and separates(c, d, a, b))


def separates(a, b, c, d):
    """Say whether the line through a and b passes between c and d."""
    return ((c - a) / (b - a)).imag * ((d - a) / (b - a)).imag < -1e-9
