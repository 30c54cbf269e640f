"""A designer's board with a trap: find it, and try each way to mend it."""

from pathlib import Path

import exactboard as eb

draft = eb.analyze(Path(__file__).with_name("trap.toml"))
print("chance of ever finishing:", draft.ends.evalf(4))
print("no way out from:", draft.traps)

# A jump to itself is no jump, so each of these takes one snake away.
for head in 21, 22, 23:
    mended = eb.analyze(draft, jumps={head: head})
    print(
        f"without the snake on {head}: ends {mended.ends}, in {mended.length.mean.evalf(4)} turns"
    )
