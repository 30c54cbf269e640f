"""What stands in for the generators of `random`, `secrets` and `numpy.random`.

A draw takes its result from the runner's `ways`. While the runner plays a game for real, each call
goes to a real generator instead.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from functools import partial, wraps
from itertools import pairwise, repeat
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from exactboard.models.programs.running.cards import shuffled
from exactboard.models.programs.running.independent import (
    are_plain,
    multinomial,
    passes_of,
    without_replacement,
)
from exactboard.models.programs.running.signals import Refusal
from exactboard.models.programs.running.uniform import Interval, Uniform, WideRoll
from exactboard.models.programs.running.ways import Law, require_few_ways, weight_of
from exactboard.numbers.scalars import Ratio, total

if TYPE_CHECKING:
    from exactboard.models.programs.running.runner import Runner

Method = TypeVar("Method", bound=Callable[..., Any])

# The names of all the draws, for telling one in the source.
DRAWS: set[str] = set()
# A roll with more results than this is narrowed by comparisons, where it is only compared.
_WIDE = 8
# numpy's own tolerance for probabilities that must sum to 1.
_TOLERANCE = Ratio(3, 2 * 10**8)


def _draw(method: Method) -> Method:
    name = method.__name__
    DRAWS.add(name)

    @wraps(method)
    def drawn(self: Generator, *given: object, **named: object) -> object:
        if (real := self.runner.real) is None:
            return method(self, *given, **named)
        return real.draw(self.kind, name)(*given, **named)

    return drawn  # type: ignore[return-value]


class Generator:
    """A generator of some `kind`. It has no state, so one serves for all of its kind."""

    kind = ""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner

    def __call__(self, *_: object, **__: object) -> Generator:
        return self

    def __deepcopy__(self, _: object) -> Generator:
        return self

    def seed(self, *_: object, **__: object) -> None:
        """Do nothing, as the answer is over all seeds."""

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("__"):
            raise AttributeError(name)

        def draw(*given: object, **named: object) -> object:
            if real := self.runner.real:
                return real.draw(self.kind, name)(*given, **named)
            raise Refusal(
                f"{name} can't be followed exactly. Draw from finitely many values, with randint, "
                "choice, choices or a comparison such as random() < p."
            )

        return draw

    def _in_range(self, values: range) -> Any:
        if not values:
            raise ValueError(f"empty range for a draw: {values}")
        if self.runner.is_only_compared and values.step == 1 and values.stop - values[0] > _WIDE:
            return WideRoll(self.runner, values[0], values[-1])
        return self.runner.ways.draw(Law.uniform, values)

    def _several(self, count: int, law_of: Callable[..., Law], *given: object) -> list[Any]:
        """Return independent draws from one law."""
        law = self.runner.once(law_of, *given)
        if self.runner.ignores_order:
            return multinomial(self.runner.ways, law, count)
        require_few_ways(len(law.values) ** min(count, 64))
        return [self.runner.ways.draw(lambda: law) for _ in range(count)]

    def _keep_order_unless_plain(self, items: Sequence[object]) -> None:
        if self.runner.ignores_order and not isinstance(items, range):
            self.runner.ignores_order = self.runner.once(are_plain, items)

    def _uniform(self, low: Any, high: Any) -> Any:
        return Uniform(Interval(self.runner)) * (high - low) + low

    def _shuffle(self, items: Any) -> None:
        self.runner.has_shuffled = True
        if type(items) is np.ndarray:
            items[:] = items[without_replacement(self.runner, _rows(items), len(items))]
        else:
            for place, card in enumerate(shuffled(self.runner, list(items))):
                items[place] = card


class Random(Generator):
    """The functions of `random` and of `secrets`."""

    kind = "random"

    @_draw
    def random(self) -> Uniform:
        return Uniform(Interval(self.runner))

    @_draw
    def uniform(self, a: object, b: object) -> Any:
        return self._uniform(a, b)

    @_draw
    def randint(self, a: int, b: int) -> Any:
        if self.runner.is_only_compared or not type(a) is type(b) is int or a > b:
            return self._in_range(range(a, b + 1))
        return self.runner.ways.draw(_from_to, a, b)

    @_draw
    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> Any:
        return self._in_range(range(start) if stop is None else range(start, stop, step))

    @_draw
    def getrandbits(self, k: int) -> Any:
        return self._in_range(range(1 << k))

    @_draw
    def choice(self, seq: Sequence[object]) -> object:
        if not len(seq):
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self.runner.ways.draw(Law.of_places, seq)]

    @_draw
    def choices(
        self,
        population: Sequence[object],
        weights: Iterable[object] | None = None,
        *,
        cum_weights: Iterable[object] | None = None,
        k: int = 1,
    ) -> list[object]:
        if weights is not None and cum_weights is not None:
            raise TypeError("Cannot specify both weights and cumulative weights")
        given = cum_weights if weights is None else weights
        self._keep_order_unless_plain(population)
        listed = None if given is None else list(given)
        places = self._several(k, _choices_law, population, listed, cum_weights is not None)
        return [population[place] for place in places]

    @_draw
    def sample(
        self, population: Sequence[object], k: int, *, counts: Iterable[int] | None = None
    ) -> list[object]:
        if not isinstance(population, Sequence):
            raise TypeError("Population must be a sequence.  For dicts or sets, use sorted(d).")
        if counts is not None:
            population = [x for pair in zip(population, counts, strict=True) for x in repeat(*pair)]
        self._keep_order_unless_plain(population)
        if k == len(population):
            self._shuffle(cards := list(population))
            return cards
        return [population[place] for place in without_replacement(self.runner, population, k)]

    @_draw
    def shuffle(self, x: object) -> None:
        self._shuffle(x)

    @_draw
    def binomialvariate(self, n: int = 1, p: object = 0.5) -> Any:
        return self.runner.ways.draw(_binomial_law, n, p)


def _from_to(low: int, high: int) -> Law:
    return Law.uniform(range(low, high + 1))


def _choices_law(items: Sequence[object], given: list[object] | None, are_sums: bool) -> Law:
    if given is None:
        return Law.of_places(items)
    weights = list(map(weight_of, given))
    if are_sums:
        weights = [weight_of(later - sooner) for sooner, later in pairwise([0, *weights])]
    if len(weights) != len(items):
        raise ValueError("The number of weights does not match the population")
    if not any(weights):
        raise ValueError("Total of weights must be greater than zero")
    return Law.of_places(items, weights)


def _binomial_law(n: int, p: object) -> Law:
    n, success = operator.index(n), weight_of(p)
    failure = weight_of(1 - success)
    require_few_ways(n * n // 100)  # Each weight has about n digits.
    return Law.weighted(
        (k, math.comb(n, k) * success**k * failure ** (n - k)) for k in range(n + 1)
    )


def _rows(array: Any) -> list[object]:
    """Return what tells an array's items apart."""
    return list(map(repr, array.tolist()))


