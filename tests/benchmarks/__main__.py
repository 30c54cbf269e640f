"""Time exactboard beside its peers: `python -m tests.benchmarks [--set FOLDER] [WORD...]`.

It exits with 1 if two answers differ. To add a row, put it in `ROWS`; work of a new sort needs a
function in workers.py too.
"""

import argparse
import compileall
import json
import lzma
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import exactboard as eb
from exactboard.boards.catalogue import rules_text
from exactboard.numbers.reading import scalar
from tests.benchmarks import cards, observed
from tests.benchmarks.boards import rules_file
from tests.benchmarks.large import decimal_matrix

PEER_SECONDS, OUR_SECONDS, BYTES = 60, 900, 6 * 2**30
LOADED = 'extends = "chutes-and-ladders"\n[dice]\n6 = "p"\n' + "".join(
    f'{face} = "(1-p)/5"\n' for face in range(1, 6)
)
BOARDS = {"1,000 far": (1000, 1000), "3,000 near": (3000, 60), "10,000 near": (10_000, 60)}
BOARDS |= {"10,000 far": (10_000, 10_000), "100,000 near": (100_000, 60)}
LARGE = Path(__file__).with_name("large.py")
GRID, RUIN = f"{LARGE}:grid", f"{LARGE}:ruin"
CHIPS = f"{LARGE.parents[2] / 'examples' / 'left_center_right.py'}:left_center_right"
GAME, IMPORTS = "chutes-and-ladders", "import sympy, networkx"
FOLDER = tempfile.TemporaryDirectory()


def saved(name, text):
    file = Path(FOLDER.name) / name.replace(" ", "-")
    file.write_text(text)
    return str(file)


@cache
def rules(name):
    if name == "small":
        return saved("small.toml", rules_file(20, 10))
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
    """Return a worker's findings, which have no `seconds` if it refused or ran out of time."""
    try:
        ran = subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.workers", side, job, file, warm],
            capture_output=True,
            text=True,
            # As the command has it. An idle thread spins, which would count as the work's time.
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            timeout=PEER_SECONDS if side in ("storm", "sound", "icepool") else OUR_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES)),
        )
    except subprocess.TimeoutExpired:
        return {}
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


def by_turns(mine, theirs):
    """Return each side's best. A whole process can meet a slow spell, so quick ones take turns."""
    rounds = [(mine(), theirs())]
    while len(rounds) < 4 and all("seconds" in x for x in rounds[-1]):
        if rounds[0][1]["seconds"] >= 0.1:
            break
        timed.cache_clear()
        rounds.append((mine(), theirs()))
    sides = zip(*rounds, strict=True)
    return [min(side, key=lambda x: x.get("seconds", OUR_SECONDS)) for side in sides]


def versus_storm(job, name, theirs=None):
    return by_turns(partial(ours, job, name), partial(storm, job, theirs or name))


def from_set(folder, model, digits=None):
    """Both sides read the same unpacked file, and go from there to a fraction or to decimals."""
    packed = folder / model["file"]
    with (lzma.open if packed.suffix == ".xz" else open)(packed, "rt") as text:
        file = saved(packed.name.removesuffix(".xz"), text.read())
    job = json.dumps([model["ask"], model["rules"], *[digits] * bool(digits)])
    return by_turns(
        partial(timed, "proved" if digits else "asked", job, file, file),
        partial(timed, "sound" if digits else "storm", model["storm"], file, file),
    )


def of_function(function, question, size, warm, digits=None, **rules):
    """Time a question about what a function in a file makes of some parameters."""
    job = json.dumps([question, rules, *[digits] * bool(digits)])
    models = (f"{function} {json.dumps(each)}" for each in (size, warm))
    return timed("proved" if digits else "asked", job, *models)


