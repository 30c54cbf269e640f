"""The number of trials in a simulation, as people write it."""

import re
from typing import Any

from exactboard.analysis.arguments import whole_number
from exactboard.errors import ExactboardError, quoted


def trial_count(given: Any, place: str = "trials") -> int:
    """Return a count, which as text may be grouped or have an exponent.

    >>> trial_count("1,000,000"), trial_count("1_000"), trial_count("1e5")
    (1000000, 1000, 100000)
    """
    if isinstance(given, str):
        if re.fullmatch(r"[0-9]+(_[0-9]+)+|[1-9][0-9]{0,2}([, ][0-9]{3})+", given.strip()):
            given = re.sub("[_, ]", "", given)
        elif re.fullmatch(r"[0-9]{1,3}\.000", given.strip()):
            raise ExactboardError(f"{place}: {quoted(given)} may mean thousands. Drop the point.")
    trials = whole_number(given, place, 1)
    if trials > 10**18:
        raise ExactboardError(f"{place}: That is over 10^18. Check the number.")
    return trials
