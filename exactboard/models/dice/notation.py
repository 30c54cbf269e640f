"""Dice notation, as books and virtual tabletops write it, taken apart into pools of like dice.

Where Roll20, Foundry and Avrae differ, Roll20's meaning holds. What Roll20 lacks is read only if
the others agree, and notation that is left with two meanings is refused with both.
"""

from __future__ import annotations

import math
import random
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from exactboard.errors import ExactboardError, quoted
from exactboard.limits import allowance, in_force, past_allowance
from exactboard.numbers.grammar import MOST_NESTING

if TYPE_CHECKING:
    from icepool import Die, MultisetExpression

# Icepool recurses once for each face of a pool that keeps only some dice.
_MOST_KEPT_FACES = 300
# Icepool's work, as `_require_small` estimates it, for each side that the limit allows.
_WORK_A_SIDE = 200
_MOST_FACTOR = 10**30

_N = "[0-9]{1,30}"
# What a chat puts around dice: a command such as /roll, labels and comments, and plain words.
_COMMAND = re.compile(r"[/!](?:(?:gm|blind|self|public|[gbsp]m?)?r(?:oll)?)(?![a-ce-z]) *")
_LABEL = re.compile(r"(?<=[\w%)!]) ?\[[^\[\]]*\]| ?#.*")
_WORDS = re.compile(r" (?!df\b)[^\W\d_]{2}(?:[^\W\d_]|[ ',.:!?])*$")
# With one of these, words after the dice are no mere label.
_RULE_WORD = re.compile(
    r"\b(?:adv|dis\b|disadv|drop|keep|re-?roll|explod|high|low|best|worst|plus|minus|times|twice"
    r"|doubl|hal[fv]|(?:k[hl]?|d[hl]|r[or]?|min?|max?)\b)"
)
# Roll20's marks for dice that explode, Avrae's e6, and Foundry's x where it can't mean "times".
_EXPLOSION = r"![!p]?(?![hl])|(?<! )e(?=[0-9])|(?<! )x(?= ?(?:[-+*)]|$))"
# A reroll or an explosion with its relation, or a word that keeps, drops or clamps; and a number.
_MODIFIER = (
    rf" ?(?:(r[or]?) ?([<>]?=?) ?|({_EXPLOSION})([<>]?=?)"
    rf"|(k[hl]?|[dp][hl]|(?<! )d(?=[0-9])|min?|max?) ?)({_N})?"
)
_TOKEN = re.compile(
    rf" ?(?:(?P<size>{_N})? ?d ?(?P<sides>{_N}|%|f)(?P<modifiers>(?:{_MODIFIER})*)"
    rf"|(?P<number>{_N})|(?P<mark>[-+*()]))"
)
# Whatever may be meant as dice, also if it is misspelt.
_ANY_DICE = re.compile(r"(?<![a-ce-wyz_])(?<![a-z][-/])d ?(?:[0-9%]|f\b)|\b[0-9]+ ?(?:d\b|w[0-9])")
# Signs of a matrix, of rules or of a file's name.
_NO_DICE = re.compile(r"[\n;&→\"':\\]|[-=]>|,.*,.*,|\] *,? *\[|\.[a-z]\w*$|[a-z.]/[a-z]")


