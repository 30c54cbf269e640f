"""One of each thing that a user can hold, as source text, and a way to compare two of them.

It uses only what the code that wrote format 1 has, so that every release can run it.
"""

import dataclasses
from collections.abc import Mapping

import networkx
import sympy

import exactboard as eb

DRN = """@type: DTMC
@parameters

@reward_models

@nr_states
3
@model
state 0 init
	action 0
		0 : 1/4
		1 : 1/4
		2 : 1/2
state 1 good
	action 0
		1 : 1
state 2
	action 0
		2 : 1
"""


def step(state, roll):
    return eb.Distribution({eb.Move(state + roll, roll == 2, ["hop"]): "2/3", 0: "1/3"})


def is_over(state):
    return state > 3


def error(action):
    try:
        action()
    except eb.ExactboardError as caught:
        return caught


def names():
    track = eb.Track(9, dice="d3", ladders={2: 6}, miss={4: 1}, roll_again=[3], again_limit=2)
    loop = eb.Loop(
        ["Go", "A", "Jail", "B", "Chance", "C"],
        dice="2d2",
        jail="Jail",
        doubles_limit=2,
        jail_tries=1,
        groups={"ab": ["A", "B"]},
        decks={"cards": {"squares": ["Chance"], "size": 4, "moves": ["Jail", "back 3"]}},
    )
    game = eb.Game(0, "d2", step, is_over)
    lambdas = eb.Game(0, "d3", lambda x, roll: x + roll if roll < 3 else 0, lambda x: x > 2)
    ruin = [[1, 0, 0, 0], ["1/3", 0, "2/3", 0], [0, "1/3", 0, "2/3"], [0, 0, 0, 1]]
    return {
        "eb": eb,
        "n": sympy.Symbol("n"),
        "DRN": DRN,
        "error": error,
        "track": track,
        "loop": loop,
        "game": game,
        "board": eb.analyze(track),
        "ring": eb.analyze(loop),
        "python": eb.analyze(game),
        "lambdas": eb.analyze(lambdas),
        "ruin": eb.analyze(ruin, start=1),
        "coin": eb.analyze("[1-p p; 0 1]"),
        "bounded": eb.analyze(track, limits={"race": 1}),
        "large": eb.analyze(eb.Track(230, jumps={17: 90, 120: 3, 201: 44, 160: 222})),
    }


SPECIMENS = [
    *("track", "loop", "game", "track.jumps", "game.dice", "track.game", "loop.game"),
    "eb.Track(5, dice=eb.Distribution({1: 'p', 2: '1-p'}), values={'p': '1/3'})",
    "eb.Track(5, dice={1: '1/4', 2: '3/4'}, variants={'fast': {'dice': [2, 3]}})",
    "eb.Limits(states=77)",
    "eb.Move((1, 2), True, ['a', 'a'])",
    "eb.Distribution({eb.Move(1): 'p', 2: '1-p'})",
    *("board", "board.by_roll", "board.starting_at({1: '1/3', 3: '2/3'})", "ring", "python"),
    *("ruin.given(3)", "coin", "bounded", "eb.analyze(coin, values={'p': '1/5'})"),
    "eb.analyze('hi-ho-cherry-o')",
    "eb.analyze(DRN)",
    "eb.analyze({'a': {'a': 0.5, 'b': 0.5}, 'b': {'b': 1}})",
    *("board.visits", "board.after(2)", "board.dice", "ring.long_run", "ring.stationary"),
    *("ring.long_run.by_group", "ruin.outcomes", "ruin.visits", "ruin.given(3).visits"),
    *("ruin.given(3).outcomes", "ruin.given(3).after(2)", "coin.after(n)", "coin.visits"),
    *("lambdas.outcomes", "lambdas.visits", "lambdas.after(2)", "lambdas.dice"),
    *("board.length", "board.by_roll.length", "board.time_to(6)", "ring.return_time"),
    *("ruin.given(3).length", "ruin.given(3).time_to(2)", "coin.length", "lambdas.length"),
    *("lambdas.given(3).length", "lambdas.return_time", "large.length", "large.after(3)"),
    *("board.race(2)", "board.race([0, 3]).wins", "board.race(2).moves", "board.race(3).rounds"),
    *("eb.analyze(lambdas, goal=[3, 4]).race(2)", "bounded.race(2)", "bounded.race(2).wins"),
    *("bounded.race(2).wins[1]", "bounded.race(2).moves.stdev", "1 - 2 * bounded.race(2).wins[2]"),
    *("abs(bounded.race(2).rounds.mean / -3)", "bounded.race(2).wins[1].narrow(40)"),
    *("board.classes", "ring.classes", "ruin.classes", "python.classes", "ruin.given(3).classes"),
    *("board.sequence(1, 3)", "board.always(1)", "lambdas.always(3)", "coin.sequence(0, 1)"),
    *("board.shortest_wins", "python.given(4).shortest_wins", "ruin.given(3).shortest_wins"),
    "board.by_roll.starting_at(1).shortest_wins",
    *("board.matrix", "coin.fundamental", "ruin.matrix**2", "board.graph", "ring.graph"),
    *("board.states", "ring.by_roll.states", "large.length.mean"),
    "eb.analyze([['9/10', '1/10'], [0, 1]]).length.at_least(5000)",
    "eb.analyze('[0 1/2 1/4 1/4; 0 0 1/3 2/3; 1/5 0 0 4/5; 0 0 0 1]').length.exactly(n)",
    "eb.check(track, 'length.mean', '3.1')",
    "eb.check(track, 'length.mean', '3.1', trials=1000)",
    "eb.check(bounded, 'race(2).wins[1]', '60%')",
    "eb.sweep(track, 'length.mean', 'visits', 'length', vary={'dice': ['d2', 'd0']})",
    "eb.simulate(track, 20, 1)",
    *("eb.report(track)", "eb.report(ruin)", "eb.derive(ruin, 'length.mean')"),
    "error(lambda: eb.analyze(track, limits={'states': 2}))",
    *("error(lambda: board.visits['x'])", "error(lambda: eb.Track())"),
    "eb.ExactboardWarning('a note')",
]

