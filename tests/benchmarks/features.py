"""Time features through Python and the command: `python -m tests.benchmarks.features [WORD...]`.

Each is timed on a small input and on one ten times as large, in a fresh process and in processor
seconds. Python's time begins once a first, trivial question has been answered.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import exactboard as eb
from exactboard.present.answers import as_lines

FOLDER = tempfile.TemporaryDirectory()
SECONDS = 60


def saved(name, text):
    path = Path(FOLDER.name, name)
    path.write_text(text)
    return str(path)


def script(goal):
    """A race to a goal, in which a 1 halves the score."""
    text = f"""import random
def play():
    score = turns = 0
    while score < {goal}:
        roll = random.randint(1, 6)
        score = score // 2 if roll == 1 and score < 40 else score + roll
        turns += 1
    return turns
"""
    return saved(f"race{goal}.py", text) + ":play"


def chooser(goal):
    text = f"""import random, exactboard as eb
def play():
    score = turns = 0
    while score < {goal}:
        score += 2 if eb.choose(["walk", "roll"]) == "walk" else random.randint(0, 5)
        turns += 1
    return turns
"""
    return saved(f"chooser{goal}.py", text) + ":play"


def stock(size):
    return f"x in 0..{size}; D ~ Binomial(4, 1/3); x -> x - D if x >= 4; x -> {size} - D if x < 4"


def urn(size):
    return f"i in 0..{size}; i -> i + 1: 1 - i/{size}; i -> i - 1: i/{size}"


def ring(size):
    return f"i in 0..{size - 1}; i -> (i + 1) % {size}: 1/2; i -> (i - 1) % {size}: 1/2"


def batches(size):
    """A queue that is served in batches, whose characteristic equation has so many roots."""
    return f"x in 0..oo; x -> x + 1: 1/2; x -> max(x - {size}, 0): 1/2"


def ruin(size):
    inside = f"if 0 < i < {size}"
    return f"i in 0..{size}; start = 1; i -> i + 1: p {inside}; i -> i - 1: rest {inside}"


def graph(size):
    source = random.Random(size)
    edges = [(k, source.randrange(k)) for k in range(1, size) for _ in range(2)]
    return saved(f"graph{size}.chain", "\n".join(f"v{a} -- v{b}" for a, b in edges))


def log(size):
    draw = random.Random(size).choice
    rows = (f"p{k // 20},2024-01-{k % 20 + 1:02},{draw('abcdefgh')}x\n" for k in range(size))
    return saved(f"log{size}.csv", "patient,date,status\n" + "".join(rows))


def signs(size):
    return str([k * k % 7 % 2 for k in range(size)])


def machine(size):
    lines = f"[run] w -> min(w + 1, {size}): 1/4; [run] w -> w: rest; [run] gain += {size} - w"
    return f"w in 0..{size}; {lines}; [mend] w -> 0; [mend] gain -= 5"


def shares(size):
    return "(" + ", ".join([f"1/{size}"] * size) + ")"


def ask(model, question, **rules):
    return "ask", model, rules, [question]


def act(action, model, *arguments, **rules):
    return action, model, rules, list(arguments)


GENERAL = "i in 0..N; i -> i + 1: p if 0 < i < N; i -> i - 1: 1 - p if 0 < i < N"
HIDDEN, EMITS = "[0.6 0.3 0.1; 0.2 0.5 0.3; 0.3 0.3 0.4]", "[0.9 0.1; 0.5 0.5; 0.2 0.8]"
WALK = "i in -oo..oo; start = 0; i -> i + 2: 1/3; i -> i - 1: 2/3"
FAMILY = {"offspring": "Binomial(3, 2/5)"}

# Each has a name, its small size, and the work at a size.
FEATURES = [
    ("program, goal", 200, lambda n: ask(script(n), "result.mean")),
    ("program, median", 200, lambda n: ask(script(n), "result.median")),
    ("program, choices", 200, lambda n: ask(chooser(n), "result.mean", minimize="result.mean")),
    ("program, report", 200, lambda n: act("report", script(n))),
    ("program, simulate", 1000, lambda n: act("simulate", script(60), n)),
    ("dice, keep 3 of", 4, lambda n: ask(f"{n}d8k3", "dice.mean")),
    ("dice, exploding", 4, lambda n: ask(f"{n}d6!", f"dice.at_least({5 * n})")),
    ("formula, states", 500, lambda n: ask(stock(n), "stationary[0]")),
    ("formula, decimals", 10_000, lambda n: ask(stock(n), "approximate(15).stationary[0]")),
    ("formula, report", 100, lambda n: act("report", stock(n))),
    ("formula, derive", 7, lambda n: act("derive", urn(n), "stationary")),
    ("formula, export", 1000, lambda n: act("export", stock(n), saved("out.drn", ""))),
    ("graph, vertices", 50, lambda n: ask(graph(n), "starting_at('v0').time_to('v7').mean")),
    ("infinite, steps", 100, lambda n: ask(WALK, f"after({n}).variance")),
    ("infinite, batch", 3, lambda n: ask(batches(n), "stationary.mean")),
    ("infinite, plot", 2, lambda n: act("plot", batches(n), saved("out.png", ""))),
    ("general N, start", 3, lambda n: ask(GENERAL, f"starting_at({n}).length.mean")),
    (
        "queue, servers",
        10,
        lambda n: ask("queue", "stationary.mean", arrival=n - 1, service=1, servers=n),
    ),
    ("queue, report", 10, lambda n: act("report", "queue", arrival=n - 1, service=1, servers=n)),
    (
        "queue, derive",
        3,
        lambda n: act("derive", "queue", "stationary", arrival=2, service=1, servers=n),
    ),
    ("queue, simulate", 10_000, lambda n: act("simulate", "queue", n, arrival=1, service=2)),
    ("branching, children", 3, lambda n: ask("branching", "ends", offspring=f"Binomial({n}, 1/2)")),
    (
        "branching, generations",
        50,
        lambda n: ask("branching", f"approximate(15).after({n})[4]", **FAMILY),
    ),
    ("solve, states", 10, lambda n: ask(ruin(n), "solve(outcomes[0] = 1/2, p)")),
    ("argmax, states", 6, lambda n: ask(ruin(n), "argmax(length.mean, p)")),
    ("exp, states", 30, lambda n: ask(ruin(n), "length.mean", p="exp(-1/2)")),
    ("lumped, states", 1000, lambda n: ask(ring(n), f"lumped(min(X, {n} - X)).stationary[0]")),
    (
        "horizon, steps",
        20,
        lambda n: ask(machine(30), "total('gain')", maximize="total('gain')", horizon=n),
    ),
    ("fit, rows", 20_000, lambda n: ask(log(n), "stationary")),
    ("filtered, list", 100, lambda n: ask(HIDDEN, f"filtered({signs(n)})", emits=EMITS)),
    (
        "likeliest path, list",
        100,
        lambda n: ask(HIDDEN, f"likeliest_path({signs(n)})", emits=EMITS),
    ),
    ("limit, states", 20, lambda n: ask(stock(n), "(matrix^oo)[0, 1]")),
    ("Kolmogorov, states", 4, lambda n: ask("queue", "forward_equations", capacity=n)),
    ("check, entries", 100, lambda n: act("check", ring(n), "stationary", shares(n))),
    ("check, formula", 3, lambda n: act("check", urn(n), "E(X[n])", f"{n}/2 (1 - (1 - 2/{n})^n)")),
]


def in_python(action, model, rules, arguments):
    as_lines(eb.analyze("[1/2 1/2; 0 1]").ask("length.mean"), 15)
    began = time.process_time()
    if model.endswith(".py:play"):
        sys.path.append(str(Path(model).parent))
        model = import_module(Path(model).stem).play
    analysis = eb.analyze(model, **rules)
    if action == "ask":
        as_lines(analysis.ask(*arguments), 15)
    elif action == "plot":
        eb.plot(analysis).savefig(*arguments)
    else:
        str(getattr(eb, action)(analysis, *arguments))
    return time.process_time() - began


def command_line(action, model, rules, arguments):
    flag = {"simulate": ["--trials"], "export": ["-o"], "plot": ["-o"]}.get(action, [])
    settings = [word for name, x in rules.items() for word in ("--set", f"{name}={x}")]
    return ["-m", "exactboard", action, model, *flag, *map(str, arguments), *settings]


def run(*arguments):
    """Return a process's output and its processor time. A failure ends the benchmark's row."""
    before = os.times()
    ran = subprocess.run(
        [sys.executable, *arguments],
        capture_output=True,
        text=True,
        timeout=SECONDS,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )
    if ran.returncode:
        raise RuntimeError((ran.stderr or ran.stdout).strip().splitlines()[-1][:200])
    return ran.stdout, sum(os.times()[2:4]) - sum(before[2:4])


def row(name, small, work):
    jobs = work(small), work(10 * small)
    module = "-W", "ignore", "-m", "tests.benchmarks.features", "--job"
    try:
        times = [float(run(*module, json.dumps(job))[0]) for job in jobs]
        times += [run(*command_line(*job))[1] for job in jobs]
    except (RuntimeError, subprocess.TimeoutExpired) as error:
        return f"| {name} | {small:,} | {str(error)[-200:]} |"
    return f"| {name} | {small:,} | " + " | ".join(f"{x:.2f}" for x in times) + " |"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        print(in_python(*json.loads(sys.argv[2])))
    else:
        print("| feature | size | Python | ten times | command | ten times |")
        for feature in FEATURES:
            if not sys.argv[1:] or any(word in feature[0] for word in sys.argv[1:]):
                print(row(*feature), flush=True)
