"""Exercises on infinite chains and on a general N, whose answers are known."""

import pytest
import sympy
from sympy import E, Rational, binomial, exp, factorial, gamma, harmonic, log, pi, sqrt, zeta

import exactboard as eb
from exactboard.results.numbers import decimal
from tests.support import cases, refused

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

a, b, c, i, k, p, q, r, N, alpha, n = sympy.symbols("a b c i k p q r N alpha n")
WORDS = TRANSIENT, NULL, POSITIVE = [
    *map(sympy.Symbol, ("transient", "null recurrent", "positive recurrent"))
]


def as_list(value):
    return value if isinstance(value, list) else [value]


def expected_of(value):
    return sympy.Symbol(value["word"]) if isinstance(value, dict) else sympy.sympify(value)


@pytest.mark.parametrize("case", cases("cases/infinite.json"), ids=lambda case: case["id"])
def test_case(case):
    if "refused" in case:
        with refused(*case["refused"]):
            eb.analyze(case["model"], **case["rules"]).ask(case["ask"])
        return
    answer = eb.analyze(case["model"], **case["rules"]).ask(case["ask"])
    if "decimal" in case:
        assert decimal(answer, 15) == case["decimal"]
        return
    answers = [sympy.Symbol(x) if isinstance(x, str) else sympy.S(x) for x in as_list(answer)]
    points, values = case.get("at", [{}]), case.get("values", [case["answer"]])
    for point, own in zip(points, values, strict=True):
        there = {sympy.Symbol(name): Rational(x) for name, x in point.items()}
        assert [x.subs(there) for x in answers] == [*map(expected_of, as_list(own))]


RATES = "i in 0..oo; time = continuous; i -> i + 1: {}; i -> i - 1: {} if i > 0"
FROM_ZERO = "i in 0..oo; 0 -> 1; i -> i + 1: {} if i > 0; i -> i - 1: rest if i > 0"
RUNS = "i in 0..oo; i -> i + 1: {}; i -> 0: rest"
LINE = "i in -oo..oo; start = 0; i -> i + 1: p; i -> i - 1: 1 - p"
RUIN = "i in 0..N; i -> i + 1: {} if 0 < i < N; i -> i - 1: {} if 0 < i < N"
AT = {a: 2, b: 5, c: 3, i: 3, k: 4, p: Rational(1, 5), q: Rational(1, 3), r: 3, N: 7, alpha: 3}
AT[n] = 6

