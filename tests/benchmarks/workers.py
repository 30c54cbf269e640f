"""One timing in a process of its own: `python -m tests.benchmarks.workers SIDE JOB FILE WARM`.

It prints JSON. Imports and a first call, on the small model WARM, are left out of the time.
"""

import json
import resource
import sys
import time
import tomllib
from pathlib import Path


def ours(job, file):
    import exactboard as eb

    if job == "acyclic":
        from tests.benchmarks.boards import acyclic_game

        return eb.analyze(acyclic_game(int(file))).length.mean
    game = eb.analyze(file)
    if job == "shares":
        return dict(game.by_roll.long_run)[24]
    return game.ask(
        {"variance": "length.variance", "race": "race(2).wins[1]"}.get(job, "length.mean")
    )


def storm(job, file):
    import stormpy

    formula = {"shares": 'LRA=? ["asked"]', "race": 'P=? [F "first"]'}.get(
        job, 'R=? [F "finished"]'
    )
    numbers = stormpy.RationalFunction if job == "symbol" else stormpy.Rational
    if file.endswith(".drn"):
        model, (asked,) = (
            stormpy.build_model_from_drn[numbers](file),
            stormpy.parse_properties(formula),
        )
    else:
        program = stormpy.parse_prism_program(file)
        properties = stormpy.parse_properties(formula, program)
        model, asked = stormpy.build_model[numbers](program, properties), properties[0]
    result = stormpy.model_checking(model, asked, only_initial_states=True)[model.initial_states[0]]
    return getattr(result, "value", result)


def icepool(_, file):
    import icepool

    rules = tomllib.loads(Path(file).read_text())
    last, jumps = rules["squares"], {int(foot): end for foot, end in rules["jumps"].items()}

    def move(square, roll):
        return square if square + roll > last else jumps.get(square + roll, square + roll)

    return icepool.mean_time_to_absorb(move, icepool.Die([0]), icepool.d6)


def main(side, job, file, warm):
    work = {"ours": ours, "storm": storm, "icepool": icepool}[side]
    work(job, warm)
    peaks, times = [_peak()], []
    # Work is repeated while that is cheap, and the best time counts.
    while len(times) < 200 and sum(times) < (15 if len(times) < 3 else 3):
        began = time.perf_counter()
        answer = work(job, file)
        times.append(time.perf_counter() - began)
        peaks.append(_peak())
    sys.set_int_max_str_digits(0)
    found = {"seconds": min(times), "megabytes": peaks[1], "added": peaks[1] - peaks[0]}
    print(json.dumps({**found, "answer": str(answer)}))


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    main(*sys.argv[1:])
