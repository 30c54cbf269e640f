"""What the words of a heading or a title say."""

import re
import unicodedata
from collections.abc import Iterable

from exactboard.formats.tables.cells import is_year

Words = frozenset[str]


def word_set(words: str) -> Words:
    """Return the words of a text."""
    return frozenset(words.split())


# Words for the two ends of an edge, without accents. `current` is from beside `next`, and to
# beside `previous`, so each has a place in time.
_PREVIOUS = word_set(
    "old prev previous prior before last lag lagged yesterday predecessor pred pre referrer "
    "vorher anterior precedent"
)
_FROM = word_set(
    "from source src origin orig current curr cur this present now today start starting initial "
    "first sender caller parent father departure "
    "von quelle heute aktuell de desde origen origem origine depart actual actuel da van fran fra"
)
_TO = word_set(
    "to target tgt dst dest destination next new after end ending final second tomorrow future "
    "following subsequent result resulting successor succ post prime receiver recipient callee "
    "child son arrival nach zu ziel folge morgen nachher vers arrivee cible suivant hacia hasta "
    "destino siguiente para destinazione naar till til"
)
_PLACE_IN_TIME = dict.fromkeys(_PREVIOUS, -2) | dict.fromkeys(_FROM, -1) | dict.fromkeys(_TO, 1)
DIRECTIONS = frozenset(_PLACE_IN_TIME)
# No state is likely to be called so.
PLAIN_ENDS = word_set("from to source target src dst von nach")
STATE = word_set("state states status square node id name code zustand etat estado stato")

PROBABILITY = word_set(
    "probability probabilities prob probs proba pr p pij chance likelihood percent percentage pct "
    "share proportion fraction wahrscheinlichkeit probabilite probabilidad probabilita kans"
)
COUNT = word_set(
    "count counts n num number frequency freq weight volume occurrences transitions trips anzahl"
)
WEIGHT = PROBABILITY | COUNT
RATE = word_set(
    "rate rates intensity intensities hazard lambda λ q qij generator ctmc continuous taux tasa"
)
REWARD = word_set("reward rewards rew r")
ACTION = word_set("action actions act a choice decision option control aktion accion")
DONE = word_set("done dones terminal terminated end ends ended finished over final absorbing")
# A distance to move is no square to move to.
OFFSET = word_set("forward forwards back backward backwards steps move offset by advance delta")
# Amounts, and what tells rows apart: none is a state, a probability or a count.
AMOUNT = REWARD | word_set("cost costs profit payoff utility gain loss revenue price")
TIME = word_set("time timestamp date year month week day period step wave visit")
BOOKKEEPING = TIME - {"visit"} | word_set("index row days hours minutes seconds kg")

_PLAINLY = PROBABILITY - {"p"}
_RUN_TOGETHER = re.compile("id|state|square|node|from|to|next|prev|action|folge|zustand")
# A unit of time, a German compound such as Ausfallrate, or the letter q alone.
_OF_RATES = (
    r"(?i:(?:\bper[ _]|_per_|/ ?)(?:s|sec|second|min|minute|h|hr|hour|day|week|month|year)\b)"
    r"|[ls]raten?\b|^q(?:_?ij)?$"
)
_AXES = dict.fromkeys(word_set("row rows side zeile zeilen ligne lignes fila filas"), "rows")
_AXES |= dict.fromkeys(
    word_set("col cols column columns top spalte spalten colonne colonnes columna columnas"),
    "columns",
)
# A word of direction that the names of all rows, or of all columns, may have.
_DIRECTION = "|".join([*sorted(_PLACE_IN_TIME, key=len, reverse=True), r"t(?: ?[-+] ?1|[01])?"])
_MARK = rf"(?i:{_DIRECTION}|(?:19|20)\d\d|next (?:day|week|month|year|period))"
_PREFIX = re.compile(rf"{_MARK}(?:[ _](?i:state):? +|[ _:.-]+|(?=[A-Z\d]))|P\(|\[?(?:→|->) *")
_SUFFIX = re.compile(rf"(?:[ _.-]+{_MARK}| *[(\[](?:{_MARK}|%|n)[)\]]| *(?:→|->)\]?)$")


def words_in(*headings: object) -> Words:
    """Return the words of some headings, in small letters.

    >>> sorted(words_in("fromState", "idstateto")), sorted(words_in("X(t+1)", "s'"))
    (['from', 'id', 'state', 'to'], ['next', 's', 'x'])
    """
    return frozenset(_words(" ".join(str(each) for each in headings if each is not None)))


