"""Parts of the usual problem sheets, with their textbook answers."""

import pytest
import sympy

import exactboard as eb
from tests.support import R, refused

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

WALK = "i in 0..oo; i -> i + 1: p; i -> max(i - 1, 0): 1 - p"
LINE = "i in -oo..oo; start = 0; i -> i + 1: p; i -> i - 1: q"
RUIN = "i in 0..N; i -> i + 1: p if 0 < i < N; i -> i - 1: q if 0 < i < N"
MORAN = "i in 0..N; i -> i + 1: i*(N - i)/N^2; i -> i - 1: i*(N - i)/N^2; i -> i: rest"
RUINED = "(1 - (q/p)^i)/(1 - (q/p)^N) if p != q, i/N if p = q"


@pytest.mark.parametrize(
    ("model", "question", "right", "wrong"),
    [
        (LINE, "Var(X[n])", "4npq", "npq"),
        (LINE, "P(X4 = 0)", "6 p^2 q^2", "4 p^2 q^2"),
        (LINE, "P(X[2n] = 0)", "C(2n, n) p^n q^n", "p^n q^n"),
        (LINE, "return_time.at_most(oo)", "1 - |p - q|", "2p"),
        (RUIN, "starting_at(i).outcomes[N]", RUINED, "i/N"),
        (RUIN + "; q = 1 - p", "starting_at(i).outcomes[N]", RUINED, "i/N"),
        (RUIN, "P(X1 = i + 1 | X0 = i)", "p if 0 < i < N, else 0", "p if i > 0, else 0"),
        (WALK, "E(X1 | X0 = k)", "k + 2p - 1 if k > 0, else p", "k + 2p - 1"),
        (WALK.replace("1 - p", "q"), "after(2)[0]", "q", "q^2"),
        (WALK + "; p = 1/3", "recurrence", "positively recurrent", "not recurrent"),
        (WALK + "; p = 2/3", "recurrence", "not recurrent", "null"),
        (MORAN, "starting_at(1).reaches(k)", "1/k if k > 0", "1/N"),
        ("queue", "return_time.at_most(oo)", "min(1, b/a)", "1"),
    ],
)
def test_a_textbook_answer_is_marked_right_and_a_slip_is_not(model, question, right, wrong):
    assert [eb.check(model, question, x).verdict for x in (right, wrong)] == ["exact", "wrong"]


def test_a_figure_that_says_too_little_is_refused():
    with refused("Say which kind"):
        eb.check(WALK + "; p = 1/3", "recurrence", "not transient")
    with refused("name of a law"):
        eb.check("i in 0..3; i -> i + 1: 1 - i/3; i -> i - 1: i/3", "stationary", "Bin(3, 1/2)")


def test_a_sum_of_a_sum_keeps_both_indices():
    formula = eb.analyze("i in 0..oo; i -> i + 1: 1/(i + 2); i -> 0: rest").time_to("N").variance
    finite = "i in 0..N; i -> i + 1: 1/(i + 2) if i < N; i -> 0: rest"
    for n in range(1, 6):
        assert formula.subs("N", n).doit() == eb.analyze(finite, N=n).time_to(n).variance


def test_a_transient_chain_that_is_in_detailed_balance_explodes():
    # πᵢ = 1/2ⁱ⁺¹ is in detailed balance with these rates.
    rates = "i in 0..oo; time = continuous; i -> i + 1: 2*4^i; i -> i - 1: 4^i if i > 0"
    assert (eb.analyze(rates).is_reversible, eb.analyze(rates).recurrence) == (True, "transient")
    with refused("explodes"):
        eb.analyze(rates).stationary[0]


def test_the_balance_equations_are_those_of_a_general_p():
    cycle = "i in 0..N - 1; i -> (i + 1) % N: p; i -> (i - 1) % N: 1 - p"
    assert "π[i] = p * π[i - 1] + (1 - p) * π[i + 1]" in eb.derive(cycle, "stationary[i]")


def test_the_generating_function_of_a_critical_geometric_process():
    found = eb.analyze("branching", offspring="Geometric(1/2)").after("n").generating_function("z")
    n, z = sympy.symbols("n z")
    assert sympy.cancel(found - (n - (n - 1) * z) / (n + 1 - n * z)) == 0
    assert found.subs({n: 1, z: 0}) == R(1, 2)
