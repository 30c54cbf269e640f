"""What a hidden chain lets be seen: in each step an emission, which depends on the square alone."""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from exactboard.errors import ExactboardError, quoted
from exactboard.numbers.scalars import Scalar
from exactboard.results.display import plural
from exactboard.results.layout import Layout


class Emissions(NamedTuple):
    """The `alphabet` of what can be seen, and in each of `rows` each one's probability.

    If the rows `are_named`, a key is a square or a group. Otherwise they are in the squares' order.
    """

    alphabet: Layout
    rows: Mapping[Hashable, Sequence[Scalar]]
    are_named: bool

    def by_square(self, layout: Layout) -> dict[Hashable, Sequence[Scalar]]:
        """Return the row of each square that has one."""
        if not self.are_named:
            if len(self.rows) != len(layout.squares):
                raise ExactboardError(
                    f"It has {plural(len(self.rows), 'row')} for {len(layout.squares):,} "
                    f"{layout.noun}s. Give each a row, with a column for each thing that is seen."
                )
            return dict(zip(layout.squares, self.rows.values(), strict=True))
        found = {}
        for key, row in self.rows.items():
            for square in layout.squares_of(key):
                if square in found:
                    raise ExactboardError(f"{quoted(square)} has two rows. Keep one of them.")
                found[square] = row
        return found


def no_row(square: Hashable) -> ExactboardError:
    """Return the refusal of a square of which nothing says what is seen."""
    return ExactboardError(f"Nothing says what is seen in {quoted(square)}. Give it a row.")
