"""Write the pickles of the installed version, with what each shows, for later versions to open.

python -m tests.pickles.record tests/data/promises/pickles-format-N.xz
"""

import lzma
import pickle
import sys
from pathlib import Path

from tests.pickles.later_specimens import EVERY, names, observed

if __name__ == "__main__":
    found = {}
    for source in EVERY:
        value = eval(source, names())
        fresh, seen = pickle.dumps(value), observed(value)
        found[source] = fresh, pickle.dumps(value), seen
    Path(sys.argv[1]).write_bytes(lzma.compress(pickle.dumps(found)))
