"""Time programs beside their targets: `python -m tests.benchmarks.programs`.

Each runs in a process of its own, after a small program has paid for the imports.
"""

import json
import random
import resource
import runpy
import time
from contextlib import redirect_stdout
from io import StringIO
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import exactboard as eb

SCRIPTS = Path(__file__).parents[1] / "data" / "programs"
TRIALS = 100_000


def two_tracks(side=317):
    x = y = steps = 0
    while x < side and y < side:
        roll = random.randint(1, 6)
        if roll <= 3:
            x += roll
        else:
            y += roll - 3
        steps += 1
    return steps


def ten_dice():
    dice, rolls = [random.randint(1, 6) for _ in range(10)], 1
    while not all(die == 6 for die in dice):
        dice = [die if die == 6 else random.randint(1, 6) for die in dice]
        rolls += 1
    return rolls


def ten_dice_in_place():
    dice, rolls = [0] * 10, 0
    while dice.count(6) < 10:
        for place in range(10):
            if dice[place] != 6:
                dice[place] = random.randint(1, 6)
        rolls += 1
    return rolls


def fifty_coupons():
    seen, boxes = set(), 0
    while len(seen) < 50:
        seen.add(random.randint(1, 50))
        boxes += 1
    return boxes


def endless_walk():
    x = steps = 0
    while x != 1:
        x += random.randint(1, 6) - random.randint(1, 6)
        steps += 1
    return steps


LARGE = {
    "100,000 states with 6 ways from each": (two_tracks, "15 s, 1 GB"),
    "ten dice in a list": (ten_dice, "20 s"),
    "the same, rolled in place": (ten_dice_in_place, "20 s"),
    "too many states: a set": (fifty_coupons, "30 s, 2 GB"),
    "too many states: 36 ways from each": (endless_walk, "30 s, 2 GB"),
}


def answered(function, question, rules):
    """Return the processor's seconds, the peak in megabytes, and whether it was refused."""
    resource.setrlimit(resource.RLIMIT_AS, (6 * 2**30, 6 * 2**30))
    eb.analyze(two_tracks, side=3).ask("result.at_most(2) + result.variance")
    began, is_refused = time.process_time(), False
    try:
        eb.analyze(function, **rules).ask(question)
    except eb.ExactboardError:
        is_refused = True
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return time.process_time() - began, peak, is_refused


def script(entry):
    """Return the seconds for an entry's answer, and for the script's own trials."""
    function = runpy.run_path(SCRIPTS / entry["file"])[entry["function"]]
    seconds, _, _ = answered(function, entry["ask"], entry.get("rules", {}))
    began = time.process_time()
    with redirect_stdout(StringIO()):
        for _ in range(TRIALS // 10):
            function()
    return seconds, 10 * (time.process_time() - began)


def main():
    entries = json.loads((SCRIPTS / "answers.json").read_text(encoding="utf-8"))
    firsts = {x["file"]: x for x in reversed(entries) if "refused_line" not in x}
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        times = dict(zip(firsts, pool.map(script, firsts.values(), 1), strict=True))
        slowest = max(times, key=times.get)
        ratios = {name: trials / ours for name, (ours, trials) in times.items()}
        print(f"{len(times)} scripts: the median is {median(x for x, _ in times.values()):.2g} s")
        print(f"  the slowest is {slowest}, {times[slowest][0]:.2g} s (the target is 3 s)")
        print(f"  {TRIALS:,} trials take {median(ratios.values()):.3g} times as long, as a median")
        print(f"  the trials are sooner for: {[x for x in ratios if ratios[x] < 1] or 'none'}")
        for name, (function, target) in LARGE.items():
            seconds, peak, is_refused = pool.apply(answered, (function, "result.mean", {}))
            verb = "refused" if is_refused else "answered"
            print(f"{name}: {verb} in {seconds:.3g} s, {peak} MB (the target is {target})")


if __name__ == "__main__":
    main()