# Each answer is a textbook's, or was derived by hand. They are compared at the point `AT`.
EXERCISES = [
    # Linear growth with immigration is negative binomial, and without it may die out.
    (
        RATES.format("a*i + c", "b*i") + "; assume = a < b",
        "stationary[i]",
        gamma(i + c / a) / gamma(c / a) / factorial(i) * (a / b) ** i * (1 - a / b) ** (c / a),
    ),
    (RATES.format("b*i", "a*i"), "starting_at(i).ends", (a / b) ** i),
    (RATES.format("a*i", "b*i"), "starting_at(1).length.mean", -log(1 - a / b) / a),
    # Discouraged arrivals are Poisson.
    (RATES.format("a/(i + 1)", "b"), "stationary.at_least(2)", 1 - exp(-a / b) * (1 + a / b)),
    # The busy period of M/M/1, and of M/M/∞.
    (RATES.format("a", "b"), "starting_at(1).time_to(0).variance", (a + b) / (b - a) ** 3),
    (RATES.format("a", "b*i"), "starting_at(1).time_to(0).mean", (exp(a / b) - 1) / a),
    (FROM_ZERO.format("(i + 1)^2/(i^2 + (i + 1)^2)"), "starting_at(1).reaches(0)", 1 - 6 / pi**2),
    (
        FROM_ZERO.format("(i + 1)^alpha/(i^alpha + (i + 1)^alpha)"),
        "starting_at(1).reaches(0)",
        1 - 1 / zeta(alpha),
    ),
    (FROM_ZERO.format("1/2 + p/i"), "recurrence", NULL),
    (FROM_ZERO.format("1/2 + q/i"), "recurrence", TRANSIENT),
    (FROM_ZERO.format("1/2 - q/i"), "recurrence", POSITIVE),
    # Runs of successes.
    (RUNS.format("p"), "time_to(k).mean", (p**-k - 1) / (1 - p)),
    (RUNS.format("1/(i + 2)"), "stationary[i]", 1 / ((E - 1) * factorial(i + 1))),
    (RUNS.format("(i + 1)/(i + 2)"), "recurrence", NULL),
    (RUNS.format("1 - 1/(i + 2)^2"), "visits[0]", 2),
    # The simple walk.
    (LINE, "P(X[2*n] = 0)", binomial(2 * n, n) * (p * (1 - p)) ** n),
    (LINE, "after(n)[k]", 6 * p**5 * (1 - p)),
    (LINE, "Var(X[n])", 4 * n * p * (1 - p)),
    (LINE + "; p = 1/2", "E(X[n]^4)", 3 * n**2 - 2 * n),
    (LINE + "; p = 1/2", "return_time.quantile(0.6)", 4),
    (RATES.format("1", "2"), "starting_at(10^9).time_to(0).mean", 10**9),
    (LINE, "time_to(30).at_most(3)", 0),
    (LINE, "time_to(30, 2).at_most(3)", p**2),
    (LINE, "visits[0]", 1 / (1 - 2 * p)),
    (LINE, "reaches(k)", (p / (1 - p)) ** k),
    (LINE, "return_time.exactly(4)", 2 * p**2 * (1 - p) ** 2),
    (LINE + "; p = 1/2", "time_to(-a, b).mean", a * b),
    # Ruin with ties, and where the probabilities are only said to be p and q.
    (
        RUIN.format("p", "q") + "; i -> i: rest",
        "starting_at(i).outcomes[N]",
        (1 - (q / p) ** i) / (1 - (q / p) ** N),
    ),
    (RUIN.format("p", "q"), "starting_at(1).outcomes[N]", (2 - 1 / p) / (1 - (1 / p - 1) ** N)),
    (RUIN.format("1/2", "1/2"), "given(N).P(X1 = i + 1 | X0 = i)", (i + 1) / (2 * i)),
    (RUIN.format("1/2", "1/2") + "; N = 10", "starting_at(i).length.mean", i * (10 - i)),
    (RUIN.format("1/2", "1/2") + "; N = 10^12", "starting_at(3).length.mean", 3 * (10**12 - 3)),
    # Coupons, an epidemic, and Bernoulli and Laplace's urns.
    ("i in 0..N; i -> i + 1: (N - i)/N; i -> i: i/N", "length.mean", N * harmonic(N)),
    (
        "i in 1..N; time = continuous; i -> i + 1: r*i*(N - i)",
        "length.mean",
        2 * harmonic(N - 1) / (N * r),
    ),
    (
        "i in 0..N; i -> i + 1: (1 - i/N)^2; i -> i - 1: (i/N)^2; i -> i: rest",
        "stationary[i]",
        binomial(N, i) ** 2 / binomial(2 * N, N),
    ),
    (
        "i in 0..N - 1; i -> (i + 1) % N: 1/2; i -> (i - 1) % N: 1/2",
        "starting_at(i).time_to(0).mean",
        i * (N - i),
    ),
    # Up two and down one: h = 1 − q + q·h³ has a root below 1 if q > 1/3.
    (
        "i in 0..oo; i -> i + 2: 1 - p if i > 0; i -> i - 1: p if i > 0",
        "starting_at(i).ends",
        ((sqrt((1 + 3 * p) / (1 - p)) - 1) / 2) ** i,
    ),
    (
        "i in 0..oo; i -> i + 2: p if i > 0; i -> i - 1: 1 - p if i > 0",
        "starting_at(i).length.mean",
        i / (1 - 3 * p),
    ),
    # Arrivals in pairs, and service in two stages, by the formula of Pollaczek and Khinchine.
    (
        "i in 0..oo; time = continuous; i -> i + 2: a; i -> i - 1: b if i > 0",
        "stationary.mean",
        3 * a / (b - 2 * a),
    ),
    (
        "n in 0..oo; s in 1..2; time = continuous; (n, s) -> (n + 1, s): a; "
        "(n, 1) -> (n, 2): 2*b if n > 0; (n, 2) -> (n - 1, 1): 2*b if n > 0",
        "stationary.mean",
        a / b + 3 * (a / b) ** 2 / (4 * (1 - a / b)),
    ),
    (
        "i in 0..oo; i -> i + 1: 1/2; i -> max(i - 2, 0): 1/2",
        "stationary.at_least(k)",
        ((sqrt(5) - 1) / 2) ** k,
    ),
    # Parrondo's second game is fair.
    (
        "i in -oo..oo; i -> i + 1: 3/4 - 13/20*(i % 3 = 0); i -> i - 1: rest",
        "recurrence",
        NULL,
    ),
    # Detailed balance gives 1, 2/3, 1/2, 1/3, …, whose sum is 10/3.
    (
        "i in 0..oo; i -> i + 1: 1/3 + (i % 2)/6; i -> max(i - 1, 0): rest",
        "stationary[3]",
        Rational(1, 10),
    ),
]


@pytest.mark.parametrize(("model", "question", "expected"), EXERCISES, ids=range(len(EXERCISES)))
def test_exercise(model, question, expected):
    answer = eb.analyze(model).ask(question)
    answer = (sympy.Symbol(answer) if isinstance(answer, str) else answer).subs(AT).doit()
    if expected in WORDS:
        assert answer == expected
    else:
        assert abs((answer - sympy.S(expected).subs(AT)).evalf(40)) < 1e-30