class Pool(NamedTuple):
    """One term of notation: some like dice, whose total is multiplied by `factor`.

    A die that shows a face in `rerolled` is rolled again, `once` or until it doesn't. It then
    counts as the nearest face in `counted`. Of the dice in ascending order, those in `kept` add up.

    A die that shows a face in `explodes` is rolled again and added: as one more die, unless it
    `compounds`; and for 1 less, if it `penetrates`.
    """

    size: int
    faces: range
    kept: range
    counted: range
    factor: int = 1
    rerolled: frozenset[int] = frozenset()
    once: bool = False
    explodes: frozenset[int] = frozenset()
    compounds: bool = False
    penetrates: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether the dice are numbered from 1, are rolled once, and all count as they fall."""
        are_rolled_once = not (self.rerolled or self.explodes)
        as_they_fall = self.counted == self.faces and abs(self.factor) == 1 and are_rolled_once
        return self.faces[0] == 1 and as_they_fall and len(self.kept) == self.size


class Notation(NamedTuple):
    """The sum of some pools and a `bonus`, which is `written` with no command and no labels."""

    written: str
    pools: list[Pool]
    bonus: int


def read_notation(notation: str) -> Notation:
    """Return the parts of some notation.

    >>> read_notation("/r (2D6 + 1) * 10 # gold")[::2]
    ('(2d6 + 1) * 10', 10)
    """
    written, limits = _bare(notation), in_force()
    if len(written) > limits.terms:
        raise limits.refusal("terms", f"{quoted(notation)} is too long")
    pools, bonus = _Parser(quoted(notation), written).whole()
    _require_few(quoted(notation), pools)
    return Notation(written, pools, bonus)


def looks_like_dice(words: str) -> bool:
    """Say whether text is meant as dice, well written or not, and so is no file and no matrix.

    >>> [looks_like_dice(x) for x in ("/r 4d6k3", "[[2d6]]", "2d6/2", "d6.toml", "[1-d1 d1; 0 1]")]
    [True, True, True, False, False]
    """
    if "\n" in words.strip():
        return False
    written = _bare(words)
    return bool(_ANY_DICE.search(written)) and not _NO_DICE.search(written)


def _require_few(name: str, pools: list[Pool]) -> None:
    limits = in_force()
    if sum(pool.size for pool in pools) > limits.dice:
        raise limits.refusal("dice", f"{name} is too many dice")
    if sum(pool.size * (pool.faces.stop - pool.faces.start) for pool in pools) > limits.sides:
        raise limits.refusal("sides", f"{name} has too many sides in all")


def _bare(notation: str) -> str:
    """Return notation without what a chat puts around it."""
    written = " ".join(notation.lower().translate(str.maketrans("−–×·", "--**")).split())
    if written.startswith("[[") and written.endswith("]]"):
        written = written[2:-2].strip()
    command = _COMMAND.match(written)
    written = " ".join(_LABEL.sub(" ", written[command.end() :] if command else written).split())
    # Outside a chat's command, words are more likely to say how the dice are rolled.
    if command and (words := _WORDS.search(written)) and not _RULE_WORD.search(words[0]):
        return written[: words.start()]
    return written


# The parser.


class _Sum(NamedTuple):
    pools: list[Pool]
    bonus: int

    def times(self, factor: int) -> _Sum:
        pools = [pool._replace(factor=pool.factor * factor) for pool in self.pools]
        return _Sum(pools, self.bonus * factor)


class _Parser:
    """Reads sums of products, by recursive descent. `name` is the notation in messages."""

    def __init__(self, name: str, written: str) -> None:
        self.name, self.written, self.position = name, written, 0

    def whole(self) -> _Sum:
        found = self._sum(0)
        if self.position < len(self.written) or not found.pools:
            self._refuse()
        return found

    def _next_mark(self, marks: str) -> str | None:
        token = _TOKEN.match(self.written, self.position)
        if not token or not token["mark"] or token["mark"] not in marks:
            return None
        self.position = token.end()
        return token["mark"]

    def _sum(self, depth: int) -> _Sum:
        pools, bonus = self._product(depth)
        while mark := self._next_mark("+-"):
            term = self._product(depth).times(-1 if mark == "-" else 1)
            pools, bonus = pools + term.pools, bonus + term.bonus
        return _Sum(pools, bonus)

    def _product(self, depth: int) -> _Sum:
        left = self._factor(depth)
        while self._next_mark("*"):
            right = self._factor(depth)
            if left.pools and right.pools:
                raise ExactboardError(
                    f"{self.name} multiplies dice by dice, and notation does so only by numbers. "
                    "In Python, write eb.dice('d4') * eb.dice('d6')."
                )
            left = right.times(left.bonus) if right.pools else left.times(right.bonus)
            if any(abs(x) > _MOST_FACTOR for x in [left.bonus, *(x.factor for x in left.pools)]):
                raise ExactboardError(
                    f"{self.name} has totals of over 30 digits. Multiply by less."
                )
        return left

    def _factor(self, depth: int) -> _Sum:
        sign = -1 if self._next_mark("+-") == "-" else 1
        if depth < MOST_NESTING and self._next_mark("("):
            inner = self._sum(depth + 1)
            if not self._next_mark(")"):
                self._refuse()
            return inner.times(sign)
        if not (token := _TOKEN.match(self.written, self.position)) or token["mark"]:
            self._refuse()
        self.position = token.end()
        if token["number"]:
            return _Sum([], sign * int(token["number"]))
        return _Sum([_pool(self.name, token)], 0).times(sign)

    def _refuse(self) -> NoReturn:
        read, rest = self.written[: self.position], self.written[self.position :]
        follows_dice = _ANY_DICE.search(read) and not read.endswith(("k", "r"))
        advice = next(_advice(rest), None) if follows_dice else None
        raise ExactboardError(f"{self.name} {advice or _not_notation(read, rest)}")


def _pool(name: str, token: re.Match[str]) -> Pool:
    size, sides = int(token["size"] or 1), token["sides"]
    faces = range(-1, 2) if sides == "f" else range(1, 1 + (100 if sides == "%" else int(sides)))
    if not (size and faces):
        raise ExactboardError(f"{name} rolls nothing. Give 1 or more dice, of 1 or more sides.")
    pool = Pool(size, faces, kept=range(size), counted=faces)
    _require_few(name, [pool])
    for *parts, number in re.findall(_MODIFIER, token["modifiers"]):
        reroll, relation, explosion, side, word = parts
        if not number and (relation or side or word.startswith("m")):
            raise ExactboardError(
                f"{name} lacks a number after {''.join(parts)}. "
                "Write the dice like '2d6ro<2', 'd6!>5' or '2d6min2'."
            )
        if explosion:
            pool = _exploding(name, pool, explosion, side, int(number or faces[-1]))
        elif reroll:
            pool = _rerolled(name, pool, reroll, relation, int(number or 1))
        elif word.startswith("m"):
            pool = _clamped(name, pool, word, int(number))
        else:
            pool = _after_keeping(name, pool, word, int(number or 1))
    if pool.explodes:
        _require_one_meaning(name, pool)
    return pool


def _named_faces(name: str, pool: Pool, relation: str, face: int, purpose: str) -> range:
    if face not in (faces := pool.faces):
        raise ExactboardError(f"{name} has no face {face} to {purpose}. Name one that it has.")
    return range(
        faces.start if "<" in relation else face, faces.stop if ">" in relation else face + 1
    )


def _exploding(name: str, pool: Pool, word: str, relation: str, face: int) -> Pool:
    if pool.explodes or pool.faces.start != 1 or len(pool.kept) < pool.size:
        raise ExactboardError(
            f"{name} explodes in a way that can't be read. Give numbered dice one mark, before any "
            "keeping, as in 'd6!>5' or '4d6!!kh3'."
        )
    explodes = frozenset(_named_faces(name, pool, relation, face, "explode on"))
    if len(explodes) == len(pool.faces):
        raise ExactboardError(f"{name} explodes on every face, for ever. Leave it one to stop on.")
    return pool._replace(explodes=explodes, compounds=word == "!!", penetrates=word == "!p")


def _require_one_meaning(name: str, pool: Pool) -> None:
    """Refuse what exploding dice can't be combined with."""
    if pool.rerolled or pool.counted != pool.faces:
        raise ExactboardError(
            f"{name} has two meanings: when a die explodes, the rule for rerolls or for least and "
            "greatest values may hold for its further rolls, or only for the first. Leave it out, "
            "or play the dice as a Game and ask for accumulated."
        )
    if len(pool.kept) < pool.size and not (pool.compounds and pool.explodes == {pool.faces[-1]}):
        raise ExactboardError(
            f"{name} explodes and keeps some dice, which is answered only if each die's rolls "
            "add up first, and it explodes on its highest face. Write !!, as in '4d6!!kh3'."
        )