class _Numpy(Generator):
    """What numpy's two kinds of generator share. `whole` is the type of one whole number."""

    whole: type = int

    @_draw
    def random(self, size: Any = None) -> Any:
        return self._uniforms(0, 1, size)

    @_draw
    def uniform(self, low: object = 0, high: object = 1, size: Any = None) -> Any:
        return self._uniforms(low, high, size)

    @_draw
    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        items = range(a) if isinstance(a, int | np.integer) else np.asarray(a)
        keys, count = items if isinstance(items, range) else _rows(items), self._count(size)
        self.runner.ignores_order &= isinstance(items, range) or items.dtype.kind in "iubU"
        if replace:
            places = self._several(count, _numpy_law, keys, p)
        elif p is None:
            places = without_replacement(self.runner, keys, count)
        else:
            raise Refusal("Weighted draws need replace=True. Draw one at a time, in a loop.")
        if isinstance(items, range):
            return places[0] if size is None else np.array(places, int).reshape(size).copy()
        return items[places[0] if size is None else np.array(places, int).reshape(size)]

    @_draw
    def binomial(self, n: Any, p: Any, size: Any = None) -> Any:
        return self._wholes(size, _binomial_law, n, p, whole=int)

    @_draw
    def shuffle(self, x: object) -> None:
        self._shuffle(x)

    @_draw
    def permutation(self, x: Any) -> Any:
        items = np.arange(x) if np.ndim(x) == 0 else np.array(x)
        self._shuffle(items)
        return items

    def _integers(self, low: Any, high: Any, size: Any, past: int = 0) -> Any:
        low, high = (0, low) if high is None else (low, high)
        if size is None and (type(low) is type(high) is int or np.ndim(low) == np.ndim(high) == 0):
            value = self._in_range(range(int(low), int(high) + past))
            return value if type(value) is WideRoll else self.whole(value)
        return self._wholes(size, lambda a, b: Law.uniform(range(a, b + past)), low, high)

    def _wholes(self, size: Any, law_of: Callable[..., Law], *given: Any, whole: type = int) -> Any:
        """Return a whole number or an array of them, from parameters that may be arrays."""
        if not any(map(np.ndim, given)):
            drawn = self._several(self._count(size), law_of, *given)
            return whole(drawn[0]) if size is None else np.array(drawn, int).reshape(size).copy()
        columns = [np.broadcast_to(x, size or np.broadcast(*given).shape) for x in given]
        rows = zip(*(column.flat for column in columns), strict=True)
        drawn = [self.runner.ways.draw(law_of, *row) for row in rows]
        return np.array(drawn, int).reshape(columns[0].shape)

    def _uniforms(self, low: object, high: object, size: Any) -> Any:
        if size is None:
            return self._uniform(low, high)
        if self._count(size) and self.runner.ignores_order:
            return _Uniforms(self, low, high, self._count(size))
        require_few_ways(2 ** min(self._count(size), 64))
        numbers = np.empty(self._count(size), object)
        numbers[:] = [self._uniform(low, high) for _ in numbers]
        return numbers.reshape(size)

    def _count(self, size: Any) -> int:
        """Return how many values an array of some size has. Its rows must keep theirs."""
        self.runner.ignores_order &= np.size(size) == 1
        return 1 if size is None else int(np.prod(size))