def test_erlang_s_formulas_for_any_number_of_servers():
    load = Rational(2, 5)
    terms = [load**j / factorial(j) for j in range(4)]
    lost = eb.analyze("queue", servers="c", capacity="c").stationary["c"]
    assert lost.subs(AT).doit() == terms[3] / sum(terms)
    delayed = terms[3] * 3 / (3 - load)
    waits = eb.analyze("queue", servers="c", assume="a < b*c").stationary.at_least("c")
    assert waits.subs(AT).doit() == delayed / (sum(terms[:3]) + delayed)


def test_a_missing_question_is_refused_in_python_too():
    queue = eb.analyze("queue", arrival=1 / 3, service=1)
    assert queue.stationary.mean == Rational(1, 2)
    assert not hasattr(queue, "classes")
    with refused("needs a finite chain"):
        _ = queue.classes


def test_the_queue_s_events_follow_little_s_law():
    queue = eb.analyze("queue", arrival=4, service=2, servers=3)
    assert (queue.rate("busy"), queue.rate("waiting")) == (2, Rational(26, 9) - 2)
    assert eb.analyze("queue", arrival=3, service=2, servers="oo").stationary[0] == exp(
        -Rational(3, 2)
    )


def test_a_case_with_no_answer_is_left_out_with_a_note():
    with pytest.warns(eb.ExactboardWarning) as notes:
        mean = eb.analyze("queue").stationary.mean
    assert [*map(tuple, mean.args)] == [(a / (b - a), a < b)]
    assert ["a = b" in str(x.message) and "null" in str(x.message) for x in notes] == [True, False]


def test_unwieldy_roots_give_an_enclosure():
    """In equilibrium the floor makes up for the mean step of −1/2."""
    shares = eb.analyze("i in 0..oo; D ~ d6; i -> max(i + D - 4, 0)").stationary
    assert isinstance(shares[0], eb.Enclosure)
    assert Rational(1, 2) in (shares[0] * 6 + shares[1] * 3 + shares[2]) / 6


@pytest.mark.parametrize(
    ("model", "question", "words"),
    [
        (RATES.format("1", "1"), "stationary.mean", ["null recurrent"]),
        (RUIN.format("1/2", "1/2"), "stationary[0]", ["several closed classes"]),
        (RUIN.format("1/2", "1/2"), "length.mean", ["needs a start", "starting_at(i)"]),
        (RUIN.format("1/2", "1/2"), "starting_at(N + 1).ends", ["out of range"]),
        (RUIN.format("1/2", "1/2"), "starting_at(N/2).ends", ["whole number"]),
        (RUIN.format("1/2", "1/2"), "starting_at(0).given(N).length.mean", ["never ends"]),
        (RUIN.format("1/2", "1/3"), "starting_at(1).ends", ["5/6"]),
        (RUIN.format("2/3", "1/3") + "; N = 10^12", "starting_at(1).outcomes[0]", ["too long"]),
        (
            "i in 0..N; i -> min(i + 2, N): 1/2; i -> max(i - 1, 0): 1/2",
            "stationary[0]",
            ["at most 1"],
        ),
        ("i in 0..oo; i -> i + 2: 1/(i + 1); i -> max(i - 1, 0): rest", "recurrence", ["constant"]),
        ("i in 0..oo; i -> 2*i + 1: 1/2; i -> 0: 1/2", "stationary[0]", ["no bound"]),
        ("i in 0..oo; i -> 9*i + 1: 1/2; i -> 0: 1/2", "reaches(2)", ["no bound"]),
        ("i in 0..oo; i -> i + 1: 1/2 if i % 0 = 0; i -> 0: rest", "recurrence", ["by zero"]),
        ("i in 0..oo; i -> i + sqrt(2)", "after(1)", ["whole number"]),
        ("i, j in 0..oo; i -> i + 1: 1/2; j -> j + 1: 1/2", "recurrence", ["i and j"]),
        (RATES.format("i + 1", "2") + "; i -> i: 1", "period", ["needs a finite chain"]),
        (RATES.format("i", "1"), "starting_at(1).given().length.mean", ["Gauss", "converges"]),
        (RATES.format("1", "2"), "after(1)[0]", ["continuous time"]),
        (RATES.format("a", "b") + "; assume = a < b and b < a", "recurrence", ["contradict"]),
    ],
)
def test_what_can_t_be_proved_is_refused(model, question, words):
    with refused(*words):
        eb.analyze(model).ask(question)


@pytest.mark.parametrize("rules", [{"service": 0}, {"arrival": "1; k -> 0"}, {"servers": 2.5}])
def test_the_queue_s_rules_are_checked(rules):
    with refused(*rules):
        eb.analyze("queue", **rules)


def test_a_chain_that_drifts_away_has_no_share_in_a_state_from_any_start():
    drifting = "i in 0..oo; time = continuous; i -> i + 2: 2; i -> i - 1: 1 if i > 0"
    assert eb.analyze(drifting).ask("starting_at(i).long_run[4]") == 0
