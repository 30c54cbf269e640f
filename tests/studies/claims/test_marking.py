r"""Answers as students type them. The right ones are textbook results, or worked out by hand."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactboard as eb
from exactboard.present.study_results import verdict_json
from tests.support import DRUNKARD, OZ, ROOT, noted, quietly, refused

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")

TWO = noted("[1/2 1/2; 1/3 2/3]")
WEATHER = noted("[1/2 1/2; 1/4 3/4]", states=["sun", "rain"], start="rain")
THREE = noted("[1/5 3/10 1/2; 1/5 3/10 1/2; 1/5 3/10 1/2]")
GENERAL = noted("[1-a a; b 1-b]")
WAIT = noted("[5/6 1/6; 0 1]")
FLIP = noted("[0 1; 1 0]")
# Example 1.1.6 of Norris's "Markov Chains", whose eigenvalues are 1 and ±i/2.
NORRIS = noted("[0 1 0; 0 1/2 1/2; 1/2 0 1/2]")
FIBONACCI = noted("[1/2 1/2 0; 1/2 0 1/2; 0 0 1]")
MACHINE = noted("[-lambda lambda; mu -mu]")
CYCLE = noted("[-1 1 0; 0 -1 1; 1 0 -1]")
ERLANG = noted("[-1 1 0; 0 -1 1; 0 0 0]")
WALK = noted("i in 0..oo; i -> i + 1: p; i -> max(i - 1, 0): 1 - p")
RUIN = noted("i in 0..N; i -> i + 1: p if 0 < i < N; i -> i - 1: 1 - p if 0 < i < N")
QUEUE = noted("queue", arrival="lambda", service="mu")
POISSON = noted("i in 0..oo; time = continuous; i -> i + 1: 2; i -> i - 1: i")
FAMILY = noted("branching", offspring="Geometric(p)")
SLIP = noted("[1-p p 0; 0 p 1-p; 0 0 1]")
HIDDEN = noted("[1/2 1/2; 1/3 2/3]", emits={0: {"a": "3/4", "b": "1/4"}, 1: {"b": 1}})
DRUNK, LAND = noted(DRUNKARD), noted(OZ)

# For each model and question, the figures that get each verdict.
SHEET = {
    (WEATHER, "stationary"): {
        "exact": [
            "(1/3, 2/3)",
            "1/3, 2/3",
            "1/3 2/3",
            "1/3 and 2/3",
            "[1/3; 2/3]",
            "1/3\n2/3",
            "(1/3, 2/3)^T",
            "(⅓, ⅔)",
            "sun: 1/3, rain: 2/3",
            "rain: 2/3; sun: 1/3",
            "Rain = 2/3, Sun = 1/3",
            "sun 1/3 rain 2/3",
            "sun: 1/3 rain: 2/3",
            "{'sun': 1/3, 'rain': 2/3}",
            "P(rain) = 2/3 and P(sun) = 1/3",
            "pi_sun = 1/3, pi_rain = 2/3",
            "(rain, sun) = (2/3, 1/3)",
            "sun rain\n1/3 2/3",
            "x = 1/3, y = 2/3",
            "π1 = 1/3, π2 = 2/3",
            "π = (1/3, 2/3) ≈ (0.33, 0.67)",
            "1/3 ≈ 0.333, 2/3 ≈ 0.667",
            r"\pi = \begin{pmatrix} \frac{1}{3} & \frac23 \end{pmatrix}",
            r"$\left(\tfrac13, \tfrac23\right)$",
            r"\frac{1}{3}\begin{bmatrix}1\\2\end{bmatrix}",
            r"\pi_{\text{sun}} = \frac13,\ \pi_{\text{rain}} = \frac23",
            "c(1/3, 2/3)",
            "⟨1/3, 2/3⟩",
            "pi* = (1/3, 2/3).",
            "π₁ = 1/3, π₂ = 2/3",
            "2/3 rain, 1/3 sun",
            "rain,2/3\nsun,1/3",
            "Sun: 1/3 (33%), Rain: 2/3 (67%)",
            [Fraction(1, 3), Fraction(2, 3)],
            {"rain": "2/3", "sun": "1/3"},
        ],
        "rounded": [
            "[0.333 0.667]",
            "33.3%, 66.7%",
            "33 %  67 %",
            "(33, 67)%",
            "sun: 33 per cent, rain: 67 per cent",
            "≈ (.33, .67)",
            "array([0.33333333, 0.66666667])",
            np.array([1 / 3, 2 / 3]),
            (1 / 3, 2 / 3),
        ],
        "truncated": ["(0.33, 0.66)"],
        "wrong": [
            "(2/3, 1/3)",
            "(0, 1)",
            "(0.33, 0.68)",
            "(1/3, 2/3, 0)",
            "rain: 1/3, sun: 2/3",
            "(rain, sun) = (1/3, 2/3)",
            "sun: 1/3",
            "(1/3, 2/3) ≈ (0.4, 0.6)",
        ],
    },
    (THREE, "stationary"): {
        "exact": [
            "pi = (2, 3, 5)/10",
            "1/10 (2 3 5)",
            "0.1*[2 3 5]",
            "(1/10)(2, 3, 5)",
            "20% 30% 50%",
            "pi_0 = 0.2, pi_1 = 0.3, pi_2 = 0.5",
            "p1 = 0.2, p2 = 0.3, p3 = 0.5",
            "P(X = 2) = 1/2, P(X = 0) = 1/5, P(X = 1) = 3/10",
            "0.2\t0.3\t0.5",
        ],
        "wrong": ["(2, 3, 5)", "(2, 5, 3)/10"],
    },
    (DRUNK, "starting_at(2).after(1)"): {
        "exact": ["1: 1/2, 3: 1/2", "(0, 1/2, 0, 1/2, 0)", "0 .5 0 .5 0"],
        "wrong": ["(1/2, 1/2)", "1: 1/2, 2: 1/2"],
    },
    (DRUNK, "starting_at(1).outcomes"): {"exact": ["(3/4, 1/4)", "4: 25%, 0: 75%"]},
    (DRUNK, "by_start('length.mean')"): {"exact": ["(0, 3, 4, 3, 0)", "(3, 4, 3)"]},
    (DRUNK, "by_start('outcomes[4]')"): {"exact": ["h_1 = 1/4, h_2 = 1/2, h_3 = 3/4"]},
    (DRUNK, "by_start('length.variance')"): {"exact": ["v_1 = v_2 = v_3 = 8"]},
    (DRUNK, "fundamental"): {
        "exact": ["[3/2 1 1/2; 1 2 1; 1/2 1 3/2]", "N = 1/2 [3 2 1; 2 4 2; 1 2 3]"],
        "wrong": ["[3/2 1; 1 2]"],
    },
    (WEATHER, "matrix^2"): {
        "exact": [
            "[3/8 5/8; 5/16 11/16]",
            "[[3/8, 5/8], [5/16, 11/16]]",
            "((3/8, 5/8), (5/16, 11/16))",
            "{{3/8, 5/8}, {5/16, 11/16}}",
            "[3/8 5/8] [5/16 11/16]",
            "3/8 5/8\n5/16 11/16",
            "3/8, 5/8; 5/16, 11/16",
            "P^2 = 1/16 [6 10; 5 11]",
            "P² = [6 10; 5 11]/16",
            "[3/8 5/16; 5/8 11/16]'",
            "Matrix([[3/8, 5/8], [5/16, 11/16]])",
            "np.array([[0.375, 0.625], [0.3125, 0.6875]])",
            "[[0.375  0.625 ]\n [0.3125 0.6875]]",
            "matrix(c(3/8, 5/8, 5/16, 11/16), nrow = 2, byrow = TRUE)",
            "     rain  sun\nrain 11/16 5/16\nsun  5/8   3/8",
            r"P^{2} = \frac{1}{16}\begin{pmatrix} 6 & 10 \\ 5 & 11 \end{pmatrix}",
            r"\bordermatrix{ & sun & rain \cr sun & 3/8 & 5/8 \cr rain & 5/16 & 11/16 \cr}",
        ],
        "rounded": ["[.38 .62; .31 .69]"],
        "wrong": ["[3/8 5/16; 5/8 11/16]", "[1/4 1/4; 1/16 9/16]", "[3/8 5/8]"],
    },
    (WEATHER, "after(n)['rain']"): {
        "exact": [
            "2/3 + (1/3)(1/4)^n",
            "2/3 + 1/3 (1/4)^n",
            "2/3 + 1/3*0.25^n",
            "(2 + 4^-n)/3",
            "(2*4^n + 1)/(3*2^(2n))",
            "2/3 + (1/12)(1/4)^(n-1)",
            "p_n = 2/3 + 4**(-n)/3 for n >= 0",
            r"P(X_n = \text{rain}) = \frac{2}{3} + \frac{1}{3}\left(\frac{1}{4}\right)^{n}",
            "2/3 + (1/3)(1/4)ⁿ",
        ],
        "rounded": ["0.667 + 0.333(0.25)^n"],
        "wrong": [
            "2/3 - (1/3)(1/4)^n",
            "2/3",
            "0.667",
            "0.667 + 0.343(0.25)^n",
            "2/3 + (1/3)(1/4)^(n+1)",
            # It is right at the first ten values.
            "2/3 + 4^-n/3 + n(n-1)(n-2)(n-3)(n-4)(n-5)(n-6)(n-7)(n-8)(n-9)/10^30",
        ],
    },
    (TWO, "after(n)"): {"exact": ["(2/5, 3/5) + (1/6)^n (3/5, -3/5)"]},
    (TWO, "matrix^n"): {
        "exact": ["1/5 [2 3; 2 3] + (1/6)^n/5 [3 -3; -2 2]"],
        "wrong": ["1/5 [2 3; 2 3] - (1/6)^n/5 [3 -3; -2 2]"],
    },
    (GENERAL, "stationary"): {
        "exact": ["(b/(a+b), a/(a+b))", "(b, a)/(a + b)", "1/(a+b) [b a]"],
        "wrong": ["(a, b)/(a + b)", "(1/2, 1/2)"],
    },
    (GENERAL, "after(n)[0]"): {
        "exact": [
            "b/(a+b) + a/(a+b) * (1-a-b)^n",
            "(b + a(-1)^n (a + b - 1)^n)/(a + b)",
            "(b + a r^n)/s, where s = a + b and r = 1 - s",
        ],
        "wrong": ["(b + a(1-a)^n (1-b)^n)/(a + b)"],
    },
    (WAIT, "length.exactly(n)"): {
        "exact": [
            "(1/6)(5/6)^(n-1) for n >= 1",
            "5^(n-1)/6^n, n ≥ 1",
            "5^(n-1)/6^n, n = 1, 2, 3, ...",
            "0 if n = 0, else 5^(n-1)/6^n",
        ],
        "wrong": ["(1/6)(5/6)^(n-1)", "(1/6)(5/6)^n for n > 0"],
    },
    (WAIT, "length.generating_function"): {"exact": ["G(z) = (z/6)/(1 - 5z/6)"]},
    (WAIT, "length.stdev"): {"exact": ["sqrt(30)", "√30", "30^(1/2)"], "wrong": ["sqrt(31)"]},
    (WAIT, "length"): {"exact": ["mean 6, variance 30"], "wrong": ["mean = 6, variance = 36"]},
    (WAIT, "length.mean"): {"exact": ["E[T] = 6", "E(T) = 1/(1/6) = 6"], "wrong": ["6 = 7"]},
    (FLIP, "after(n)[0]"): {
        "exact": ["(1 + (-1)^n)/2", "1 if n is even, 0 if n is odd", "cos(pi n/2)^2"],
        "wrong": ["1/2", "1 if n is odd, 0 otherwise"],
    },
    (NORRIS, "after(n)[0]"): {
        "exact": ["1/5 + (1/2)^n (4/5 cos(nπ/2) - 2/5 sin(nπ/2))"],
        "wrong": ["1/5 + (1/2)^n (4/5 cos(nπ/2) + 2/5 sin(nπ/2))"],
    },
    (NORRIS, "eigenvalues"): {
        "exact": ["1, i/2, -i/2", "λ = 1, ±i/2", "{-0.5i, 0.5i, 1}"],
        "wrong": ["1, 1/2, -1/2", "1, i/2"],
    },
    (FIBONACCI, "eigenvalues"): {
        "exact": ["1, (1 ± √5)/4"],
        "rounded": ["-0.309, 0.809, 1"],
    },
    (FIBONACCI, "after(n)[0]"): {
        "exact": ["((1 + √5)^(n+1) - (1 - √5)^(n+1))/(2 sqrt(5) 4^n)"],
        "rounded": ["0.724(0.809)^n + 0.276(-0.309)^n"],
    },
    (THREE, "eigenvalues"): {
        "exact": ["1, 0, 0", "0 (multiplicity 2), 1", "1 and 0 (twice)", "0, 1"],
        "wrong": ["1, 1, 0"],
    },
    (CYCLE, "eigenvalues"): {"rounded": ["0, -1.5 ± 0.866i"], "wrong": ["0, -1.5 ± 0.876i"]},
    (MACHINE, "after(t)[0]"): {
        "exact": [
            "μ/(λ+μ) + λ/(λ+μ) * e^(-(λ+μ)t)",
            r"\frac{\mu + \lambda e^{-\lambda t} e^{-\mu t}}{\lambda + \mu}",
        ],
        "wrong": ["(μ + λ exp(-λt))/(λ + μ)"],
    },
    (CYCLE, "after(t)[1]"): {"exact": ["1/3 + 2/3 exp(-3t/2) cos(√3 t/2 - 2π/3)"]},
    (ERLANG, "length.at_most(t)"): {"exact": ["1 - e^{-t} - te^{-t}"], "wrong": ["1 - e^-t"]},
    (ERLANG, "length.at_most(1)"): {"exact": ["1 - 2/e"], "wrong": ["1 - 1/e"]},
    (WALK, "recurrence"): {
        "exact": ["transient if p > 1/2, null recurrent if p = 1/2, positive recurrent if p < 1/2"],
        "wrong": ["transient", "transient if p >= 1/2, else positive recurrent"],
    },
    (WALK, "is_reversible"): {"exact": ["true if p < 1/2, else false"], "wrong": ["true"]},
    (WALK, "stationary"): {
        "exact": ["(1 - r) r^i where r = p/(1 - p)", "pi_i = (1 - p/q)(p/q)^i, where q = 1-p"],
        "wrong": ["(1 - p) p^i"],
    },
    (WALK, "starting_at(i).reaches(0)"): {
        "exact": [
            "1 if p <= 1/2, else ((1-p)/p)^i",
            "(1/p - 1)^i if p >= 1/2; 1 otherwise",
            "min(1, ((1-p)/p)^i)",
        ],
        "wrong": ["((1-p)/p)^i", "1", "1 if p <= 2/3, else ((1-p)/p)^i"],
    },
    (RUIN, "starting_at(i).outcomes[N]"): {
        "exact": [
            "i/N if p = 1/2, else (1 - r^i)/(1 - r^N), where r = (1-p)/p",
            "p^(N-i) (p^i - q^i)/(p^N - q^N) if p != q, i/N if p = q, where q = 1 - p",
            "i/N if p = 1/2",
            r"\begin{cases} \frac{i}{N} & p = \frac12 \\ \frac{1 - (\frac{1-p}{p})^i}"
            r"{1 - (\frac{1-p}{p})^N} & \text{otherwise} \end{cases}",
        ],
        "wrong": ["i/N", "(1 - r^i)/(1 - r^N), where r = (1-p)/p"],
    },
    (QUEUE, "stationary[k]"): {"exact": ["(1 - ρ)ρ^k where ρ = λ/μ"], "wrong": ["(λ/μ)^k"]},  # noqa: RUF001
    (QUEUE, "stationary.mean"): {"exact": ["λ/(μ - λ)"], "wrong": ["1/(μ - λ)"]},
    (POISSON, "stationary[i]"): {
        "exact": ["e^-2 2^i/i!", r"\frac{2^i/i!}{\sum_{k=0}^{\infty} 2^k/k!}"],
        "wrong": ["e^-2 2^i/(i + 1)!"],
    },
    (POISSON, "recurrence"): {"exact": ["Positive-recurrent."], "wrong": ["null recurrent"]},
    (FAMILY, "ends"): {"exact": ["min(1, p/(1 - p))"], "wrong": ["p/(1 - p)"]},
    (SLIP, "solve(length.mean = 9/2, p)"): {
        "exact": ["p = 1/3 or p = 2/3", "{2/3, 1/3}", "(3 ± 1)/6"],
        "rounded": ["0.33 and 0.67"],
        "wrong": ["p = 1/3", "none", "1/3, 2/3, 1/2"],
    },
    (SLIP, "argmin(length.mean, p)"): {"exact": ["1/2", "p = 0.5", "50%"]},
    (TWO, "P(X[n] = 0 | X1 = 1)"): {
        "exact": ["2/5 - (2/5)(1/6)^(n-1)"],
        "wrong": ["2/5 - (2/5)(1/6)^n"],
    },
    (WAIT, "length.exactly(n - 1)"): {"exact": ["5^(n-2)/6^(n-1) if n > 1, 0 if n = 1"]},
    (MACHINE, "forward_equations"): {
        "exact": [
            "P00' = -λ P00 + μ P01, P01' = λ P00 - μ P01, P10' = μP11 - λP10, P11' = λP10 - μP11",
            "dP_11/dt + mu P_11 = lambda P_10\nd/dt P_10(t) = mu P_11(t) - lambda P_10(t)\n"
            "p'_01(t) = λ p_00(t) - μ p_01(t)\n"
            r"\frac{dP_{00}(t)}{dt} = \mu P_{01}(t) - \lambda P_{00}(t)",
        ],
        "wrong": [
            "P00' = -λ P00 + λ P10, P01' = λ P11 - λ P01, P10' = μP00 - μP10, P11' = μP01 - μP11",
            "P00' = -λ P00 + μ P01",
        ],
    },
    (HIDDEN, "likeliest_path(['a', 'b', 'b'])"): {"exact": ["0, 1, 1"], "wrong": ["1, 0, 1"]},
    (HIDDEN, "likeliest_path(['a', 'b']).states"): {"exact": ["0 -> 1"], "wrong": ["1 -> 0"]},
    (TWO, "is_reversible"): {"exact": ["Yes", "reversible"], "wrong": ["not reversible"]},
    (DRUNK, "is_irreducible"): {"exact": ["no", "reducible"], "wrong": ["irreducible"]},
    (TWO, "period"): {"exact": ["aperiodic", "d = 1"], "wrong": ["2"]},
    (DRUNK, "absorbing"): {"exact": [r"\{0, 4\}", "A = {4, 0}"], "wrong": [r"\emptyset"]},
    (DRUNK, "classes"): {"exact": ["C1 = {0}, C2 = {1, 2, 3}, C3 = {4}"]},
    (LAND, "stationary.top(2)"): {
        "exact": ["S: 0.4, R: 0.4"],
        "wrong": ["S: 0.4, R: 0.3", "R: 0.4, N: 0.2"],
    },
}


@pytest.mark.parametrize(
    ("model", "question", "printed", "expected"),
    [
        pytest.param(model, question, printed, expected, id=f"{question}: {printed}")
        for (model, question), verdicts in SHEET.items()
        for expected, figures in verdicts.items()
        for printed in figures
    ],
)
def test_an_answer_as_it_is_typed(model, question, printed, expected):
    assert eb.check(model, question, printed).verdict == expected


CASES = json.loads((ROOT / "tests/data/cases/marking.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_case(case):
    analysis = noted(case["model"], **case["rules"])
    assert eb.check(analysis, case["ask"], case["claim"]).verdict == case["verdict"]


@pytest.mark.parametrize(
    ("model", "question", "printed", "words"),
    [
        (WEATHER, "stationary", "(1/3, 0.6999)", "entry rain: printed 0.6999; true 0.6666667"),
        (WEATHER, "stationary", "sun: 1/3", "it lacks an entry for rain"),
        (WEATHER, "matrix", "[1/2 1/2; 1/5 3/4]", "row rain, column sun: printed 1/5; true 0.25"),
        (WEATHER, "matrix", "[1/2 1/4; 1/2 3/4]", "rows and columns exchanged"),
        (TWO, "after(n)[0]", "2/5 + (3/5)(-1/6)^n", "at n = 1 it gives 3/10"),
        (TWO, "after(n)", "(2/5, 3/5) + (3/5)(1/6)^n (1, 1)", "entry 1: "),
        (TWO, "P(X[n] = 0 | X3 = 1)", "2/5", "at n = 3 it gives 2/5 = 0.4, and the answer is 0"),
        (WAIT, "length.exactly(n)", "5^(n-1)/6^n", "it holds except where n = 0"),
        (WALK, "recurrence", "positive recurrent if p <= 1/2", "at p = 1/2 it gives positive"),
        (RUIN, "starting_at(i).length.mean", "i(N - i) if p = 1/2", "leaves out some cases"),
        (DRUNK, "transient", "{0, 1, 2}", "it has 0 too many, and it lacks 3"),
        (DRUNK, "classes", "{0}, {1, 2}, {3}, {4}", "{1, 2} is no class"),
        (NORRIS, "eigenvalues", "1, i/2, 1/2", "the answer has no '1/2'"),
    ],
)
def test_what_is_said_of_a_fault(model, question, printed, words):
    found = eb.check(model, question, printed)
    assert words in str(found)
    assert str(pickle.loads(pickle.dumps(found))) == str(found)


@pytest.mark.parametrize(
    ("model", "question", "printed", "words"),
    [
        (WEATHER, "stationary", "sun: 1/3, rian: 2/3", "Did you mean 'rain'"),
        (WEATHER, "stationary", "rain = 1/3, sunn = 2/3", "'sunn' names no entry"),
        (WEATHER, "stationary", "1/3", "several values"),
        (WEATHER, "stationary", "(1/3, two)", "entry rain"),
        (WEATHER, "matrix^2", "[1/2 1/2; 1/4 3/4]^2", "isn't worked out"),
        (ERLANG, "length.at_most(t)", "1 - e^-2t", "two meanings"),
        (WAIT, "length.mean", "(a) where a = b^b, b = c^c, c = 9999", "too"),
        (WAIT, "length.mean", None, "no figure to judge"),
        (WAIT, "length", "6", "length.mean"),
        (WALK, "stationary[i]", "(1 - p/q)(p/q)^i", "where q = "),
        (GENERAL, "stationary[0]", "1/2a", "Add brackets"),
        (WAIT, "length.at_most(n)", "1 if n < 0", "no case that can occur"),
        (WAIT, "length.at_most(n)", "2^2^2^n", "too large"),
        (POISSON, "recurrence", "recurrent", "which kind"),
        # Machin's formula makes this 0, but no method here shows it.
        (WAIT, "length.stdev", "sqrt(30) + 4 atan(1/5) - atan(1/239) - pi/4", "proved neither"),
    ],
)
def test_a_figure_that_is_refused(model, question, printed, words):
    with refused(words):
        eb.check(model, question, printed)


def test_a_path_that_ties_with_the_likeliest_holds():
    coin = eb.analyze("[1/2 1/2; 1/2 1/2]", start={0: "1/2", 1: "1/2"}, emits="[.9 .1; .2 .8]")
    paths = "0, 0", "0, 1", "1, 0"
    verdicts = [eb.check(coin, "likeliest_path([0, '?']).states", x).verdict for x in paths]
    assert verdicts == ["exact", "exact", "wrong"]


def test_each_entry_of_a_simulated_table_has_its_own_error():
    # Over 100 games, 1/4 has a standard error of 0.043.
    figures = "(0.30, 0.70)", "(0.45, 0.55)"
    found = [eb.check(WEATHER, "after(1)", x, trials=100).verdict for x in figures]
    assert found == ["sampling", "wrong"]


def test_the_problem_sheet(command):
    verdicts = eb.check(ROOT / "examples/problem-sheet.toml")
    assert [k for k, x in enumerate(verdicts, 1) if x.verdict in (None, "wrong")] == [3, 6, 10]
    assert command("check", ROOT / "examples/problem-sheet.toml").status == 1


PIECES = st.sampled_from(
    [
        *"()[]{},;:=\n ^*/+-!'&|.…±≈%",
        *["1/3", "0.5", "0", "1", "n", "p", "i", "sun", "oo", " if ", " else ", " where ", "<"],
        *["sqrt(", "exp(", "Sum(", "Piecewise(", "Eq(", "CRootOf(", "RootSum(", "min(", "true"],
        *[r"\frac", r"\begin{pmatrix}", r"\end{pmatrix}", r"\\", r"\text{", r"\sum_", "mod("],
    ]
)
ASKED = [
    *((WEATHER, x) for x in ("stationary", "matrix", "after(n)[0]", "eigenvalues", "classes")),
    *((WEATHER, x) for x in ("graph", "states", "long_run.top(1)", "time_to('sun')", "[1, 2]")),
    (GENERAL, "stationary"),
    (QUEUE, "recurrence"),
    (ERLANG, "length.median"),
]


@settings(max_examples=400)
@given(st.sampled_from(ASKED), st.lists(PIECES, max_size=9).map("".join))
def test_any_text_gets_a_verdict_or_a_refusal(asked, printed):
    try:
        with quietly():
            found = eb.check(*asked, printed)
    except eb.ExactboardError:
        return
    assert json.dumps(verdict_json(found, 5))