class _Uniforms:
    """An array of uniform numbers that is compared once, with a result whose order isn't seen."""

    __array_ufunc__ = None

    def __init__(self, generator: _Numpy, low: object, high: object, count: int) -> None:
        self.runner, self.count = generator.runner, count
        self.one = partial(generator.uniform, low, high)

    def __lt__(self, bound: Any) -> Any:
        if type(bound) in (np.ndarray, list, tuple):
            return self.one(self.count) < np.asarray(bound)
        passes = passes_of(self.runner, lambda _: [self.one() < bound], [None], "unordered")
        if passes is None:
            return self.one(self.count) < bound
        return np.array([x for (x,) in multinomial(self.runner.ways, passes.laws[0], self.count)])

    def __gt__(self, bound: object) -> Any:
        return ~(self < bound)

    __le__, __ge__ = __lt__, __gt__


def _as_type(drawn: Any, dtype: Any) -> Any:
    if dtype is int:
        return drawn
    return np.asarray(int(drawn) if type(drawn) is WideRoll else drawn).astype(dtype)[()]


def _numpy_law(items: Sequence[object], p: Iterable[object] | None) -> Law:
    if p is None:
        return Law.of_places(items)
    weights = list(map(weight_of, p))
    if isinstance(excess := total(weights) - 1, Ratio) and abs(excess) > _TOLERANCE:
        raise ValueError("probabilities do not sum to 1")
    return _choices_law(items, list(weights), are_sums=False)


class RandomState(_Numpy):
    """The functions of `numpy.random`."""

    kind = "RandomState"

    @_draw
    def randint(self, low: Any, high: Any = None, size: Any = None, dtype: Any = int) -> Any:
        return _as_type(self._integers(low, high, size), dtype)

    @_draw
    def rand(self, *shape: int) -> Any:
        return self._uniforms(0, 1, shape or None)

    @_draw
    def random_sample(self, size: Any = None) -> Any:
        return self._uniforms(0, 1, size)


class DefaultRng(_Numpy):
    """What `numpy.random.default_rng` returns."""

    kind, whole = "default_rng", np.int64

    @_draw
    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False
    ) -> Any:
        return _as_type(self._integers(low, high, size, past=int(endpoint)), dtype)