def _rerolled(name: str, pool: Pool, word: str, relation: str, face: int) -> Pool:
    once = word == "ro"
    if word == "rr" and relation in ("<", ">"):
        beside = face - 1 if relation == "<" else face + 1
        raise ExactboardError(
            f"{name} has two meanings: Roll20's {relation} includes its number, but Foundry's and "
            f"Avrae's doesn't. Write rr{relation}={face} to roll the {face} again too, or else "
            f"rr{relation}={beside}."
        )
    if len(pool.kept) < pool.size or pool.counted != pool.faces:
        raise ExactboardError(
            f"{name} has two meanings: Roll20 rolls dice again before all else, and the others "
            "go from left to right. For the first, put the reroll first, as in 4d6r1kh3. For the "
            "second, use map on eb.dice(..., show='sorted') in Python."
        )
    if pool.rerolled and once != pool.once:
        raise ExactboardError(f"{name} rolls dice again both once and without end. Use ro or r.")
    rerolled = pool.rerolled.union(_named_faces(name, pool, relation, face, "roll again"))
    if not once and len(rerolled) == len(pool.faces):
        raise ExactboardError(f"{name} would be rolled again for ever. Leave it a face to keep.")
    return pool._replace(rerolled=rerolled, once=once)


def _clamped(name: str, pool: Pool, word: str, face: int) -> Pool:
    if face not in (counted := pool.counted):
        raise ExactboardError(f"{name} has no face {face} for {word}. Name one that it has.")
    is_least = word.startswith("mi")
    return pool._replace(
        counted=range(face, counted.stop) if is_least else range(counted.start, face + 1)
    )


