"""Figures that list states: a sequence, a cycle, a set, a partition or a ranking."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from exactboard.errors import ExactboardError, quoted, suggestion
from exactboard.formats.pasted.literals import enclosed, split
from exactboard.numbers.enclosure import sort_key
from exactboard.questions.analysis import Analysis
from exactboard.questions.hidden.trellis import Trellis
from exactboard.questions.text.calls import Call, Constant, Expression, chain_of, parsed
from exactboard.questions.text.interpreter import Interpreter
from exactboard.results.display import few
from exactboard.results.layout import Layout
from exactboard.results.numbers import text
from exactboard.results.table import Table, layout_of
from exactboard.studies.claims.entries import without_label
from exactboard.studies.claims.keys import Keys, Pairs

_SETS = ("states", "absorbing", "transient", "traps")
# The questions whose answers are lists of states, or of rolls.
STATES = (*_SETS, "path", "cycle", "shortest_wins")
_TOKEN = re.compile(r"""[^\s,;|(){}\[\]'"‘’“”]+|[,;|(){}\[\]]""")
_BETWEEN_ITEMS = (",", "and", "&", "->", "→")
_BETWEEN_GROUPS = tuple(";|(){}[]")
_NOTHING = re.compile(
    r"(?i)[\s(){}\[\]]*(?:none|nothing|empty|no solutions?|set\(\)|∅)?[\s(){}\[\]]*"
)
_WHOLE = re.compile("0|-?[1-9][0-9]*")
# States outside the answer are spelled only to tell a wrong figure from a misspelt one.
_MOST_OTHERS = 20_000
_MOST_LEFT_OVER = 4

Tokens = tuple[str, ...]


class _Named(NamedTuple):
    """One item of a figure, and what it may stand for. Several squares can share a name."""

    words: str
    meanings: frozenset[Hashable]


def subject_of(question: str) -> str:
    """Return the last name in a question, which says what kind of list its answer is."""
    with parsed(question) as asked:
        calls = [call for call in chain_of(asked) if call.name]
    last = calls[-1] if calls else Call("")
    if last.name == "by_start" and isinstance(inner := last.arguments[0], Constant):
        return subject_of(inner.text)
    return "path" if [x.name for x in calls[-2:]] == ["likeliest_path", "states"] else last.name


def is_nothing(printed: str) -> bool:
    """Say whether a figure is an empty list, as `{}` and `none` are."""
    return bool(_NOTHING.fullmatch(printed))


def fault_in_states(answer: Any, subject: str, printed: str, analysis: Analysis) -> str:
    """Return what is wrong with a list of states, if anything. A set may be in any order."""
    if _is_spelled(answer, printed):
        return ""
    if not isinstance(answer, list):
        answer, subject = [*answer] if subject == "shortest_wins" else [answer], "path"
    reader = _ItemReader.of(answer, analysis)
    named = [each for group in reader.groups(printed) for each in group]
    if subject in _SETS:
        return _fault_in_set(answer, named)
    if len(named) != len(answer):
        return f"it has {len(named)} items, and the answer {len(answer)}"
    faults = []
    for k in range(len(answer) or 1) if subject == "cycle" else [0]:
        pairs = enumerate(zip(answer[k:] + answer[:k], named, strict=True), 1)
        wrong = (
            f"item {n} is {text(x)}, not {y.words}" for n, (x, y) in pairs if x not in y.meanings
        )
        faults.append(next(wrong, ""))
    return faults[0] if all(faults) else ""


def is_likeliest_path(analysis: Analysis, question: str, answer: Any, printed: str) -> bool:
    """Say whether a question asks for the likeliest path, and a figure names one as likely."""
    with parsed(question) as asked:
        call = next((x for x in chain_of(asked) if x.name == "likeliest_path"), None)
        interpreter = Interpreter(analysis)
        if call is None or (path := interpreter.value(call)).count == 1:
            return False
        view, (seen,) = interpreter.owner(call)._view, map(interpreter.argument, call.arguments)
    chain = view.replaced(digits=None).chain
    known = chain.squares_of(chain.step_boundaries)
    named = [x.meanings for group in _ItemReader.of(known, analysis).groups(printed) for x in group]
    if len(named) != len(answer) or any(len(x) != 1 for x in named):
        return False
    trellis = Trellis(chain, seen, "likeliest_path")
    return bool(trellis.joint_of(path.states) == trellis.joint_of([x for (x,) in named]))


def fault_in_partition(
    classes: Sequence[Sequence[Hashable]], printed: str, analysis: Analysis
) -> str:
    """Return what is wrong with some groups of states, if anything."""
    printed = re.sub(r"\b[A-Z]_?\d*\s*=\s*(?=[{(\[])", "", printed)
    groups = _ItemReader.of([x for each in classes for x in each], analysis).groups(printed)
    if len(classes) > 1 and not set(printed) & set(_BETWEEN_GROUPS):
        raise ExactboardError(
            f"{quoted(printed)} doesn't say where a class ends. Put each in braces, as in "
            "{0, 1}, {2}. For their number, ask len(classes)."
        )
    left = dict(enumerate(classes))
    places = {state: k for k, each in left.items() for state in each}
    for group in groups:
        near = [places[x] for x in group[0].meanings if places.get(x) in left]
        if (found := next((k for k in near if not _fault_in_set(left[k], group)), None)) is None:
            return f"{{{few(x.words for x in group)}}} is no class"
        del left[found]
    return f"it lacks the class {{{few(map(text, left[min(left)]))}}}" if left else ""


def _is_spelled(answer: object, printed: str) -> bool:
    """Say whether a figure is the answer's own text, ignoring quotes and brackets."""
    ours, theirs = (
        [x for x in _tokens(each) if x not in _BETWEEN_ITEMS + _BETWEEN_GROUPS]
        for each in (text(answer), printed)
    )
    return ours == theirs


def _fault_in_set(items: Iterable[Hashable], named: Sequence[_Named]) -> str:
    """Say which names stand for no item, and which items have none. The plainest go first."""
    left, extra = dict.fromkeys(items), []
    for words, meanings in sorted(named, key=lambda each: len(each.meanings)):
        if fitting := [x for x in meanings if x in left]:
            del left[fitting[0]]
        else:
            extra.append(words)
    faults = [f"it has {few(extra, 5)} too many"] if extra else []
    return ", and ".join([*faults, f"it lacks {few(map(text, left), 5)}"] if left else faults)


def matching(
    parts: int, items: int, fits: Callable[[int, int], bool]
) -> tuple[dict[int, int], list[int]]:
    """Pair as many parts as can be with items that fit them, by augmenting paths.

    An item is tried first in its own place, so a list that is in order costs one test for each.
    The items that are left over come second. After a few of those, the rest aren't tried.

    >>> matching(2, 2, lambda part, item: item == 0 or part == 0)
    ({0: 1, 1: 0}, [])
    """
    paired: dict[int, int] = {}

    def place(item: int, seen: set[int]) -> bool:
        # Free parts come first, so that no pair is broken without need.
        turns = range(item, item + parts)
        free = (k % parts for k in turns if k % parts not in paired)
        for part in chain(free, paired):
            if part not in seen and fits(part, item):
                seen.add(part)
                if part not in paired or place(paired[part], seen):
                    paired[part] = item
                    return True
        return False

    return paired, [*islice((x for x in range(items) if not place(x, set())), _MOST_LEFT_OVER)]


@dataclass(frozen=True)
class _ItemReader:
    """Reads the items of a figure by their longest spelling, as a name may hold "," or "and"."""

    spellings: dict[Tokens, set[Hashable]]
    labels: Sequence[str]

    @staticmethod
    def of(items: Iterable[Hashable], analysis: Analysis) -> "_ItemReader":
        layout, states = Layout(()), tuple[Hashable, ...]()
        if analysis._view.model.has_matrix:
            built = analysis._view.chain
            layout, ends = built.layout, built.step_boundaries
            states = *built.states_of(ends), *built.squares_of(ends)
        others = islice((x for x in states if type(x) is not int), _MOST_OTHERS)
        known = {*items, *others, *layout.names}
        spellings: dict[Tokens, set[Hashable]] = {}
        labels = []
        for item in known:
            names = [text(item), text(tuple(item))] if isinstance(item, tuple) else [text(item)]
            if name := layout.names.get(item):
                names += [name, layout.label(item)]
            labels += names
            for words in filter(None, map(_tokens, names)):
                spellings.setdefault(words, set()).add(item)
        # Case matters only where it tells two names apart.
        folded: dict[Tokens, set[Hashable]] = {}
        for words, meanings in spellings.items():
            folded.setdefault(_folded(words), set()).update(meanings)
        return _ItemReader(folded | spellings, sorted(labels))

    def groups(self, printed: str) -> list[list[_Named]]:
        """Return the items, in the groups that brackets, `;` and `|` make of them."""
        if _folded(_tokens(printed)) not in self.spellings and _NOTHING.fullmatch(printed):
            return []
        groups: list[list[_Named]] = [[]]
        printed = without_label(printed) if re.match(r"\w+\s*=\s*[{(\[]", printed) else printed
        for item in self._items(_tokens(printed)):
            if item is None:
                groups.append([])
            else:
                groups[-1].append(item)
        return list(filter(None, groups))

    def _items(self, words: Tokens) -> Iterator[_Named | None]:
        """Yield each item, and None between groups."""
        place, longest = 0, max(map(len, self.spellings), default=0)
        while place < len(words):
            ahead = (words[place : place + size] for size in range(longest, 0, -1))
            spellings = (each for x in ahead for each in (x, _folded(x)) if each in self.spellings)
            spelling, word = next(spellings, ()), words[place]
            if spelling:
                yield _Named(_joined(spelling), frozenset(self.spellings[spelling]))
            elif word in _BETWEEN_GROUPS:
                yield None
            elif _WHOLE.fullmatch(word):
                yield _Named(word, frozenset())
            elif word.casefold() not in (*_BETWEEN_ITEMS, "state", "states"):
                advice = suggestion(word, self.labels, "List each state, with commas between them.")
                raise ExactboardError(f"{quoted(word)} names no state. {advice}")
            place += len(spelling) or 1


def _tokens(words: str) -> Tokens:
    return tuple(_TOKEN.findall(words))


def _joined(words: Tokens) -> str:
    return re.sub(r"(?<=[(\[]) | (?=[,)\]])", "", " ".join(words))


def _folded(words: Tokens) -> Tokens:
    return tuple(map(str.casefold, words))


@dataclass(frozen=True)
class Ranking:
    """The keys that a question picks from the top of a table, in order."""

    table: Table
    keys: Sequence[Hashable]

    def __str__(self) -> str:
        return ", ".join(map(layout_of(self.table).label, self.keys))

    def pairs(self, printed: str) -> Pairs | None:
        """Return each key with the text of its value, if the figure gives values."""
        keys = Keys.of(self._known(printed), layout_of(self.table).names)
        pairs = keys.pairs(printed, is_single=len(self.keys) == 1)
        return pairs if pairs and len(pairs) == len(self.keys) else None

    def fault_in(self, figure: str | list[Hashable]) -> str:
        """Return the first place that is wrong, if any. Keys that tie may stand for one another."""
        named = self._read(figure) if isinstance(figure, str) else [[key] for key in figure]
        if len(named) != len(self.keys):
            raise ExactboardError(
                f"The figure names {len(named)} and the question ranks {len(self.keys)}. "
                f"Name them all, or ask for top({len(named)})."
            )
        used: set[Hashable] = set()
        for place, (key, meanings) in enumerate(zip(self.keys, named, strict=True), 1):
            value = sort_key(self.table[key])
            fitting = [x for x in meanings if x not in used and sort_key(self.table[x]) == value]
            if not fitting:
                return f"name {place} should be {layout_of(self.table).label(key)}"
            used.add(fitting[0])
        return ""

    def _known(self, printed: str) -> list[Hashable]:
        """Return the table's keys. If they have no end, return those in the figure."""
        try:
            return [*self.table]
        except ExactboardError:
            return [*self.keys, *map(int, re.findall(r"-?\d{1,9}", printed))]

    def _read(self, printed: str) -> list[list[Hashable]]:
        """Return the keys that each name may mean, as several squares can share a name."""
        if not self.keys and is_nothing(printed):
            return []
        layout = layout_of(self.table)
        known: dict[str, list[Hashable]] = {}
        for key in self._known(printed):
            for name in text(key), layout.label(key), layout.names.get(key, text(key)):
                known.setdefault(name, []).append(key)
        return _keys_named(printed, known, (",|;|>", r"(?:^|\s)and\s"))


def ranking_of(analysis: Analysis, question: str, answer: Any) -> Ranking | None:
    """Return the ranking behind `top(3)`, `top(3)[1]` or `top(3)[1][0]`."""
    with parsed(question) as asked:
        calls, indices = chain_of(asked), list[Expression]()
        while calls and calls[-1].is_key:
            indices += calls.pop().arguments
        if not calls or calls[-1].name != "top" or len(indices) > 2:
            return None
        interpreter = Interpreter(analysis)
        table = interpreter.owner(calls[-1])
        if not isinstance(table, Table):
            return None
        if len(indices) == 2:
            return Ranking(table, [answer]) if interpreter.value(indices[0]) in (0, -2) else None
        return Ranking(table, [key for key, _ in ([answer] if indices else answer)])


def _keys_named(
    words: str, known: Mapping[str, list[Hashable]], separators: Sequence[str]
) -> list[list[Hashable]]:
    """Return each name's possible keys. Match before splitting: names may hold "," or "and"."""
    words = words.strip()
    if words in known:
        return [known[words]]
    folded = _without_punctuation(words).casefold()
    if alike := [name for name in known if _without_punctuation(name).casefold() == folded]:
        return [[key for name in alike for key in known[name]]]
    if not separators:
        advice = suggestion(words, known, "Give just the names or numbers of the squares.")
        raise ExactboardError(
            f"{quoted(words)} is nothing that the question ranks. {advice} "
            "For a value, ask for its own entry, as in long_run[10]."
        )
    parts = split(enclosed(words) or words, separators[0])
    return [x for part in parts if part.strip() for x in _keys_named(part, known, separators[1:])]


def _without_punctuation(words: str) -> str:
    return re.sub(r"[\s'\"‘’“”()\[\]]", "", words)
