"""Every line of the notation, on exercises whose answers are known."""

import pickle
from fractions import Fraction
from math import comb

import pytest
import sympy

import exactboard as eb
from tests.support import R, cases, noted, refused

p, a, b = sympy.symbols("p a b")
CLIMB = "i in 0..N; N = 3; i -> i + 1: p if i < N; i -> i: rest"
EHRENFEST = "i in 0..N; i -> i + 1: (N - i)/N; i -> i - 1: i/N"


def as_text(answer):
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    return [*map(as_text, answer)] if isinstance(answer, list) else eb.text(answer)


@pytest.mark.parametrize("case", cases("cases/finite-formulas.json"), ids=lambda case: case["id"])
def test_case(case, tmp_path):
    if isinstance(model := case["model"], dict):
        (model := tmp_path / model["file"]).write_text(case["model"]["text"])
    if "refused" in case:
        with refused(*case["refused"]):
            noted(model, **case["rules"]).ask(case["ask"])
    else:
        assert as_text(noted(model, **case["rules"]).ask(case["ask"])) == case["answer"]


@pytest.mark.parametrize(
    ("text", "question", "answer"),
    [
        # Bernoulli and Laplace's urns are hypergeometric in equilibrium.
        (
            "i in {0,1,2,3}; i -> i-1: (i/3)^2; i -> i+1: ((3-i)/3)²; i -> i: 2i(3-i)/9",
            "stationary[1]",
            R(9, 20),
        ),
        # The fair ruin lasts i(N − i).
        (
            "i ∈ {0, 1, …, N}; N = 4; i → i+1: ½ if 0<i<N; i → i−1: ½ if 0<i<N; start=2",
            "length.mean",
            4,
        ),
        ("i in -m..m; m = 3; start = 0; S ~ {-1, +1}; i -> i + S if -m < i < m", "length.mean", 9),
        ("i in 0..11; i -> (i+1) mod 12: 1/2; i -> (i-1) % 12: 50%", "time_to(6).mean", 36),
        # Moran's mutant of fitness r is fixed with the probability (1 − 1/r)/(1 − 1/r^N).
        (
            "i in 0..N; N = 5; r = 2; w = r*i + N - i; start = 1\n"
            "i -> i+1: r*i/w * (N-i)/N; i -> i-1: (N-i)/w * i/N; i -> i: rest",
            "outcomes[5]",
            R(16, 31),
        ),
        # In Wright and Fisher's model, the share of a gene is a martingale.
        ("i in 0..2N; N = 3; K ~ Bin(2N, i/(2N)); i -> K; start = 2", "outcomes[6]", R(1, 3)),
        ("i in 0..6; i -> i+1: (6-i)/6; i -> i: i/6", "length.mean", R(147, 10)),
        ("m in 1..6; R ~ d6; m -> max(m, R)", "after(2)[6]", R(11, 36)),
        ("i in 1..5; J ~ 1..i-1; i -> J if i > 1; start = 5", "length.mean", R(25, 12)),
        (
            "x in {H, T}; y in {H, T}; C ~ {H: p, T: rest}; (x, y) -> (y, C)",
            "stationary[('H', 'H')]",
            p**2,
        ),
        ("k in 0..3; A ~ d2; B ~ 0..A; k -> B", "after(1)[0]", R(1, 4) + R(1, 6)),
        ("u, v in 0..1; u -> 1 - u: 1/3; v -> 1 - v: 2/3", "after(1)[(0, 1)]", R(2, 3)),
        ("i in 0..2; i -> i - (i > 0); start = {1: 1/4, 2: 3/4}", "length.mean", R(7, 4)),
        (
            "i in 0..2; i -> (i + 1) % 3: 1/3; i -> 0: 2/3; start = stationary",
            "P(X1 = 0)",
            R(9, 13),
        ),
        ("i in 0..5; i -> i + 2 if i in {0, 2}; i -> 5 if i not in 0..3", "length.mean", 3),
        (
            "s in {up, down}, time = continuous, up -> down: a, down -> up: b",
            "stationary['up']",
            b / (a + b),
        ),
        # Batches of 1 or 2 come at the rate 1 each, so the time to 2 is 1/2 + (1/2)(1/2).
        ("k in 0..2; time = continuous; B ~ d2; k -> min(k + B, 2): 2", "length.mean", R(3, 4)),
        ("k in 0..2; time = continuous; k -> k + 1: 2 if k < 2; c += k + 1", "total('c')", R(3, 2)),
        # A sum of two dice has the variance 35/6, so an event keeps each value of its draw.
        (
            "k in 0..2; D ~ d6; k -> k + 1 if k < 2; c += D if k < 2",
            "accumulated('c').variance",
            R(35, 6),
        ),
        ("k in 0..1; D ~ d6; k -> 1; c += D", "rate('c')", R(7, 2)),
    ],
)
def test_exercise(text, question, answer):
    assert sympy.simplify(noted(text).ask(question) - answer) == 0


