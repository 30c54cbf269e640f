"""Every kind of random case, by name."""

from random import Random

from tests.mixed import finite, unbounded

KINDS = {
    kind.__name__: kind
    for kind in [
        finite.formulas,
        finite.rates,
        finite.best_play,
        finite.horizons,
        finite.hidden,
        finite.lumpings,
        finite.graphs,
        finite.fitted,
        unbounded.infinite,
        unbounded.general_n,
        unbounded.queues,
        unbounded.branching,
    ]
}


def cases(kind, seed):
    return KINDS[kind](Random(f"{kind} {seed}"))
