"""Storm's `.drn`."""

import json
import re
from itertools import chain as joined

from exactboard.errors import ExactboardError
from exactboard.exact.numbers.scalars import Scalar, symbols_in
from exactboard.formats.storm.drn import FINISHED, OUR_REMARK
from exactboard.formats.writers.listing import Listing, written


def write_drn(chain: Listing) -> str:
    """Return the chain with the labels `init` and `finished`, and a reward of 1 for each step."""
    symbols = symbols_in(joined.from_iterable(row.values() for row in chain.rows))
    if odd := [name for name in symbols if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)]:
        raise ExactboardError(
            f"Storm can't read the symbol {odd[0]!r}. Rename it in plain letters."
        )
    ours = {"states": chain.names, "start": [written(chance) for chance in chain.start.values()]}
    size, spelling = len(chain.rows), _as_formula if symbols else written
    lines = [
        OUR_REMARK + json.dumps(ours).replace("@", r"\u0040"),
        "@type: DTMC",
        *("@parameters", " ".join(symbols)),
        *("@reward_models", "steps"),
        *("@nr_states", str(size)),
        *("@nr_choices", str(size)),
        "@model",
    ]
    for state, row in enumerate(chain.rows):
        done = state in chain.finished
        # Storm needs some initial state.
        marks = {"init": state in (chain.start or [0]), FINISHED: done}
        labels = [label for label, holds in marks.items() if holds]
        lines += [" ".join([f"state {state} [{int(not done)}]", *labels]), "\taction 0 [0]"]
        lines += [f"\t\t{target} : {spelling(chance)}" for target, chance in row.items()]
    return "\n".join(lines) + "\n"


def _as_formula(chance: Scalar) -> str:
    """Return a chance in the grammar that Storm uses once a chain has symbols.

    There `-p^2` means `(-p)^2`, and a whole number without a point must fit in 64 bits.
    """
    signed = re.sub(r"(?<![^(])-(?=[A-Za-z(])", "-1*", written(chance))
    return re.sub(r"\b[0-9]{19,}\b", r"\g<0>.0", signed)