def test_a_knight_returns_to_its_corner_after_168_moves():
    steps = [(x, y) for x in range(-2, 3) for y in range(-2, 3) if abs(x * y) == 2]
    fits = [f"(1 <= x + {x} <= 8 and 1 <= y + {y} <= 8)" for x, y in steps]
    lines = [
        f"(x, y) -> (x + {x}, y + {y}): 1/d if {c}" for (x, y), c in zip(steps, fits, strict=True)
    ]
    text = "\n".join(["x, y in 1..8", f"d = {' + '.join(fits)}", *lines])
    assert eb.analyze(text).return_time.mean == 168


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("i -> i+1: 1/3, i -> i-1: 2/3", ["No line declares", "i in 0..5"]),
        ("i in 0..3", ["No line is a transition"]),
        ("i in 0..3\n\ni -> i + 1", ["State 3", "Line 3", "leads to 4"]),
        ("i in 0..3; i -> i/2", ["State 1", "leads to 1/2"]),
        ("i in 0..3; i -> 0: 1/i; i -> i: rest", ["State 0", "divides by zero"]),
        ("i in 0..3; i -> 0: 1 - i/2; i -> 1: i/2", ["State 3", "-1/2", "negative"]),
        ("i in 0..3; i -> 0: p; i -> 1: q", ["p + q", "rest"]),
        ("i in 0..3; i -> 0: rest; i -> 1: rest if i = 2", ["State 2", "Two lines"]),
        ("i in 0..3; D ~ d2; i -> 0 if D = 1", ["State 0", "when D = 2"]),
        ("i in 0..3; [a] i -> 0; i -> 1", ["sum to 2", "[a]"]),
        ("i in 0..3; D ~ {0: 1/2, 1: 1/3}; i -> D", ["5/6"]),
        ("i in 0..3; D ~ Binomial(2, i/2); i -> D", ["State 3", "3/2"]),
        ("i in 0..3; D ~ Poisson(1); i -> D", ["infinitely many"]),
        ("i in 0..3; D ~ Binomail(1, p); i -> D", ["'Binomial'"]),
        ("i in 0..3; A ~ 0..B; B ~ d2; i -> A", ["B isn't drawn yet"]),
        ("i in 0..3; i -> 0 if i < K", ["--set K="]),
        ("i in 0..3; i -> 0 if i", ["must compare"]),
        ("i in 0..3; j -> j + 1", ["j is no variable"]),
        ("i in 0..3; i -> 0: log(i); i -> i: rest", ["no function log"]),
        ("i in 0..3; p(i) = i/3; i -> 0", ["p = i/N"]),
        ("i in 0..3; p = q; q = p; i -> 0: p", ["defined by itself"]),
        ("i in 0..3; i = 1; i -> 0", ["start ="]),
        ("i in 0..3; i += 1; i -> 0", ["no event"]),
        ("i in 0..3; i -> 0; finished = 0", ["--set finished"]),
        ("i in 3..0; i -> 0", ["empty"]),
        ("i in 0..3; j in 0..i; i -> 0", ["can't depend on i"]),
        ("i, j in 0..3; (j, i) -> (0, 0)", ["place of i"]),
        ("i, j in 0..3; (i, j) -> 0", ["right side has 1 part"]),
        ("w in {sun, rain}; snu -> rain; w -> w: rest", ["snu"]),
        ("w in {sun, rain}; w -> rian", ["Did you mean 'rain'"]),
        ("w in {sun, rain}; w -> w + 1", ["is a word"]),
        ("i in 0..3; time = continuous; i -> 0: rest", ["no rest"]),
        ("i in 0..3; [go] i -> 0; [og] c += 1", ["'og'"]),
        ("i in 0..3; p = 1; assume = p < 1/2; i -> 0: p", ["false"]),
        ("i in 0..3; i -> __import__('os')", ["no function"]),
    ],
)
def test_refusal(text, words):
    with refused(*words):
        noted(text)


@pytest.mark.parametrize(
    "text",
    [
        "i in 0..5; D ~ Binomial(10^9, p); i -> min(D, 5)",
        "i in 0..5; D ~ Binomial(10^6, 1/2); i -> min(D, 5)",
        "i in 0..5; A ~ 1..10^5; B ~ 1..10^5; i -> min(A, B, 5)",
        "i in 0..5; i -> 0: 1/10^10^10; i -> i: rest",
        "i in 0..5; i -> min(factorial(10^30), binomial(10^30, 10^20))",
        "i in 0..1; i -> a0; " + "; ".join(f"a{k} = a{k + 1} + a{k + 1}" for k in range(40)),
    ],
)
def test_too_much_work_is_refused(text):
    with pytest.raises(eb.LimitError):
        noted(text)


