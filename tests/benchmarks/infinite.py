"""Time the cases of infinite chains beside their targets: `python -m tests.benchmarks.infinite`.

Each runs in a process of its own, after another chain has paid for the imports.
"""

import json
import sys
import time
import warnings
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import exactboard as eb

CASES = Path(__file__).parents[1] / "data" / "cases" / "infinite.json"
# In seconds: for every case, and for most.
TARGET, USUAL_TARGET = 5, 1


def seconds(case):
    warnings.simplefilter("ignore", eb.ExactboardWarning)
    eb.analyze("queue", arrival=1, service=7).ask("stationary.mean")
    start = time.process_time()
    with suppress(*([eb.ExactboardError] if "refused" in case else [])):
        repr(eb.analyze(case["model"], **case["rules"]).ask(case["ask"]))
    return time.process_time() - start


def main():
    cases = json.loads(CASES.read_text("utf-8"))
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        times = pool.map(seconds, cases, chunksize=1)
    for case, each in zip(cases, times, strict=True):
        print(f"{case['id']:24} {each:5.2f} s{'  over the target' if each > TARGET else ''}")
    quick = sum(each <= USUAL_TARGET for each in times)
    print(f"median {median(times):.2f} s; {quick} of {len(times)} within {USUAL_TARGET} s")
    return int(max(times) > TARGET or 2 * quick <= len(times))


if __name__ == "__main__":
    sys.exit(main())
