"""Time questions at one size and at ten times that: `python -m tests.benchmarks.growth`."""

import resource
import time
from multiprocessing import get_context

import exactboard as eb
from tests.benchmarks.boards import acyclic_game, board


def track(squares):
    return {"squares": squares, "jumps": board(squares, 60)}


def trap(squares):
    """A track where a player who lands on 10 is stuck."""
    return {
        "squares": squares,
        "jumps": board(squares, 60) | dict.fromkeys(range(10, 17), 10) | {3: 20, 20: 20},
    }


def loop(squares):
    return {"kind": "loop", "squares": squares, "jail": 3, "jumps": {30: "go to jail"}}


def walk(states):
    last = states - 1
    return {i: {max(i - 1, 0): "1/2", min(i + 1, last): "1/2"} for i in range(states)}


def star(ends):
    return {0: dict.fromkeys(range(1, ends + 1), f"1/{ends}")} | {
        i + 1: {i + 1: 1} for i in range(ends)
    }


WORK = [
    (track, 300, "length.mean length.variance length.median length.mode length.exactly(100)"),
    (track, 300, "visits[0] reaches(50) after(20)[50] shortest_wins.count classes[0].period"),
    (track, 300, "race(2).wins[1] graph matrix[0,1]"),
    (trap, 200, "ends given().length.mean given().visits[0] given().total('chute')"),
    (loop, 40, "long_run[5] return_time.mean"),
    (walk, 300, "stationary.top(1) is_reversible return_time.variance"),
    (star, 500, "outcomes.top(1) long_run.top(1)"),
    (acyclic_game, 2000, "length.mean length.longest"),
]


def measure(make, size, question):
    """Return the processor's seconds, and the megabytes that the work adds to the peak."""
    resource.setrlimit(resource.RLIMIT_AS, (6 * 2**30, 6 * 2**30))
    model = make(size)
    began, peak = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    eb.analyze(model).ask(question)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return time.process_time() - began, added // 1024


def main():
    # This loads the libraries, which each fork then has.
    eb.analyze(track(2000)).ask("length.mean + length.median + shortest_wins.count")
    print("| model | question | size | takes | at 10 times the size | ratio |\n|" + "---|" * 6)
    with get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        for make, size, questions in WORK:
            for question in questions.split():
                small, large = (pool.apply(measure, (make, n, question)) for n in (size, 10 * size))
                cells = " | ".join(f"{time:.2f} s, {memory} MB" for time, memory in (small, large))
                ratio = large[0] / small[0]
                print(
                    f"| {make.__name__} | `{question}` | {size} | {cells} | {ratio:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