def test_an_option_that_stays_put_keeps_each_value_of_its_draw():
    # There is 1 wait on average, with the variance 2, and each pays 0 or 2: 1·1 + 2·1² = 3.
    text = "k in 0..1; D ~ {0, 2}; [wait] 0 -> 0; [wait] c += D; [go] 0 -> 1"
    assert noted(text, strategy="random").accumulated("c").variance == 3


def test_notes():
    assert noted("i in 0..2; 0 -> 1").notes == ["A state that no line fits is absorbing: 1, 2."]
    assert "i*p" in noted("i in 0..1; i -> 0: ip; i -> 1: p; i -> i: rest").notes[0]
    assert "one symbol" in noted("i in 0..1; i -> 0: p_i; i -> 1: rest").notes[0]


def test_a_name_is_a_rule_and_a_value(command, tmp_path):
    assert eb.analyze(CLIMB, N=5).length.mean == 5 / p
    assert eb.analyze(CLIMB, values={"N": 2, "p": "1/N"}).length.mean == 4
    assert eb.analyze(CLIMB, p="1/(i + 1)").length.mean == 6
    assert eb.analyze(eb.analyze(CLIMB, N=5), p=0.5, start="N - 1").length.mean == 2
    assert eb.analyze(CLIMB.replace("N", "goal"), goal=4).length.mean == 4 / p
    (file := tmp_path / "climb.chain").write_text(CLIMB)
    assert command("ask", file, "--set", "N=5", "--set", "p=1/3", "length.mean").out == "15\n"
    (rules := tmp_path / "longer.toml").write_text('extends = "climb.chain"\nN = 7')
    assert eb.analyze(rules).length.mean == 7 / p
    rules.write_text(f'matrix = """\n{CLIMB}\n"""\n[values]\np = 0.25')
    assert eb.analyze(rules).length.mean == 12
    swept = command("sweep", file, "--set", "p=1/2", "--vary", "N=7..9", "length.mean").out
    assert [line.split() for line in swept.splitlines()[-3:]] == [
        ["7", "14"],
        ["8", "16"],
        ["9", "18"],
    ]


def test_it_pickles_as_its_text():
    stored = pickle.dumps(eb.analyze(EHRENFEST, N=6))
    assert b"models.formulas" not in stored
    assert dict(pickle.loads(stored).stationary) == {k: R(comb(6, k), 64) for k in range(7)}


def test_a_chain_with_draws_and_events_reads_back_from_its_export(tmp_path):
    shop = eb.analyze("x in 0..2; D ~ 0..3; x -> max(2 - D, 0); lost += max(D - 2, 0)")
    eb.export(shop, file := tmp_path / "shop.drn")
    assert shop.rate("lost") == noted(file).rate("lost") == R(1, 4)


def test_numbers_past_64_bits_stay_exact():
    text = "i in N..N + 2; N = 2^70; i -> N: 1/i^3; i -> min(i + 1, N + 2): rest"
    assert eb.analyze(text).matrix[1, 0] == Fraction(1, (2**70 + 1) ** 3)


def test_states_are_taken_in_parts(monkeypatch):
    monkeypatch.setattr("exactboard.models.formulas.rows.MOST_CASES", 16)
    monkeypatch.setattr("exactboard.models.formulas.draws.MOST_CASES", 16)
    rows = eb.analyze("i in 0..9; D ~ Binomial(i, 1/2); i -> D").matrix.tolist()
    assert rows == [[R(comb(i, j), 2**i) for j in range(10)] for i in range(10)]


@pytest.mark.parametrize("last", ["oo", "10^12"])
def test_the_first_steps_of_a_long_range_are_those_of_a_short_one(last):
    text = "i in 0..N; D ~ Binomial(i + 1, 1/3); i -> min(D + 1, N): 1/2; i -> i // 2: rest"
    for question in "after(4)[2]", "E(X5^2)", "P(X4 = 1 | X2 = 2)":
        assert eb.analyze(text, N=last).ask(question) == eb.analyze(text, N=20).ask(question)


def test_a_fault_beyond_the_first_steps_does_not_spoil_them():
    text = "i in 0..oo; i -> i + 1: 1 - i/100000; i -> i: i/100000"
    assert eb.analyze(text).after(2)[2] == R(99999, 100000)


def test_a_refusal_gives_the_range_of_negative_states():
    with refused("-3 to 3"):
        eb.analyze("i in -3..3; i -> -i").reaches(4)