def _after_keeping(name: str, pool: Pool, word: str, number: int) -> Pool:
    size = len(pool.kept)
    count = number if word.startswith("k") else size - number
    if not 1 <= count <= size:
        mend = f"Keep from 1 to {size}."
        if word == "d":
            mend += f" To add a d{number}, put a + before it."
        raise ExactboardError(f"{name} would keep {count} of {size} dice. {mend}")
    keeps_lowest = word in ("kl", "dh", "ph")
    return pool._replace(kept=pool.kept[:count] if keeps_lowest else pool.kept[-count:])


# What is wrong with text that the parser stops in.


def _advice(rest: str) -> Iterator[str]:
    """Yield what is wrong with what follows some dice, the likeliest cause first."""
    if times := re.match(r" ?x ?([0-9]+)", rest):
        yield (
            f"has two meanings: the dice times {times[1]}, or dice that explode on {times[1]}. "
            f"For the first, write *{times[1]}; for the second, !{times[1]}."
        )
    if re.match(r" ?(?:!|(?:e|xo?)(?![a-z])|explod)", rest):
        yield "explodes in a way that can't be read. Write 'd6!', 'd6!>5', 'd6!!' or 'd6!p'."
    if re.match(r" ?(?:[<>=]|c[sf])", rest):
        yield (
            "has two meanings: a count of the dice that succeed, or a test of their total. For the "
            "count, add up comparisons, as in 5 @ (eb.dice('d6') >= 5) in "
            "Python. For the total, give the dice alone and ask for dice.at_least(N) or at_most(N)."
        )
    if rest.lstrip().startswith("/"):
        yield (
            "has two meanings, as a division may round down or up. In Python, write "
            "eb.dice('2d6') // 2 for down, and (eb.dice('2d6') + 1) // 2 for up."
        )
    if dropped := re.match(r" (d[0-9]+)", rest):
        yield (
            f"has two meanings: to add a {dropped[1]}, put a + before it; to drop the lowest dice, "
            "take out the space."
        )
    if re.search(r"\b(?:adv|dis)", rest):
        yield "is not dice notation. Write advantage as '2d20kh1', and disadvantage as '2d20kl1'."