# What is asked of a result, by one of its attributes.
_QUESTIONS = {
    "starting_at": "x.states; x.matrix; x.after(2); x.long_run; x.notes; x.by_roll.visits",
    "density": "x.mean; x.at_most(1)",
    "exactly": "x.mean; x.variance; x.shortest; x.longest; x.at_most(4); x.median; x.mode",
    "wins": "x.wins; x.rounds; x.moves.mean",
    "narrow": "x.evalf(12); x.narrow(45).evalf(40); float(x + 1)",
    "by_group": "list(x.items()); dict(x.by_group); x['in jail']; x['A']; x[99]; x['1']; x[1]",
    "closed": "x.states; x.closed; x.period; x.stationary",
    "path": "x.path; x.probability; x.turns; x.finishes; x.cycle",
    "probability": "x.turns; x.count; x.probability; x[0]; x[1]",
    "overshoot": "eb.analyze(x).length.mean; x.jumps; x.variants; x.dice",
    "jail": "eb.analyze(x).long_run; x.decks",
    "move": "eb.analyze(x).total('hop'); x.dice",
    "explained_by": "x.verdict; x.exact; x.printed; x.printed in repr(x); x.explained_by",
    "rows": "x.tolist(); bool(x._repr_html_())",
}


def observed(x):
    """Return what can be seen of a value, as lists and text."""
    if isinstance(x, eb.Analysis | eb.Table) or not isinstance(x, sympy.Basic | str):
        for attribute, questions in _QUESTIONS.items():
            if hasattr(type(x), attribute):
                return [answer(question, x) for question in questions.split("; ")]
    if isinstance(x, networkx.Graph):
        return observed([list(x), list(x.edges(data="probability")), networkx.is_frozen(x)])
    if isinstance(x, Exception):
        return [[kind.__name__ for kind in type(x).__mro__], x.args[0][:20]]
    if dataclasses.is_dataclass(x):
        kept = ("states", "rows", "answers", "refusal", "observations", "seen", "exact", "state")
        kept += ("events", "again", "rules", "verdict", "claims")
        return [observed(getattr(x, name)) for name in kept if hasattr(x, name)]
    if isinstance(x, Mapping):
        return observed(list(x.items()))
    if type(x) in (list, tuple):
        return [observed(each) for each in x]
    shown = [bool(getattr(x, y)()) for y in ("_repr_html_", "_repr_markdown_") if hasattr(x, y)]
    return [type(x).__name__, eb.text(x) if isinstance(x, sympy.Basic) else str(x), *shown]


def answer(question, x):
    try:
        return observed(eval(question, {"x": x, "eb": eb}))
    except (eb.ExactboardError, AttributeError) as caught:
        return type(caught).__name__
