"""The squares of a track, and what its ends do to a move."""

from bisect import bisect_right
from dataclasses import dataclass

from exactboard.games.rules.faces import Face
from exactboard.games.rules.fields import board_square, plain
from exactboard.games.rules.squares import Squares, Step


@dataclass(frozen=True)
class Line(Squares):
    """The squares from 0 to `last`, with the rule for a move that would pass it."""

    last: int
    overshoot: str

    def advance(self, square: int, face: Face) -> tuple[int, Face] | None:
        """Return where a face leads, and the face that goes on that way. None is no move.

        >>> from exactboard.notation.layout import Layout
        >>> Line(Layout(range(64)), 63, "bounce").advance(60, 7)
        (59, -7)
        """
        end = self.step(face, square)[0] if isinstance(face, str) else max(square + face, 0)
        if isinstance(face, str) or end <= self.last:
            return None if end == square else (end, face)
        if self.overshoot == "bounce":
            return max(2 * self.last - end, 0), -face
        return (self.last, face) if self.overshoot == "win" else None

    def square(self, key: object) -> int:
        is_name = isinstance(plain(key), str) and self.layout.groups
        return super().square(key) if is_name else board_square(key, self.last)

    def moved_by(self, square: int, distance: int) -> Step:
        moved = self.advance(square, distance)
        return moved[0] if moved else square, ()

    def moved_to(self, square: int, end: int) -> Step:
        return end, ()

    def moved_ahead(self, square: int, group: list[int], skipped: int) -> Step:
        place = bisect_right(group, square) + skipped
        return group[place] if place < len(group) else self.last, ()
