"""A simulation of exploding dice alone, which rolls each die."""

import random
from collections import Counter

import sympy

from exactboard.models.dice.notation import rolled
from exactboard.questions.analysis import Analysis
from exactboard.questions.exploding import exploding_dice
from exactboard.studies.simulation.counting import require_rolls
from exactboard.studies.simulation.measures import LEVELS
from exactboard.studies.simulation.playing import urn_with
from exactboard.studies.simulation.results import Observation, Simulation
from exactboard.studies.simulation.sampling import spread_of

_MOST_TOTALS = 20


def exploding_simulation(analysis: Analysis, trials: int, seed: int) -> Simulation:
    """Roll the dice so many times. Observe the mean, some tails and the likeliest totals."""
    dice, source, table = exploding_dice(analysis), random.Random(seed), analysis.dice
    # A die is rolled until it shows one of the faces that don't explode.
    each_trial = sum(
        -(-x.size * len(x.faces) // (len(x.faces) - len(x.explodes))) for x in dice.pools
    )
    require_rolls(trials * each_trial)
    rest = urn_with(dice.rest)
    seen = Counter(
        dice.bonus + rest.draw(source) + sum(rolled(pool, source) for pool in dice.pools)
        for _ in range(trials)
    )
    counts = {"dice.mean": sum(total * n for total, n in seen.items())}
    for bound in map(table.quantile, LEVELS):
        counts[f"dice.at_least({bound})"] = sum(n for k, n in seen.items() if k >= int(bound))
    for total in sorted(int(str(k)) for k, _ in dice.top(_MOST_TOTALS)):
        counts[f"dice[{total}]"] = seen[total]
    observations = []
    for question, count in counts.items():
        share, exact = sympy.Rational(count, trials), analysis.ask(question)
        spread = spread_of(analysis, question)
        error, gap = spread.standard_error(trials), spread.gap(share - exact, trials)
        observations.append(Observation(question, share, exact, error, gap))
    return Simulation(trials, "rolls", seed, observations)
