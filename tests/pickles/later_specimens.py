"""One of each thing that a user can hold, and that the code which wrote format 1 didn't have."""

import random

import exactboard as eb
from tests.pickles import specimens


def first_six(sides=6):
    rolls = 1
    while random.randint(1, sides) < sides:
        rolls += 1
    return "six", rolls


def one_more_roll():
    roll = random.randint(1, 3)
    return roll if eb.choose(["keep", "again"]) == "keep" else random.randint(1, 3)


def names():
    return specimens.names() | {
        "first_six": first_six,
        "script": eb.analyze(first_six, sides=3),
        "chooser": eb.analyze(one_more_roll, maximize="result.mean"),
        "finite": eb.analyze("i in 0..3; i -> i + 1: p if i < 3; i -> i: rest; cost += i"),
        "walk": eb.analyze("i in 0..oo; i -> i + 1: 1/3; i -> max(i - 1, 0): 2/3"),
        "general": eb.analyze(
            "i in 0..N; i -> i + 1: p if 0 < i < N; i -> i - 1: rest if 0 < i < N"
        ),
        "family": eb.analyze("branching", offspring="Binomial(3, 1/2)"),
        "fitted": eb.fit([list("aabab"), list("bba")]),
        "hidden": eb.analyze("[3/4 1/4; 1/2 1/2]", emits="[9/10 1/10; 1/5 4/5]"),
        "timed": eb.analyze("pig", target=4, horizon=3),
    }


LATER = [
    "eb.Move(1, events={'points': '1/2'})",
    "board.accumulated('ladder')",
    *("board.approximate(8)", "board.approximate(8).length", "board.approximate(8).visits"),
    *("board.approximate(8).length.stdev", "board.approximate(8).sequence(1)"),
    *("lambdas.approximate(8).length", "lambdas.approximate(8).length.mean"),
    "python.approximate(8).after(2)",
    *("eb.dice('4d6kh3')", "eb.Deck('aab').draw()", "eb.Choice({'a': eb.Move(1), 'b': 2}, 2)"),
    *("eb.analyze('pig', target=3)", "eb.analyze('pig', target=3).length"),
    "eb.analyze('pig', target=3, strategy='random').outcomes",
    "eb.analyze('shut-the-box', tiles=3).advice((1, 2, 3), 3)",
    "eb.analyze('shut-the-box', tiles=3).choices",
    "eb.analyze('shut-the-box', tiles=3).choices[0]",
    "eb.analyze(eb.Track(5, dice={'choose': ['d2', 'd3']}), minimize='length.mean').visits",
    "eb.analyze(eb.Track(5, dice=[1, 1, 2], replacement=False)).states",
    "eb.analyze(eb.Track(4, dice='d2', occupied='bump')).race(2)",
    *("ring.reversed", "ring.reversed.after(2)", "ring.starting_at('stationary').by_roll"),
    *("eb.analyze('[0 1; 1/3 2/3]', start='stationary')", "ring.mean_passage_times"),
    *("ruin.by_start('length.mean')", "lambdas.by_start('length.mean')", "board.jump_effects()"),
    *("eb.analyze('[-1 1; 2 -2]')", "eb.analyze('[-1 1; 0 0]').length"),
    *("eb.analyze('[-1 1; 2 -2]').after(1)", "eb.analyze('[-1 1; 2 -2]').jump_chain"),
    "eb.analyze('from,action,to,probability\\na,x,b,1\\na,y,a,1', maximize='ends')",
    "eb.simulate(eb.Track(3, dice='d2', occupied='bump'), 20, 1)",
    "eb.simulate('[-1 1; 0 0]', 20, 1)",
    *("ring.visits_per_return", "ruin.eigenvalues", "ruin.matrix**n"),
    *(
        f"eb.analyze('[0 1 0; 2 0 3; 1 0 0]', time='continuous'){question}"
        for question in ("", ".after(1)", ".time_to(2)", ".time_to(2).median", ".jump_chain")
    ),
    *("eb.Program(first_six)", "script", "script.result", "script.result[1]", "script.outcomes"),
    *("script.given('six').result[1]", "chooser", "chooser.result", "chooser.choices"),
    *("eb.simulate(script, 20, 1)", "eb.report(script)"),
    *("eb.dice('d6') * eb.dice('d2')", "eb.dice('d3').pool(2)"),
    *("eb.analyze('d4!').dice", "eb.Deck('aab').deal(2)"),
    *("finite", "finite.length", "eb.analyze('a -- b, b -- c: 2')"),
    *("walk", "walk.stationary", "walk.visits", "walk.time_to(2)", "walk.return_time"),
    *("walk.recurrence", "walk.approximate(8).stationary.mean", "eb.report(walk)"),
    *("general.starting_at('i')", "general.starting_at('i').outcomes"),
    *("general.starting_at(1).given('N')", "general.starting_at('i').length.mean"),
    *("eb.analyze('queue', arrival=1, service=2, servers=2)", "eb.derive(walk, 'stationary[i]')"),
    *("family", "family.ends", "family.length", "family.after(2)", "family.offspring"),
    "family.length.at_most(2)",
    "eb.analyze('branching', offspring='1/4,1/4,1/2').given()",
    "eb.analyze('branching', offspring='Poisson(2)').approximate(8).ends",
    *("eb.fit([0, 1, 1], prior=1)", "fitted", "fitted.counts"),
    *("hidden", "hidden.filtered([0, 1])", "hidden.smoothed([0, 1, 1], 0)"),
    *("hidden.likeliest_path([0, 1, 1])", "timed", "timed.outcomes", "ruin.lumped()"),
    *("finite.lumped([[0, 1, 2, 3]])", "coin.solve('length.mean = 3', 'p')"),
    *("eb.analyze('[1-exp(-1) exp(-1); 0 1]')", "eb.analyze('[1-exp(-1) exp(-1); 0 1]').length"),
    "eb.analyze('[-1 1; 2 -2]').forward_equations",
    "eb.check(ruin, 'outcomes', '(1/2, 1/2)')",
]
EVERY = specimens.SPECIMENS + LATER

# What is asked of the newer results, by one of their attributes.
_QUESTIONS = {
    "recurrence": "x.recurrence; x.after(1)[1]; x.ends",
    "offspring": "x.ends; x.after(2)[1]",
    "formula": "x[1]; x.formula",
    "parts": "x.mean; x.exactly(2); x[1].variance",
    "joint": "x.states; x.probability; x.joint",
}


def observed(x):
    """Return what can be seen of a value, as lists and text."""
    for attribute, questions in _QUESTIONS.items():
        if hasattr(type(x), attribute):
            return [specimens.answer(question, x) for question in questions.split("; ")]
    return specimens.observed(x)