def _words(text: str) -> list[str]:
    text = re.sub("(?<=[a-z])(?=[A-Z])", " ", text[:1000])
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    text = re.sub(r"(?<![a-z])[tn] ?- ?(?=\d\b)", " lag ", text.replace("%", " percent "))
    text = re.sub(
        r"(?<![a-z])(?:[tn] ?\+ ?1\b|[tn] ?\+ ?(?=\d)|t1\b)|['’\u2032](?![a-z])", " next ", text
    )
    text = re.sub(r"(?<![a-z])t0?\b", " current ", text)
    words = []
    for word in re.findall(r"[^\W\d_]+|\d+", text):
        parts = _RUN_TOGETHER.findall(word)
        words += parts if "".join(parts) == word else [word]
    return words


def order_in_time(first: Words, second: Words) -> int:
    """Return how many of two headings say that the first is from, or minus how many that it is to.

    >>> order_in_time({"2024"}, {"2023"}), order_in_time({"state"}, {"next", "state"})
    (-2, 1)
    """
    sides = first - second, second - first
    years = [[int(word) for word in words if is_year(word)] for words in sides]
    if all(years):
        return 2 if min(years[0]) < min(years[1]) else -2
    times = [[_PLACE_IN_TIME[x] for x in words if x in _PLACE_IN_TIME] for words in sides]
    # The current state is the one that a heading with no word of time would name.
    earlier, later = map(_place, times)
    if earlier != later:
        return sum(map(bool, times)) * (1 if earlier < later else -1)
    # Other numbers are times only if one follows the other. Week 1 may come after week 52.
    numbers = [[int(word) for word in words if word.isdecimal()] for words in sides]
    if [*map(len, numbers)] != [1, 1] or abs(step := numbers[1][0] - numbers[0][0]) != 1:
        return 0
    return -2 * step if first & {"lag", "ago"} else 2 * step


def _place(times: list[int]) -> int:
    """Return the place in time of a heading's words. One that has from and to says nothing."""
    if not times or min(times) < 0 < max(times):
        return 0
    return min(times)


def subject_of(words: Words) -> Words:
    """Return what a heading is about, such as `rating` for `next_rating_id`."""
    return frozenset(
        x for x in words - STATE - {"s"} if x not in _PLACE_IN_TIME and not x.isdecimal()
    )


def is_weight(heading: object, kinds: Words) -> bool:
    """Say whether a heading names one of these kinds of weight, and no other quantity."""
    words = words_in(heading)
    if not words & kinds or words & (AMOUNT | {"value", "id", "cumulative"}):
        return False
    # A count of days is no count of transitions, but a rate or a probability may be for a day.
    return not words & BOOKKEEPING or bool(words & kinds - COUNT - {"p"})


def affixes(name: str) -> list[tuple[str, str]]:
    """Return a name's possible prefix and suffix of direction, as `To_` or ` (t+1)`."""
    prefix, suffix = _PREFIX.match(name[:100]), _SUFFIX.search(name[-100:])
    found = [(prefix[0], {"P(": ")", "[-": "]"}.get(prefix[0][:2], ""))] if prefix else []
    return [*found, ("[" if suffix[0].endswith(">]") else "", suffix[0])] if suffix else found


def hints_in(lines: Iterable[str]) -> dict[str, str]:
    """Return the titles, headings or remarks that put the rules `time` and `orientation` in doubt.

    >>> hints_in(["From row to column; rows sum to 1", "Columns: today", "Moves per hour"])
    {'orientation': 'Columns: today', 'time': 'Moves per hour'}
    """
    hints: dict[str, str] = {}
    for line in lines:
        words = words_in(line)
        has_rates = words & (RATE - {"q"}) or re.search(_OF_RATES, line)
        if has_rates and not words & _PLAINLY:
            hints.setdefault("time", line)
        if any(map(_may_turn_round, re.split(r"(?i)[;,.]|\band\b", line[:1000]))):
            hints.setdefault("orientation", line)
    return hints


def _may_turn_round(clause: str) -> bool:
    """Say whether a clause has the columns from or the rows to, or speaks of columns alone."""
    words = _words(re.sub(r"(?i)\b(sum|add|normali[sz]ed)s?( up)? to\b", "", clause))
    left, slash, right = clause.partition("\\")
    if slash and order_in_time(words_in(left), words_in(right)) < 0:
        return True
    axes = [_AXES[word] for word in words if word in _AXES]
    ends = [_PLACE_IN_TIME[word] for word in words if word in _PLACE_IN_TIME]
    if axes and len(axes) == len(ends):
        return any((axis == "columns") == (end < 0) for axis, end in zip(axes, ends, strict=True))
    return "transposed" in words or ({*axes} == {"columns"} and "top" not in words)
