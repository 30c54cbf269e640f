"""Fitting a long log, a hidden chain with a long list, and a long horizon on many states."""

import random
import tempfile
import time
from pathlib import Path

import exactboard as eb


def processor_time(work):
    began = time.process_time()
    work()
    return {"seconds": time.process_time() - began}


def from_file(text, work):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.csv")
        path.write_text(text)
        return processor_time(lambda: work(path))


def fitting(observations=1_000_000, states=50):
    """A log of subjects with 100 observations each."""
    draw = random.Random(1).randrange
    rows = (f"{k // 100},{k % 100},s{draw(states)}\n" for k in range(observations))
    return from_file("id,time,state\n" + "".join(rows), lambda path: eb.fit(path).matrix)


def per_cent_rows(source, rows, columns):
    cuts = ([0, *sorted(source.sample(range(1, 100), columns - 1)), 100] for _ in range(rows))
    return [[f"{x[k + 1] - x[k]}/100" for k in range(columns)] for x in cuts]


def hidden(observations, states=10):
    """Filtering, smoothing and the likeliest path, all to 15 digits."""
    source = random.Random(2)
    matrix, emits = per_cent_rows(source, states, states), per_cent_rows(source, states, 6)
    seen = [source.randrange(6) for _ in range(observations)]

    def work():
        chain = eb.analyze(matrix, emits=emits).approximate(15)
        tables = chain.filtered(seen), chain.smoothed(seen, observations // 2)
        return [*map(eb.text, tables), str(chain.likeliest_path(seen).probability)]

    return processor_time(work)


def horizon(steps=100, states=10_000):
    """Two actions in each state, each of which leads to three states anywhere."""
    source, rows = random.Random(3), ["from,action,to,probability,reward\n"]
    for state in range(states):
        for action in "ab":
            reward, targets = source.randrange(10), source.sample(range(states), 3)
            ways = zip(targets, ("0.2", "0.3", "0.5"), strict=True)
            rows += [f"{state},{action},{target},{p},{reward}\n" for target, p in ways]

    def work(path):
        best = eb.analyze(path, start=0, maximize="total('reward')", horizon=steps)
        return str(best.approximate(15).total("reward"))

    return from_file("".join(rows), work)


# Each has a name, a target in seconds, and the work.
TARGETS = [
    ("fitting 1,000,000 observations of 50 states", 3, fitting),
    ("a hidden chain, 1,000 observations, 15 digits", 3, lambda: hidden(1000)),
    ("a hidden chain, 10,000 observations, 15 digits", 30, lambda: hidden(10_000)),
    ("horizon of 100 on 10,000 states, 15 digits", 10, horizon),
]
