"""A loop's cards and jumps: where a token that lands on a square ends up."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactboard.errors import ExactboardError, listed, located, quoted, suggestion
from exactboard.exact.linear.elimination import censored
from exactboard.exact.linear.graph import Digraph
from exactboard.exact.linear.vectors import sum_by_key
from exactboard.exact.numbers.scalars import ONE, Scalar
from exactboard.frozen import FrozenMap
from exactboard.games.rules.fields import integer, plain, require_known, several, table
from exactboard.games.rules.ruleset import frozen
from exactboard.notation.layout import Layout

GO_TO_JAIL = "go to jail"
# Stands for a square where a move imprisons.
PRISON = -1


@dataclass(frozen=True)
class Ring:
    """The squares of a loop, which give moves their meaning."""

    layout: Layout
    has_jail: bool

    @staticmethod
    def of(squares: int | Sequence[str], groups: Mapping[str, Any], jail: object) -> "Ring":
        """Return the ring of a loop with these rules."""
        if isinstance(squares, int):
            return Ring(Layout(range(squares), {}, groups), jail is not None)
        return Ring(Layout(range(len(squares)), dict(enumerate(squares)), groups), jail is not None)

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.layout.names.values())

    def square(self, key: object) -> int:
        """Return the number of the square with this number or name."""
        key = plain(key)
        if not isinstance(key, int | str) or isinstance(key, bool):
            raise ExactboardError(f"{quoted(key)} is no square. Give its number or its name.")
        square: Any = self.layout.square_of(key)
        return int(square)

    def squares(self, keys: object) -> tuple[int, ...]:
        """Return the squares in a list, where a name stands for all that bear it."""
        found: list[Any] = []
        for key in several(keys):
            found += self.layout.squares_of(key) if isinstance(key, str) else [self.square(key)]
        return tuple(dict.fromkeys(found))

    def end_of(self, move: object, square: int) -> int:
        """Return where a move from this square ends."""
        size = len(self.layout.squares)
        if not isinstance(plain(move), str) or (move in self._names and move != GO_TO_JAIL):
            return self.square(move)
        verb, _, argument = " ".join(str(move).split()).partition(" ")
        if f"{verb} {argument}".lower() == GO_TO_JAIL:
            if not self.has_jail:
                raise ExactboardError("There is no jail to go to. Give its square as 'jail'.")
            return PRISON
        if verb.lower() in ("back", "forward") and re.fullmatch("[0-9]{1,30}", argument):
            return (square + int(argument) * (-1 if verb.lower() == "back" else 1)) % size
        if verb.lower() == "next":
            return int(min(self._group(argument), key=lambda ahead: (ahead - square - 1) % size))
        forms = "Give a square, 'go to jail', 'back N', 'forward N' or 'next GROUP'."
        advice = suggestion(move, [*self.layout.names.values(), GO_TO_JAIL], forms)
        raise ExactboardError(f"{quoted(move)} is no move. {advice}")

    def _group(self, name: str) -> tuple[Any, ...]:
        if not self.layout.groups.get(name):
            advice = suggestion(name, [key for key, group in self.layout.groups.items() if group])
            raise ExactboardError(f"There is no group {quoted(name)} to move to. {advice}")
        return self.layout.groups[name]


def checked_loop_jumps(given: object, ring: Ring) -> FrozenMap[int, Any]:
    """Return the jumps that go somewhere, by square."""
    jumps = {}
    for key, move in table(given, "{30 = 'go to jail'}").items():
        with located(f"{quoted(key)} = {quoted(move)}"):
            square = ring.square(key)
            jumps[square] = plain(move)
            if ring.end_of(move, square) == square:
                del jumps[square]
    return FrozenMap(sorted(jumps.items()))


def checked_decks(given: object, ring: Ring, jumps: Mapping[int, Any]) -> FrozenMap[str, Any]:
    """Return the decks by name, if no square has two things to do."""
    decks, used = {}, dict.fromkeys(jumps, "a jump")
    for name, deck in table(given, "[decks.chance]").items():
        with located(str(name)):
            decks[str(name)] = deck = _deck(deck, ring)
            for square in deck["squares"]:
                if square in used:
                    raise ExactboardError(f"Square {square} has {used[square]} already. Keep one.")
                used[square] = f"the deck {quoted(name)}"
    return FrozenMap(decks)


def _deck(given: object, ring: Ring) -> Any:
    deck = table(given, "{squares = [7], size = 16, moves = [0]}")
    require_known(deck, ("squares", "size", "moves"), "A deck")
    for needed in "squares", "size":
        if needed not in deck:
            raise ExactboardError(f"The deck has no {needed!r}. Add it.")
    with located("squares"):
        squares = ring.squares(deck["squares"])
    with located("moves"):
        moves = [plain(move) for move in several(deck.get("moves", ()))]
        for move in moves:
            ring.end_of(move, 0)
    with located(f"size, for {len(moves)} moves"):
        size = integer(deck["size"], max(len(moves), 1), noun="number of cards")
    return frozen({"squares": squares, "size": size, "moves": moves})


def final_squares(
    ring: Ring, jumps: Mapping[int, Any], decks: Mapping[str, Any], *, chained: bool
) -> dict[int, Mapping[int, Scalar]]:
    """Return, for each square with a card or a jump, the distribution of where the token ends up.

    Cards may lead to one another in a circle, so this is a small chain of its own.
    """
    size = len(ring.layout.squares)
    # Node `size + s` is the landing on square s, and node s is stopping there.
    rows = {size + foot: {ring.end_of(move, foot): ONE} for foot, move in jumps.items()}
    special = set(jumps).union(*(deck["squares"] for deck in decks.values()))
    for deck in decks.values():
        card, blanks = ONE / deck["size"], deck["size"] - len(deck["moves"])
        for square in deck["squares"]:
            ends = [ring.end_of(move, square) for move in deck["moves"]]
            ends = [end + size if chained and end in special - {square} else end for end in ends]
            draws = [(end, card) for end in ends]
            if blanks:
                draws.append((square, card * blanks))
            rows[size + square] = sum_by_key(draws)
    # Vertex 0 stands for every place to stop.
    vertex = {node: index for index, node in enumerate(rows, 1)}
    links = np.array([(vertex.get(j, 0), vertex[i]) for i in rows for j in rows[i]], int)
    backward = Digraph.from_edges(len(rows) + 1, *links.reshape(-1, 2).T)
    can_stop = backward.reachable_from(np.array([0]))
    if circle := [node for node in rows if not can_stop[vertex[node]]]:
        raise ExactboardError(
            f"decks: The cards of squares {listed(sorted(node - size for node in circle))} only "
            "lead to one another. Add a card that doesn't, or set chain_cards = false."
        )
    landings = censored(rows | {~node: {node: ONE} for node in rows}, rows.keys())
    return {~node - size: chances for node, chances in landings.items()}
