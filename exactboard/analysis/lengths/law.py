"""What each kind of length must give, in exact scalars. `Length` answers users from it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sympy

from exactboard.exact.numbers.scalars import Ratio, Scalar


class Law(ABC):
    """The distribution of a random number T in 0, 1, 2, ..., which may be infinite.

    With `digits`, its values may be `Real`s, to be proved to that many.
    """

    digits: int | None = None

    @property
    @abstractmethod
    def symbols(self) -> Collection[str]:
        """The names of the symbols that the distribution depends on."""

    @property
    @abstractmethod
    def is_finite(self) -> bool:
        """Whether T is finite with probability 1."""

    @property
    @abstractmethod
    def finite_probability(self) -> Any:
        """The probability that T is finite."""

    @property
    @abstractmethod
    def least(self) -> sympy.Expr:
        """The least value that T can take, which may be `oo`."""

    @property
    @abstractmethod
    def greatest(self) -> sympy.Expr:
        """The greatest finite value that T can take, or `oo` if they are unbounded."""

    @abstractmethod
    def moments(self, order: int) -> Sequence[Any]:
        """Return E[Tᵏ] of a finite T up to this order at least, as scalars or enclosures."""

    @abstractmethod
    def cdf(self, n: int) -> Scalar:
        """Return P(T ≤ n)."""

    @abstractmethod
    def quantile(self, level: Ratio) -> int:
        """Return the quantile of a level that is reached."""

    @abstractmethod
    def mode(self) -> int:
        """Return the least of the likeliest finite values, where there are several values."""

    @abstractmethod
    def cdf_series(self, variable: sympy.Symbol) -> Scalar:
        """Return the generating function of `cdf`."""

    def pmf(self, n: int) -> Any:
        """Return P(T = n)."""
        before = self.cdf(n - 1)
        return self.cdf(n) - before

    def survival(self, n: int) -> Any:
        """Return P(T > n)."""
        return 1 - self.cdf(n)

    def cdf_bounds(self) -> Iterator[tuple[float, float]]:
        """Yield quick, proved bounds on `cdf` for 0, 1, 2, ..., for as long as there are any."""
        return iter(())
