"""Each kind of model, in each view, with each action, answers or is refused with a remedy."""

import pickle
import random
from typing import NamedTuple

import pytest

import exactboard as eb
from exactboard.present.answers import as_json, as_lines
from tests.support import R, noted, refused

pytestmark = pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")


def step(square, roll):
    return eb.Move(min(square + roll, 3), events={"points": roll})


def choose(square, roll):
    return eb.Choice({"run": min(square + roll, 3), "creep": square + 1})


def take_turns(square, roll):
    return eb.Choice({"run": square + roll, "creep": square + 1}, player=1 + square % 2)


def is_home(square):
    return square >= 3


def roll_home(home=2):
    square = 0
    while square < home:
        square += random.randint(1, 2)
    return square


class Kind(NamedTuple):
    model: object
    question: str
    vary: str
    traits: str


ENDING, ENDLESS, RACE = "length.mean", "time_to(2).mean", "race(2).wins[1]"
DICE, START, VALUES = "dice=d2,d3", "start=0,1", "values.p=1/2,1/3"
KINDS = {
    "track": Kind(eb.Track(squares=4, dice="d2", jumps={3: 1}), ENDING, DICE, "ends board"),
    "loop": Kind(eb.Loop(squares=3, dice="d2"), ENDLESS, DICE, "endless board"),
    "matrix": Kind("[1/2 1/2 0; 0 1/2 1/2; 1/3 1/3 1/3]", ENDLESS, START, "endless matrix"),
    "absorbing": Kind("[1/2 1/2 0; 1/4 1/4 1/2; 0 0 1]", ENDING, START, "ends matrix"),
    "generator": Kind("[-1 1 0; 0 -2 2; 3 0 -3]", ENDLESS, START, "endless matrix continuous"),
    "lifetime": Kind("[-1 1 0; 0 -2 2; 0 0 0]", ENDING, START, "ends matrix continuous"),
    "game": Kind(eb.Game(0, "d2", step, is_home), ENDING, DICE, "ends"),
    "chooser": Kind(
        eb.Game(0, "d2", choose, is_home, minimize=ENDING), ENDING, DICE, "ends choice"
    ),
    "duel": Kind(
        eb.Game(0, "d2", take_turns, is_home, maximize="outcomes[3]"),
        ENDING,
        DICE,
        "ends choice two",
    ),
    "bump": Kind(eb.Track(squares=3, dice="d2", occupied="bump"), RACE, DICE, "ends board joint"),
    "dice": Kind("2d2", ENDING, DICE, "ends alone"),
    "symbols": Kind("[1-p p 0; 0 1-p p; 1 0 0]", ENDLESS, VALUES, "endless matrix symbols"),
    "program": Kind(roll_home, ENDING, "home=2,3", "ends program"),
    "formula": Kind("i in 0..2; D ~ d2; i -> (i + D) % 3", ENDLESS, START, "endless matrix"),
    "graph": Kind("0 -- 1, 1 -- 2: 2, 0 -- 2", ENDLESS, START, "endless matrix"),
    "irrational": Kind(
        "[1-exp(-1) exp(-1) 0; 0 1/2 1/2; 1 0 0]", ENDLESS, START, "endless matrix irrational"
    ),
    "fitted": Kind(eb.fit([[0, 1, 1, 2, 0, 0, 1]]), ENDLESS, START, "endless matrix"),
    "hidden": Kind(
        eb.analyze("[1/2 1/2 0; 0 1/2 1/2; 1/3 1/3 1/3]", emits="[1 0; 1/2 1/2; 0 1]"),
        "filtered([0, 1])[1]",
        START,
        "endless matrix hidden",
    ),
    "horizon": Kind(
        eb.analyze(eb.Game(0, "d2", choose, is_home, minimize=ENDING), horizon=2),
        ENDING,
        "horizon=2,3",
        "ends choice horizon",
    ),
    "infinite": Kind(
        "i in 0..oo; i -> i + 1: 1/3; i -> max(i - 1, 0): 2/3", ENDLESS, START, "endless unlisted"
    ),
    "general": Kind(
        "i in 0..m; start = 1; i -> i + 1: 1/2 if 0 < i < m; i -> i - 1: 1/2 if 0 < i < m",
        ENDING,
        "values.m=2,3",
        "ends unlisted general",
    ),
    "queue": Kind(
        eb.analyze("queue", arrival=1, service=2),
        ENDLESS,
        "service=2,3",
        "endless unlisted continuous",
    ),
    "branching": Kind(
        eb.analyze("branching", offspring="1/4,1/4,1/2"),
        "ends",
        "start=1,2",
        "ends unlisted family",
    ),
}

