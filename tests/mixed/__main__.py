"""Compare many random questions with the plain solver, and print each that doesn't agree.

python -m tests.mixed FIRST_SEED LAST_SEED [KIND ...]
"""

import signal
import sys
import traceback
from collections import Counter

from tests.mixed.judging import judge
from tests.mixed.kinds import KINDS, cases

SECONDS = 8


class TooSlow(BaseException):
    pass


def give_up(*_):
    raise TooSlow


def verdict_on(case):
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        return judge(case)
    except (TooSlow, Exception) as error:
        return "slow" if isinstance(error, TooSlow) else "crashed", traceback.format_exc(-3)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def main(first, last, *kinds):
    signal.signal(signal.SIGVTALRM, give_up)
    faults = 0
    for kind in kinds or KINDS:
        tally = Counter()
        for seed in range(int(first), int(last) + 1):
            for case in cases(kind, seed):
                verdict, said = verdict_on(case)
                tally[verdict] += 1
                if verdict not in ("agreed", "rightly refused"):
                    print(f"{verdict}: {kind} {seed}: {case}\n  said: {said[:700]}\n", flush=True)
        print(f"== {kind}: {dict(tally)}\n", flush=True)
        faults += tally["wrong"] + tally["crashed"] + tally["slow"]
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