def _not_notation(read: str, rest: str) -> str:
    place = f", from {quoted(rest.strip())} on" if read and rest else ""
    advice = "Write it like 'd6', 'd4+d8-1', '2d6*10', '4d6kh3' or '2d6ro<2'"
    if read and _WORDS.search(rest):
        advice += ", with any label in brackets: '2d6 [fire]'"
    return f"is not dice notation{place}. {advice}."


# The weights of the outcomes. Icepool works out keeps and rerolls.


def total_weights(pools: Sequence[Pool], bonus: int) -> Mapping[Any, int]:
    """Return the weight of each total."""
    _require_small(pools)
    total: Any = bonus
    for pool in pools:
        all_count = len(pool.kept) == pool.size
        own = pool.size @ _die(pool) if all_count else _kept(pool).sum()
        total += pool.factor * own
    return dict(total.items())


def throw_weights(pools: Sequence[Pool], *, ordered: bool) -> Mapping[Hashable, int]:
    """Return the weight of each tuple of the faces that count: die by die, or ascending."""
    import icepool

    counts = (
        len(x.faces) ** x.size
        if ordered
        else math.comb(len(x.faces) + len(x.kept) - 1, len(x.kept))
        for x in pools
    )
    if math.prod(counts) > allowance("faces"):
        raise past_allowance("faces", "These dice can fall in more ways than a game may move")
    _require_small(pools)
    if ordered:
        throws = icepool.tupleize(*(_die(x) for x in pools for _ in range(x.size)))
    else:
        parts = icepool.tupleize(*(_kept(pool).expand() for pool in pools))
        throws = parts.map(lambda own: tuple(sorted(x for part in own for x in part)), star=False)
    return dict(throws.items())


def _die(pool: Pool) -> Die:
    import icepool

    die = icepool.Die(pool.faces)
    if pool.rerolled:
        die = die.reroll(pool.rerolled, depth=1 if pool.once else "inf")
    return die if pool.counted == pool.faces else die.clip(pool.counted[0], pool.counted[-1])


def _kept(pool: Pool) -> MultisetExpression:
    require_sortable(len(pool.faces))
    return _die(pool).pool(pool.size)[pool.kept.start : pool.kept.stop]


def require_sortable(faces: int) -> None:
    """Refuse dice with more faces than icepool can sort."""
    if faces > _MOST_KEPT_FACES:
        raise ExactboardError(
            f"Dice that are sorted or dropped may have {_MOST_KEPT_FACES} sides at most. "
            "Give smaller dice, or a table of faces and their probabilities."
        )


def _require_small(pools: Sequence[Pool]) -> None:
    """Refuse what would take icepool more than a few seconds, at the usual limit."""
    sides = sum(len(pool.kept) * len(pool.faces) for pool in pools)
    sorted_dice = max((pool.size for pool in pools if len(pool.kept) < pool.size), default=1)
    # Factors spread the totals out, as in d10*100 + d10*10 + d10.
    span = sum(abs(pool.factor) * len(pool.kept) * len(pool.faces) for pool in pools)
    totals = max(sides, min(span, math.prod(len(pool.kept) * len(pool.faces) for pool in pools)))
    if max(sorted_dice * sides, totals) * sides > _WORK_A_SIDE * in_force().sides:
        cause = "These dice are too large to keep, sort, multiply or roll again"
        raise in_force().refusal("sides", cause)


def rolled(pool: Pool, source: random.Random) -> int:
    """Return what a pool adds to a total, by rolling each of its dice at random."""
    dice = []
    for _ in range(pool.size):
        face = source.choice(pool.faces)
        while face in pool.rerolled:
            face = source.choice(pool.faces)
            if pool.once:
                break
        value = min(max(face, pool.counted[0]), pool.counted[-1])
        while face in pool.explodes:
            face = source.choice(pool.faces)
            value += face - pool.penetrates
        dice.append(value)
    return pool.factor * sum(sorted(dice)[pool.kept.start : pool.kept.stop])