# A cell is refused where all the traits of a key hold, in words that include its value.
# A view's name is a trait too, and `-` means "not". Every other cell must answer.
UNLISTED, PAST = {"unlisted": "Ask for one of"}, {"horizon": "drop horizon"}
VIEWS = {
    "plain": (lambda a: a, {}),
    "by_roll": (
        lambda a: a.by_roll,
        {**UNLISTED, "continuous": "jump_chain", "program": "Count its rolls"},
    ),
    "starting_at": (lambda a: a.starting_at(1), {"program": "such as 'start'"}),
    "given": (lambda a: a.given(), {"endless -unlisted": "Drop given", "endless": "never ends"}),
    "approximate": (lambda a: a.approximate(6), {}),
    "reversed": (lambda a: a.reversed, {**UNLISTED, **PAST, "ends": "closed class"}),
    "jump_chain": (
        lambda a: a.jump_chain,
        {"family": "Ask for one of", "-continuous": "continuous"},
    ),
    "lumped": (lambda a: a.lumped("X"), {**UNLISTED, "horizon": "ask lumped()"}),
}
NO_RACE = {"joint given": "Drop given", "joint by_roll": "Drop by_roll"}
NO_VALUE = {"symbols": "values.p=", "general": "values.m="}
NO_TIME = {"unlisted continuous": "ask jump_chain"}
QUESTIONS = {
    "length.variance": {},
    "time_to(2).median": {**NO_VALUE, **NO_TIME, "family": "Ask for one of"},
    "after(2)": NO_TIME,
    "outcomes": {},
    "long_run": {**PAST, "family": "Ask for one of"},
    "total({2: 1})": {"family": "total('individuals')"},
    "P(X2 = 2 | X1 >= 1)": {**NO_TIME, "program": "number"},
    "by_start('reaches(2)')": {"family": "Ask for one of", "unlisted": "starting_at(i)"},
    "distance(2)": {**UNLISTED, **PAST, "alone -starting_at": "long_run", "program": "long_run"},
    "dice.mean": {
        **UNLISTED,
        "continuous": "jump_chain",
        "matrix": "has no dice",
        "program": "Count its rolls",
    },
    "advice(1, 2)": {**UNLISTED, "-choice": "has no choices"},
    "jump_effects('after(1)[2]')": {
        **UNLISTED,
        **PAST,
        "continuous": "sweep",
        "-board": "a track or a loop",
    },
    RACE: {
        **UNLISTED,
        **PAST,
        "continuous": "jump_chain",
        **NO_RACE,
        "given": "Drop given",
        "endless board": "time_to",
        "alone -starting_at": "goal",
        "program": "goal",
    },
}


def ask(analysis, question):
    answer = analysis.ask(question)
    assert as_lines(answer, 5)
    assert as_json(question, answer, 5)
    assert repr(pickle.loads(pickle.dumps(answer))) == repr(answer)


def report(analysis, _kind, _folder):
    assert len(eb.report(analysis).splitlines()) > 5


def check(analysis, kind, _folder):
    assert eb.check(analysis, kind.question, "123").verdict == "wrong"


