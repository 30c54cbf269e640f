"""Time exactboard beside its peers: `python -m tests.benchmarks [WORD...]`.

Words choose the rows whose names hold them. It exits with 1 if two answers differ.
"""

import compileall
import json
import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from operator import itemgetter
from pathlib import Path

import exactboard as eb
from exactboard.expressions.reading import scalar
from exactboard.games.catalogue import rules_text
from tests.benchmarks.boards import rules_file

PEER_SECONDS, OUR_SECONDS, BYTES = 60, 900, 6 * 2**30
LOADED = 'extends = "chutes-and-ladders"\n[dice]\n6 = "p"\n' + "".join(
    f'{face} = "(1-p)/5"\n' for face in range(1, 6)
)
BOARDS = {"1,000 far": (1000, 1000), "3,000 near": (3000, 60), "10,000 near": (10_000, 60)}
BOARDS |= {"10,000 far": (10_000, 10_000), "100,000 near": (100_000, 60)}
GAME, IMPORTS = "chutes-and-ladders", "import sympy, networkx"
FOLDER = tempfile.TemporaryDirectory()


def saved(name, text):
    file = Path(FOLDER.name) / name.replace(" ", "-")
    file.write_text(text)
    return str(file)


@cache
def rules(name):
    if name in BOARDS or name == "warm":
        return saved(f"{name}.toml", rules_file(*BOARDS.get(name, (400, 60))))
    return saved(f"{name}.toml", LOADED if name == "loaded" else rules_text(name))


def drn(name):
    """Storm's file of the same chain. For Monopoly, Illinois Avenue is labelled."""
    game, file = eb.analyze(rules(name)).by_roll, rules(name).replace(".toml", ".drn")
    eb.export(game, file)
    text = Path(file).read_text()
    for number, state in enumerate(game.states if name == "monopoly" else ()):
        if getattr(state, "square", state) == 24:
            text = text.replace(f"state {number} [1]", f"state {number} [1] asked")
    Path(file).write_text(text)
    return file


def two_players(name):
    """A PRISM program of the product chain, which is how a model checker races."""
    graph, last = eb.analyze(rules(name)).graph, eb.analyze(rules(name)).absorbing[0]
    lines = ["dtmc", "module race", f"a : [0..{last}]; b : [0..{last}]; t : [0..1];"]
    for turn, own in enumerate("ab"):
        for square in (each for each in graph if each != last):
            ways = graph.out_edges(square, data="probability")
            moves = " + ".join(f"{x} : ({own}'={end}) & (t'={1 - turn})" for _, end, x in ways)
            lines.append(f"[] t={turn} & {own}={square} & a<{last} & b<{last} -> {moves};")
    lines += [f"[] a={last} | b={last} -> true;", "endmodule", f'label "first" = a={last};']
    return saved(f"{name}.prism", "\n".join(lines))


@cache
def timed(side, job, file, warm):
    """Return a worker's findings, or None if it ran out of time or memory."""
    try:
        ran = subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.workers", side, job, file, warm],
            capture_output=True,
            text=True,
            timeout=OUR_SECONDS if side == "ours" else PEER_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES)),
        )
    except subprocess.TimeoutExpired:
        return None
    if ran.returncode:
        sys.exit(f"{side} failed on {job}: {ran.stderr[-500:]}")
    return json.loads(ran.stdout.splitlines()[-1])


def ours(job, name):
    return timed(
        "ours",
        job,
        rules(name),
        rules("warm" if name in BOARDS else "hi-ho-cherry-o" if job == "race" else name),
    )


def storm(job, name):
    return timed("storm", job, drn(name), drn(name if job == "shares" else GAME))


def command(*arguments):
    """Time a whole command and the bare imports by turns, so that both meet the same load."""
    lines = (
        [Path(sys.executable).with_name("exactboard"), *arguments],
        [sys.executable, "-c", IMPORTS],
    )
    times = [], []
    for _ in range(15):
        for line, own in zip(lines, times, strict=True):
            began = time.perf_counter()
            subprocess.run(line, check=True, capture_output=True)
            own.append(time.perf_counter() - began)
    return [{"seconds": min(each)} for each in times]


def versus_storm(job, name, theirs=None):
    rounds = [(ours(job, name), storm(job, theirs or name))]
    # A whole process can meet a slow spell, so quick rivals take several turns each.
    while len(rounds) < 4 and rounds[0][1] and rounds[0][1]["seconds"] < 0.1:
        timed.cache_clear()
        rounds.append((ours(job, name), storm(job, theirs or name)))
    sides = zip(*rounds, strict=True)
    return [min(side, key=itemgetter("seconds")) if side[1:] else side[0] for side in sides]


def versus_icepool():
    return ours("mean", GAME), timed("icepool", "mean", rules(GAME), rules(GAME))


def versus_mean(name):
    return ours("variance", name), ours("mean", name)


def race():
    programs = two_players(GAME), two_players("hi-ho-cherry-o")
    return ours("race", GAME), timed("storm", "race", *programs)


def acyclic():
    return [timed("ours", "acyclic", size, "1000") for size in ("100000", "10000")]


# Each row: its name, what it is set against, whether the answers must agree, and its work.
ROWS = [
    *((f"mean, {x}", "Storm", True, partial(versus_storm, "mean", x)) for x in [GAME, *BOARDS][:4]),
    (f"mean, {GAME}", "icepool", True, versus_icepool),
    (
        "mean, 10,000 far",
        "Storm, 1,000 far",
        False,
        partial(versus_storm, "mean", "10,000 far", "1,000 far"),
    ),
    *((f"variance, {x}", "our mean", False, partial(versus_mean, x)) for x in [GAME, *BOARDS]),
    ("monopoly, every share", "Storm, one", True, partial(versus_storm, "shares", "monopoly")),
    ("loaded die, mean in p", "Storm", True, partial(versus_storm, "symbol", "loaded")),
    ("two players, exact", "Storm", True, race),
    ("acyclic game, 100,000 states", "10,000 states", False, acyclic),
    ("command ask", IMPORTS, False, partial(command, "ask", GAME, "length.mean")),
    ("command --help", IMPORTS, False, partial(command, "--help")),
]


def cell(found):
    if found is None:
        return "no answer in time"
    memory = f", {found['megabytes']:.0f} MB" if "megabytes" in found else ""
    return f"{found['seconds']:.3g} s{memory}"


def main(words):
    differences = 0
    # An installed package comes compiled, and a clone may not be.
    compileall.compile_dir(Path(eb.__file__).parent, quiet=1)
    print(
        "| work | exactboard | against | that takes | its time over ours | answers |\n|"
        + "---|" * 6
    )
    for name, rival, compared, work in ROWS:
        if words and not any(word in name for word in words):
            continue
        mine, theirs = work()
        ratio = f"{theirs['seconds'] / mine['seconds']:.3g}" if mine and theirs else ""
        same = ""
        if compared and mine and theirs:
            same = "identical" if scalar(mine["answer"]) == scalar(theirs["answer"]) else "DIFFER"
        differences += same == "DIFFER"
        print(
            f"| {name} | {cell(mine)} | {rival} | {cell(theirs)} | {ratio} | {same} |", flush=True
        )
    return int(bool(differences))


sys.exit(main(sys.argv[1:]))
