"""From a problem sheet's matrix to working that can be handed in.

A machine is new, worn or broken. How many days does a new one last?
"""

from pathlib import Path

import exactboard as eb

machine = eb.analyze("[1-p p 0; 0 3/4 1/4; 0 0 1]", states=["new", "worn", "broken"])
print("mean days:", machine.length.mean)

Path("solution.tex").write_text(eb.derive(machine, "length.mean", format="latex"), "utf-8")
print("Compile solution.tex with pdflatex.")