def derive(analysis, kind, _folder):
    assert "=" in eb.derive(analysis, kind.question)


def sweep(analysis, kind, _folder):
    assert len(eb.sweep(analysis, kind.question, vary=kind.vary)) == 2


def simulate(analysis, kind, _folder):
    # Errors that come from the play itself mean little in a short one.
    trials = 3000 if "unlisted" in kind.traits else 50
    assert all(abs(each.gap or 0) < 5 for each in eb.simulate(analysis, trials, seed=1))


def export(analysis, _kind, folder):
    for suffix in "csv", "tex", "dot", "graphml", "drn":
        eb.export(analysis, folder / f"a.{suffix}")
        assert (folder / f"a.{suffix}").stat().st_size


def store(analysis, kind, _folder):
    again = pickle.loads(pickle.dumps(analysis))
    assert repr(again.ask(kind.question)) == repr(analysis.ask(kind.question))


UNASKED = {
    **NO_RACE,
    "hidden reversed": "Set the rule emits",
    "hidden lumped": "Set the rule emits",
}
ACTIONS = {
    report: {},
    check: {**UNASKED, **NO_VALUE},
    derive: {**UNASKED, "joint": "no worked solution"},
    sweep: {
        **UNASKED,
        "dice reversed": "no rule",
        "dice lumped": "no rule",
        "program lumped": "no rule",
    },
    simulate: NO_VALUE,
    export: {
        "two -given": "strategy.2=random",
        "unlisted": "finite range",
        "irrational": "to .csv",
    },
    store: UNASKED,
}
FEW = {"family": "two pictures", "unlisted": "graph and long-run"}
PICTURES = {
    "board": {**FEW, "alone": "Plot their outcomes", "-board": "Plot its graph"},
    "length": {"unlisted -family": "graph and long-run", **NO_VALUE, "endless": "Plot long-run"},
    "long-run": {"family": "two pictures", **NO_VALUE, **PAST},
    "outcomes": {**FEW, **NO_VALUE, "endless": "long-run"},
    "graph": {},
    "strategy": {**FEW, "-choice": "no choices"},
}


def expected_words(refusals, traits):
    for key, words in refusals.items():
        if all((each.lstrip("-") in traits) != each.startswith("-") for each in key.split()):
            return words
    return None


def attempt(refusals, traits, action, *arguments):
    if words := expected_words(refusals, traits):
        with refused(words):
            action(*arguments)
    else:
        action(*arguments)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("name", KINDS)
def test_each_cell(name, view, tmp_path):
    kind, (viewed, refusals) = KINDS[name], VIEWS[view]
    traits = {*kind.traits.split(), view}
    if words := expected_words(refusals, traits):
        with refused(words):
            viewed(noted(kind.model)).ask("ends")
        return
    analysis = viewed(noted(kind.model))
    if view in ("reversed", "jump_chain", "lumped"):  # These are matrices in their own right.
        traits -= {"board", "choice", "two", "horizon", "continuous" * (view == "jump_chain")}
        traits |= {"matrix", *["dice"] * (kind.vary == DICE)}
    for question, refusals in QUESTIONS.items():
        attempt(refusals, traits, ask, analysis, question)
    for action, refusals in ACTIONS.items():
        attempt(refusals, traits, action, analysis, kind, tmp_path)
    # Pictures are slow, so the plain view has them all, and the others take them in turn.
    turn = list(KINDS).index(name) + list(VIEWS).index(view)
    for picture in PICTURES if view == "plain" else [list(PICTURES)[turn % len(PICTURES)]]:
        attempt(PICTURES[picture], traits, eb.plot, analysis, picture)


def test_the_distance_in_continuous_time_as_a_proved_decimal():
    # From state 0, the chance of state 0 exceeds its share 3/5 by (2/5) exp(-5t).
    distance = noted("[-2 2; 3 -3]").approximate(8).distance(R(1, 5))
    assert f"{distance:.7f}" == "0.1471518"