def best_play(name, question, rules, digits=None):
    """Time a catalogue game, after a small one of the same kind."""
    module = name.replace("-", "_")
    function = f"{Path(eb.__file__).parent / 'boards' / 'catalogue' / module}.py:{module}"
    small = {"pig": {"target": 20}, "shut-the-box": {"tiles": 7}, "orchard": {"fruit": 4}}[name]
    return of_function(function, question, rules, rules | small, digits)


def on_board(name, question, changes, digits=None):
    job = json.dumps([question, changes, *[digits] * bool(digits)])
    return timed("proved" if digits else "asked", job, rules(name), rules("small"))


def near_mean(squares):
    file = saved(f"near-{squares}.toml", rules_file(squares, 60))
    return timed("proved", json.dumps(["length.mean", {}, 15]), file, rules("warm"))


def one_entry():
    questions = "fundamental[0, 0]", "length.mean"
    models = rules("1,000 far"), rules("warm")
    return [timed("asked", json.dumps([each, {}]), *models) for each in questions]


def conditioned_total(states):
    sizes = ({"states": n, "chance": "2/5"} for n in (states, 300))
    return of_function(RUIN, "given(0).total('won')", *sizes)


def report(model):
    """Return the processor's time for the whole command, at the best of three."""
    line, times = [sys.executable, "-m", "exactboard", "report", model], []
    for _ in range(3):
        before = os.times()
        subprocess.run(line, check=True, capture_output=True)
        times.append(sum(os.times()[2:4]) - sum(before[2:4]))
    return {"seconds": min(times)}


def matrix_report(states, absorbing):
    return report(saved(f"matrix-{states}-{absorbing}.csv", decimal_matrix(states, absorbing)))


def exploring(kind):
    return [timed(side, kind, "200000", "1000") for side in ("explored", "bare")]


def versus_icepool():
    return ours("mean", GAME), timed("icepool", "mean", rules(GAME), rules(GAME))


def versus_mean(name):
    return ours("variance", name), ours("mean", name)


def race():
    programs = two_players(GAME), two_players("hi-ho-cherry-o")
    return ours("race", GAME), timed("storm", "race", *programs)


def acyclic():
    return [timed("ours", "acyclic", size, "1000") for size in ("100000", "10000")]


class Row(NamedTuple):
    """`work` returns our findings and the rival's. A row with a `kind` counts in its mean.

    With `digits`, our answer is a decimal of so many.
    """

    name: str
    rival: str
    work: Callable
    same_answer: bool = True
    published: str | None = None
    kind: str | None = None
    digits: int | None = None


def with_target(name, seconds, work, **more):
    """Return a row whose rival is the time that it should keep within."""
    return Row(name, "the target", lambda: (work(), {"seconds": seconds}), **more)


