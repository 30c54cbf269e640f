"""A simulation of a branching process, which draws whole generations of many families at once."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import sympy

from exactboard.errors import LimitError
from exactboard.linalg.arrays import Integers
from exactboard.markov.branching import Offspring
from exactboard.numbers.scalars import as_float, require_no_symbols, total
from exactboard.questions.analysis import as_analysis
from exactboard.questions.branching.analysis import BranchingAnalysis, readable
from exactboard.questions.branching.answers import Answers
from exactboard.studies.simulation.counting import require_rolls
from exactboard.studies.simulation.results import Observation, Simulation
from exactboard.studies.simulation.sampling import spread_of

_GENERATIONS = (1, 2, 3, 5, 10, 20)
# Families are followed only while their mean size stays far within 64 bits.
_MOST_SIZE = 10**12
# A law's tail is cut where floats can't tell it from nothing, which must come this soon.
_TAIL, _MOST_CHILDREN = 1e-15, 4096
_CELLS = 2_000_000


def branching_simulation(analysis: BranchingAnalysis, trials: int, seed: int) -> Simulation:
    """Follow so many families. Observe each generation's mean size, and how many have died out."""
    require_no_symbols(analysis._symbols, "A simulation")  # noqa: SLF001
    law, source = Answers(analysis._view).model.offspring, np.random.default_rng(seed)
    start = {int(str(k)): as_float(x) for k, x in (analysis._view.start or {}).items()}
    shown = [n for n in _GENERATIONS if max(start) * max(as_float(law.mean), 1) ** n <= _MOST_SIZE]
    if not shown:
        raise LimitError("The first generation is too large to simulate. Ask for its mean.")
    children, width = _breeder(law, source)
    require_rolls(trials * shown[-1])
    sums: Counter[str] = Counter()
    for first in range(0, trials, batch := _CELLS // width + 1):
        sizes = source.choice(list(start), min(batch, trials - first), p=list(start.values()))
        for n in range(1, shown[-1] + 1):
            sizes = children(sizes)
            if n in shown:
                sums[f"length.at_most({n})"] += int((sizes == 0).sum())
                sums[f"after({n}).mean"] += sum(sizes.tolist())
    observations, decimals = [], analysis.approximate()
    for question in sorted(sums, key=lambda x: x.startswith("after")):
        seen, exact = sympy.Rational(sums[question], trials), readable(analysis, question)
        spread = spread_of(as_analysis(decimals), question)
        error = spread.standard_error(trials)
        gap = spread.gap(seen - decimals.ask(question), trials)
        observations.append(Observation(question, seen, exact, error, gap))
    return Simulation(trials, "families", seed, observations)


def _breeder(
    law: Offspring, source: np.random.Generator
) -> tuple[Callable[[Integers], Integers], int]:
    """Return what draws the next generation of each family, and the numbers that one takes."""
    if law.is_poisson:
        return lambda sizes: source.poisson(as_float(law.mean) * sizes), 1
    top, bottom = law.fraction
    count = top.degree + 1
    while as_float(1 - total(chances := top.series(bottom, count))) > _TAIL:
        if (count := 2 * count) > _MOST_CHILDREN:
            raise LimitError("This law's tail is too long to simulate. Ask for exact answers.")
    shares = np.array([*map(as_float, chances)])
    return lambda sizes: source.multinomial(sizes, shares / shares.sum()) @ np.arange(count), count
