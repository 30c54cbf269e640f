"""The working from a rule to its matrix, detailed balance, and letters that the model has taken."""

import re

import networkx as nx
import pytest

import exactboard as eb
from tests.support import noted
from tests.worked.equations import assert_the_working_holds

URN = "i in 0..6; i -> i + 1: (6 - i)/6; i -> i - 1: i/6"
SHOP = "x in 0..2; D ~ {0: 1/4, 1: 1/2, 2: 1/4}; x -> max(x - D, 0) if x > 0; 0 -> 2"


def page(model, question, **options):
    return " ".join(eb.derive(noted(model), question, **options).split())


def test_a_rule_is_shown_as_it_was_written_and_then_row_by_row():
    shown = page(SHOP, "stationary")
    assert "x -> max(x - D, 0) if x > 0" in shown
    assert "p₁₀ = P(D = 1) + P(D = 2) = 1/2 + 1/4 = 3/4" in shown
    assert "i -> i + 1 with probability (6 - i) / 6" in page(URN, "matrix")
    assert "p₂₁ = 1/3, p₂₃ = 2/3" in page(URN, "matrix")


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (eb.analyze(URN).matrix.tolist(), "birth-and-death"),
        ("[-1 1 0; 2 -5 3; 0 4 -4]", "birth-and-death"),
        ("[0 1/4 3/4; 1/3 0 2/3; 3/5 2/5 0]", "each other pair"),
        ("0 -- 1, 1 -- 2: 2, 0 -- 2: 3, 2 -- 3: 4, 3 -- 3", "degrees are in detailed balance"),
    ],
)
def test_a_reversible_chain_is_solved_by_detailed_balance(model, words):
    chain = noted(model)
    solution = eb.derive(chain, "stationary")
    assert words in " ".join(solution.split())
    assert "substitute" not in solution.lower()
    assert assert_the_working_holds(str(solution), chain.states)[0] > 5
    assert "Write out" in page(model, "stationary", method="matrix")


def test_a_chain_that_turns_one_way_is_not():
    assert "detailed" not in page("[0 2/3 1/3; 1/3 0 2/3; 2/3 1/3 0]", "stationary")


def test_a_mean_return_time_is_by_kacs_formula():
    assert "E₀[τ] = 1 / π₀ = 64" in page(URN, "return_time.mean")
    assert "first step" in page(URN, "return_time.mean", method="first-step")


def test_a_large_graph_shows_one_degree():
    # The hub of a wheel has 30 of the 120 ends of edges.
    assert "D = 120 π₀ = d₀ / D = 1/4" in page(nx.wheel_graph(31), "stationary[0]")


@pytest.mark.parametrize(
    ("model", "question", "unknown"),
    [
        ("[0 x0 1-x0; 0 0 1; 1 0 0]", "stationary", r"\bx(?!0)"),
        ("[1-x x; 1/2 1/2]", "eigenvalues", r"det\(x"),
        ("[-lambda2 lambda2; 1 -1]", "after(t)[0]", "λ"),
        ("[1-k k; 0 1]", "length.mean", "k[₀₁ᵢⱼ]"),
        ("h in 0..2; start = 1; 1 -> 0: 1/3; 1 -> 2: 2/3", "outcomes[2]", "h[₀₁₂ᵢⱼ]"),
        ("[1-N N; 0 1]", "fundamental", "N ="),
    ],
)
def test_unknowns_leave_the_models_letters_alone(model, question, unknown):
    assert not re.search(unknown, page(model, question))