BUMP = {"occupied": "bump"}
# Each has a name, a target in seconds, any known answer, a board, a question, rules and digits.
REAL_BOARDS = [
    ("Goose for 2, exact", 5, None, "goose", "race(2).wins[1]", {}, None),
    ("bumping for 2, exact", 8, None, GAME, "race(2).wins[1]", BUMP, None),
    ("bumping for 2, decimals", 1, "0.505496653288", GAME, "race(2).wins[1]", BUMP, 12),
    ("Goose for 3, 12 digits", 30, "0.345959804736", "goose", "race(3).wins[1]", {}, 12),
    ("bumping for 3, 10 digits", 120, None, GAME, "race(3).wins[1]", BUMP, 10),
    ("jump_effects, 1,000 far", 5, None, "1,000 far", "jump_effects()", {}, 15),
]
# Each has a name, a target in seconds, any short published answer, a game, a question and rules.
BEST_PLAY = [
    ("Shut the Box", 1, "466473281/6530347008", "shut-the-box", "outcomes[0]", {}),
    ("solitaire Pig", 3, None, "pig", "length.mean", {"players": 1}),
    ("Orchard", 5, None, "orchard", "outcomes['win']", {}),
    ("Pig as a fraction", 600, None, "pig", "outcomes[1]", {}),
]
ROWS = [
    *(Row(f"mean, {x}", "Storm", partial(versus_storm, "mean", x)) for x in [GAME, *BOARDS][:4]),
    Row(f"mean, {GAME}", "icepool", versus_icepool),
    Row(
        "mean, 10,000 far",
        "Storm, 1,000 far",
        partial(versus_storm, "mean", "10,000 far", "1,000 far"),
        same_answer=False,
    ),
    *(Row(f"variance, {x}", "our mean", partial(versus_mean, x), False) for x in [GAME, *BOARDS]),
    Row("monopoly, every share", "Storm, one", partial(versus_storm, "shares", "monopoly")),
    Row("loaded die, mean in p", "Storm", partial(versus_storm, "symbol", "loaded")),
    Row("two players, exact", "Storm", race),
    Row("acyclic game, 100,000 states", "10,000 states", acyclic, False),
    *(
        Row(f"exploring 200,000 states, {x}", "a bare loop", partial(exploring, x))
        for x in ("ints", "tuples", "Moves")
    ),
    with_target(
        "decimals, Left-Center-Right for 5, every seat",
        10,
        partial(of_function, CHIPS, "outcomes", {"players": 5}, {"players": 3}, 12),
        published="0.193706527740",
        digits=12,
    ),
    with_target(
        "decimals, mean of a 316 × 316 grid",
        5,
        partial(of_function, GRID, "length.mean", {"side": 316}, {"side": 20}, 12),
    ),
    with_target("decimals, mean of 1,000,000 near", 30, partial(near_mean, 10**6)),
    Row(
        "decimals, growth to 1,000,000 near",
        "100,000 near",
        lambda: (near_mean(10**6), near_mean(10**5)),
        same_answer=False,
    ),
    with_target("report, 100 × 100 grid", 5, partial(report, GRID)),
    *(
        with_target(
            f"report, {n:,} states of decimals, {k} absorbing", x, partial(matrix_report, n, k)
        )
        for n, x in ((1000, 4), (5000, 20))
        for k in (0, 2)
    ),
    Row("fundamental[0, 0], 1,000 far", "our mean", one_entry, False),
    Row(
        "given(0).total, ruin of 10,000 states",
        "1,000 states",
        lambda: (conditioned_total(10_000), conditioned_total(1000)),
        same_answer=False,
    ),
    with_target(
        "ruin of 1,000 states, mean in p",
        5,
        partial(of_function, RUIN, "length.mean", {"states": 1000}, {"states": 10}),
        same_answer=False,
    ),
    *(
        with_target(
            f"boards, {name}", x, partial(on_board, *work), published=known, digits=work[-1]
        )
        for name, x, known, *work in REAL_BOARDS
    ),
    *(
        with_target(f"best play, {name}", seconds, partial(best_play, *work), published=published)
        for name, seconds, published, *work in BEST_PLAY
    ),
    with_target(
        "best play, Pig to 15 digits",
        60,
        partial(best_play, "pig", "outcomes[1]", {}, 15),
        published="0.530592725273747",
        digits=15,
    ),
    with_target(
        "a formula of 1,000,000 states, built and stepped once",
        10,
        partial(of_function, f"{LARGE}:urn", "after(1)[1]", {"balls": 999_999}, {"balls": 999}),
        published="1",
    ),
    *(
        with_target(
            f"20 cards from 70, {x.__name__.replace('_', ' ')}",
            5,
            partial(
                of_function,
                f"{cards.__file__}:{x.__name__}",
                "outcomes.mean",
                {"size": 20},
                {"size": 2},
            ),
            published=cards.MEAN_OF_20,
        )
        for x in cards.SPELLINGS
    ),
    Row("command ask", IMPORTS, partial(command, "ask", GAME, "length.mean"), False),
    Row("command --help", IMPORTS, partial(command, "--help"), False),
    *(with_target(*each) for each in observed.TARGETS),
]


