"""The questions that a simulation answers, and how each is read off the counts."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate, islice
from typing import NamedTuple

import sympy

from exactboard.models.dice.distribution import Distribution
from exactboard.models.dice.kinds import face_of
from exactboard.models.model import Model
from exactboard.numbers.scalars import (
    Scalar,
    expression,
    require_no_symbols,
    substituted,
    symbols_in,
    total,
)
from exactboard.results.numbers import text
from exactboard.studies.simulation.counting import Batch

_MOST_KEYS = 50
LEVELS = [sympy.Rational(level, 100) for level in (10, 25, 50, 75, 90)]


def _trials(batch: Batch) -> int:
    return batch.trials


class Measure(NamedTuple):
    """A question, whose estimate is the sum of `seen` over the batches, divided by that of `per`.

    `trials` counts those that it rests on. If it `sums_rewards`, its exact variance needs further
    linear solves.
    """

    question: str
    seen: Callable[[Batch], int | sympy.Rational]
    per: Callable[[Batch], int | sympy.Rational] = _trials
    trials: Callable[[Batch], int] = _trials
    sums_rewards: bool = False

    def estimate(self, batches: Sequence[Batch]) -> tuple[sympy.Rational, int]:
        """Return the value that was seen, and the number of trials that it is over."""
        seen, per, trials = (sum(map(x, batches)) for x in (self.seen, self.per, self.trials))
        return sympy.S(seen) / per, trials

    def squared_error(self, batches: Sequence[Batch]) -> sympy.Rational | None:
        """Return the estimate's variance, by the method of batch means, if the batches differ."""
        (mean, _), count, per = self.estimate(batches), len(batches), sum(map(self.per, batches))
        squares = sum((self.seen(each) - mean * self.per(each)) ** 2 for each in batches)
        return squares * count / ((count - 1) * per**2) if squares else None


def finished(batch: Batch) -> int:
    """Return how many of a batch's games finished."""
    return batch.lengths.total()


def mean_length(length: str, turns: int = 1) -> Measure:
    """Return the mean length of the games that finished, in rounds of so many turns."""

    def seen(batch: Batch) -> sympy.Rational:
        return batch.tick * sum(-(-n // turns) * count for n, count in batch.lengths.items())

    return Measure(f"{length}.mean", seen, finished, finished)


def finished_within(time: int | str) -> Measure:
    """Return the share of games that finished within some time, which may be a decimal as text."""

    def seen(batch: Batch) -> int:
        ticks = int(sympy.Rational(time) / batch.tick)
        return sum(count for n, count in batch.lengths.items() if n <= ticks)

    return Measure(f"length.at_most({time})", seen)


def seen_quantiles(batches: Sequence[Batch]) -> list[int]:
    """Return the distinct quantiles at `LEVELS` of the lengths of the games that finished."""
    lengths = sum((each.lengths for each in batches), Counter[int]())
    steps = sorted(lengths)
    counts = list(accumulate(lengths[n] for n in steps))
    return sorted({steps[bisect_left(counts, level * counts[-1])] for level in LEVELS if steps})


def seen_squares(batches: Sequence[Batch]) -> list[Hashable]:
    """Return the squares that were counted most."""
    squares = Counter[Hashable]()
    for batch in batches:
        squares.update(batch.squares)
    return [square for square, _ in squares.most_common(_MOST_KEYS)]


def seen_events(batches: Sequence[Batch]) -> set[str]:
    """Return the names of the events that happened."""
    return {name for batch in batches for events in batch.events for name, _ in events}


def shares(table: str, squares: Iterable[Hashable]) -> Iterator[Measure]:
    """Yield the share of the trials that ended on each square."""
    for square, key in spelled_keys(squares):
        yield Measure(f"{table}[{key}]", partial(_on_square, square))


def long_run(
    view: str, squares: Iterable[Hashable], events: Mapping[str, str], model: Model
) -> Iterator[Measure]:
    """Yield each square's share of the time, and each event's amount in a unit of time."""
    for each in shares(f"{view}long_run", squares):
        yield each._replace(per=lambda batch: batch.squares.total(), sums_rewards=True)
    for each in amounts(f"{view}rate", events, model):
        yield each._replace(per=lambda batch: batch.squares.total() * batch.tick)


def dice_shares(dice: Distribution, faces: Iterable[Hashable]) -> Iterator[Measure]:
    """Yield the share of the rolls that showed each total."""
    for face, key in spelled_keys(faces):
        yield Measure(f"dice[{key}]", partial(_showing, dice, face))


def amounts(question: str, events: Mapping[str, str], model: Model) -> Iterator[Measure]:
    """Yield each event's amount for a trial. `events` has them by the names that questions use."""
    for name, key in spelled_keys(sorted(events)):
        seen = partial(_amount, events[str(name)], model.values)
        yield Measure(f"{question}({key})", seen, sums_rewards=True)


def _on_square(square: Hashable, batch: Batch) -> int:
    return batch.squares[square]


def _showing(dice: Distribution, face: Hashable, batch: Batch) -> int:
    return sum(count for roll, count in batch.rolls.items() if face_of(dice, roll) == face)


def _amount(event: str, values: Mapping[str, Scalar], batch: Batch) -> sympy.Rational:
    seen = batch.events.items()
    terms = (count * x for events, count in seen for name, x in events if name == event)
    amount = substituted(total(terms), values)
    require_no_symbols(symbols_in([amount]), "A simulation")
    return expression(amount)


def spelled_keys(keys: Iterable[Hashable]) -> Iterator[tuple[Hashable, str]]:
    """Yield the first keys that a question can spell, each with its spelling."""
    for key in islice(keys, _MOST_KEYS):
        if isinstance(key, str) and not ('"' in key and "'" in key):
            yield key, f"'{key}'" if '"' in key else f'"{key}"'
        elif type(key) in (int, bool) or (type(key) is tuple and all(type(x) is int for x in key)):
            yield key, text(key)
