"""Storm's `.drn`: the format's lines, and a chain in them. `mdp.py` writes a decision process."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence

from exactboard.errors import ExactboardError
from exactboard.formats.remark import FINISHED, SPARE, Facts, remark_text
from exactboard.formats.writers.listing import Listing, written
from exactboard.linalg.arrays import value_key
from exactboard.linalg.vectors import Vector, ones
from exactboard.numbers.scalars import ZERO, Scalar, brief, has_irrationals, symbols_in, total


def write_drn(listing: Listing) -> str:
    """Return the chain with its labels, `init` and `finished` among them, and its rewards."""
    events = storm_names(listing.listed_events)
    rewards = _reward_models(listing, events)
    facts: Facts = {
        "states": listing.names,
        **listing.facts(),
        "aliases": aliases(events),
        "averaged": listing.averaged,
        "events": {
            event: {state: written(x) for state, x in listing.rewards[event].items()}
            for event in sorted(listing.rewards.keys() - events.values())
        },
    }
    rows, finished = listing.edges, listing.finished
    if not finished:
        # Storm knows only the labels that some state has, so one that nothing leads to is added.
        facts[SPARE] = True
        rows, finished = [*rows, {}], frozenset([len(rows)])
    labels = {name: x for name, x in listing.labels.items() if re.fullmatch(r"\w+", name, re.A)}
    # Storm needs some initial state.
    labels |= {"init": set(listing.start or [0]), FINISHED: finished}
    numbers = [x for vector in (*listing.rows, *rewards.values()) for x in vector.values()]
    kind = "CTMC" if listing.is_continuous else "DTMC"
    file = DrnFile(kind, facts, numbers, list(rewards), len(rows), len(rows))
    for state, edges in enumerate(rows):
        row = edges or ones([state])  # Storm needs a transition from every state.
        file.add_state(
            state,
            [file.spelled(each.get(state, ZERO)) for each in rewards.values()],
            [label for label, states in labels.items() if state in states],
            total(row.values()) if listing.is_continuous else None,
        )
        file.add_action("0", file.no_rewards, row)
    return str(file)


class DrnFile:
    """The text of a `.drn`, which is built a state at a time. The `facts` go in a comment.

    `numbers` are all those that it will hold, since any symbol among them changes their spelling.
    """

    def __init__(
        self,
        kind: str,
        facts: Facts,
        numbers: Iterable[Scalar],
        rewards: Sequence[str],
        states: int,
        choices: int,
    ) -> None:
        numbers = list(numbers)
        if irrational := next(filter(has_irrationals, numbers), None):
            raise ExactboardError(
                f"Storm reads only fractions and symbols, and {brief(irrational)} is irrational. "
                "Export to .csv, or write a decimal or a symbol in place of each exp or sqrt."
            )
        symbols = symbols_in(numbers)
        if odd := [name for name in symbols if not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)]:
            raise ExactboardError(
                f"Storm can't read the symbol {odd[0]!r}. Rename it in plain letters."
            )
        self._spell = _as_formula if symbols else written
        self._spellings: dict[Hashable, str] = {}
        self.no_rewards = ["0"] * len(rewards)
        self._lines = [
            f"// {remark_text(facts)}",
            f"@type: {kind}",
            *("@parameters", " ".join(symbols)),
            *("@reward_models", " ".join(rewards)),
            *("@nr_states", str(states)),
            *("@nr_choices", str(choices)),
            "@model",
        ]

    def spelled(self, value: Scalar) -> str:
        """Return a number as this file writes it."""
        if (key := value_key(value)) not in self._spellings:
            self._spellings[key] = self._spell(value)
        return self._spellings[key]

    def add_state(
        self,
        state: int,
        rewards: Iterable[str],
        labels: Iterable[str],
        exit_rate: Scalar | None = None,
    ) -> None:
        """Begin a state, whose rewards are spelled already."""
        rate = "" if exit_rate is None else " !" + self.spelled(exit_rate).replace(" ", "")
        self._lines.append(" ".join([f"state {state}{rate} [{', '.join(rewards)}]", *labels]))

    def add_action(self, name: str, rewards: Iterable[str], row: Vector) -> None:
        """Give the latest state an action, with its transitions."""
        self._lines.append(f"\taction {name} [{', '.join(rewards)}]")
        self._lines += [f"\t\t{target} : {self.spelled(row[target])}" for target in sorted(row)]

    def __str__(self) -> str:
        return "\n".join(self._lines) + "\n"


def storm_names(events: Iterable[str]) -> dict[str, str]:
    """Return the events by distinct names that Storm's properties can spell."""
    wanted = {event: re.sub(r"[^A-Za-z0-9_]|^(?=[0-9]|$)", "_", event) for event in events}
    named = {event: event for event, name in wanted.items() if name == event}
    for event, name in wanted.items():
        while named.setdefault(name, event) != event:
            name += "_"
    return dict(sorted(named.items(), key=lambda pair: pair[1]))


def aliases(events: Mapping[str, str]) -> dict[str, str]:
    """Return those of `storm_names` that differ from the events' own."""
    return {name: event for name, event in events.items() if name != event}


def _reward_models(listing: Listing, events: Mapping[str, str]) -> Mapping[str, Vector]:
    """Return the reward models by name: `steps` or `time`, and then these events."""
    steps = ones(set(range(len(listing.rows))) - listing.finished)
    models = {name: listing.rewards[event] for name, event in events.items()}
    unlisted = listing.rewards.keys() - models.keys()
    name = "time" if listing.is_continuous else "steps"
    # An event keeps its name. One that counts the steps, as in a file of ours, is written once.
    while name in unlisted or models.get(name, steps) != steps:
        name += "_"
    return {name: steps, **models}


def _as_formula(value: Scalar) -> str:
    """Return a value in the grammar that Storm uses once a chain has symbols.

    There `-p^2` means `(-p)^2`, and a whole number without a point must fit in 64 bits.
    """
    signed = re.sub(r"(?<![^(])-(?=[A-Za-z(])", "-1*", written(value))
    return re.sub(r"\b[0-9]{19,}\b", r"\g<0>.0", signed)