def rows_of_set(folder):
    """Return a row for each model that the folder's answers.json lists, and two for a DTMC."""
    models = json.loads((folder / "answers.json").read_text(encoding="utf-8"))
    runs = [(model, model["kind"], None) for model in models]
    runs += [(model, "decimals", 15) for model in models if model["kind"] == "dtmc"]
    return [
        Row(
            f"{kind}, {model['file'].partition('.drn')[0]}",
            "Storm, sound floats" if digits else "Storm",
            partial(from_set, folder, model, digits),
            published=model["exact"],
            kind=kind,
            digits=digits,
        )
        for model, kind, digits in runs
    ]


def cell(found):
    if "seconds" not in found:
        return f"refused: {found['refused']}" if "refused" in found else "no answer in time"
    units = {"megabytes": "MB", "bytes an edge": "bytes an edge"}
    memory = (f", {found[key]:.0f} {unit}" for key, unit in units.items() if key in found)
    return f"{found['seconds']:.3g} s{''.join(memory)}"


def agree(ours, theirs, digits):
    return abs(ours - theirs) * 10 ** (digits - 1) <= abs(theirs) if digits else ours == theirs


def agreement(row, mine, theirs):
    """Compare whichever answers there are: ours, the rival's, and the published one."""
    given = {
        "ours": mine.get("answer"),
        row.rival: theirs.get("answer"),
        "published": row.published,
    }
    answers = {whose: scalar(x) for whose, x in given.items() if x and row.same_answer}
    if len(answers) < 2:
        return ""
    first, *others = answers
    # Storm's floats are good to about six digits.
    digits = {"published": row.digits, row.rival: 6} if row.digits else {}
    if differing := [x for x in others if not agree(answers[first], answers[x], digits.get(x))]:
        return f"DIFFER: {first} from {' and '.join(differing)}"
    return " = ".join(answers) if row.published else "identical"


def summary(kind, ratios):
    timed_both = [ratio for ratio in ratios if ratio]
    words = f"{kind}: both answered {len(timed_both)} of {len(ratios)}"
    if not timed_both:
        return f"{words}."
    return (
        f"{words}, and exactboard won {sum(ratio > 1 for ratio in timed_both)} of those. Storm's "
        f"time over ours has the geometric mean {geometric_mean(timed_both):.3g}."
    )


def main():
    parser = argparse.ArgumentParser(description="Time exactboard beside its peers.")
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold one of these")
    parser.add_argument(
        "--set", type=Path, metavar="FOLDER", help="run the models in FOLDER/answers.json instead"
    )
    given = parser.parse_args()
    if given.set and not (given.set / "answers.json").is_file():
        parser.error(f"{given.set} has no answers.json to list its models")
    rows = rows_of_set(given.set) if given.set else ROWS
    rows = [row for row in rows if any(word in row.name for word in given.words or [""])]
    if not rows:
        parser.error("no row's name holds any of these words")
    # An installed package comes compiled, and a clone may not be.
    compileall.compile_dir(Path(eb.__file__).parent, quiet=1)
    print("| work | exactboard | against | that takes | its time over ours | answers |")
    print("|" + "---|" * 6)
    differ, ratios = False, {}
    for row in rows:
        mine, theirs = row.work()
        both = "seconds" in mine and "seconds" in theirs
        ratio = theirs["seconds"] / mine["seconds"] if both else None
        shown = f"{ratio:.3g}" if ratio else ""
        if row.kind:
            ratios.setdefault(row.kind, []).append(ratio)
            shown += (", won" if ratio > 1 else ", lost") if ratio else ""
        same = agreement(row, mine, theirs)
        differ |= same.startswith("DIFFER")
        cells = row.name, cell(mine), row.rival, cell(theirs), shown, same
        print(f"| {' | '.join(cells)} |", flush=True)
    for kind, own in ratios.items():
        print(f"\n{summary(kind, own)}")
    return int(differ)


if __name__ == "__main__":
    sys.exit(main())
