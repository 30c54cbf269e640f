"""A program with every view and action, and what analysing one leaves alone."""

import itertools
import pickle
import random
import re

import numpy as np
import pytest
import sympy

import exactboard as eb
from tests.support import R

purse, history = 2, []


def until_six():
    rolls = 1
    while random.randint(1, 6) != 6:
        rolls += 1
    return rolls


def ruin(coins=2, goal=5, p=0.5):
    bets = 0
    while 0 < coins < goal:
        coins += 1 if random.random() < p else -1
        bets += 1
    return coins, bets


def debt():
    owed, days = 1, 0
    while owed:
        owed += 1 if random.randint(1, 3) == 1 else -1
        days += 1
    return days


def with_globals():
    global purse
    while 0 < purse < 4:
        purse += np.random.choice([-1, 1])
        history.append(purse)
    return len(history)


def three_dice():
    total = 0
    for _ in range(3):
        total += random.randint(1, 6)
    return total, total % 2


def sometimes_counted():
    rolls = 0
    while True:
        rolls += 1
        roll = random.randint(1, 6)
        if roll >= 5:
            return rolls if roll == 6 else 0


def may_stick():
    place = 0
    while place != 1:
        place = random.choice([1, 2]) if place == 0 else random.choice([2, 3])
    return "home"


def keep_or_roll():
    first = random.randint(1, 6)
    return first if eb.choose(["keep", "again"]) == "keep" else random.randint(1, 6)


def test_nothing_of_the_users_changes():
    before = random.getstate(), str(np.random.get_state())
    game = eb.analyze(with_globals)
    assert game.result.mean == 4
    assert abs(eb.simulate(game, 400, seed=1)[0].gap) < 4
    assert (purse, history) == (2, [])
    assert (random.getstate(), str(np.random.get_state())) == before


def test_globals_are_read_when_analyze_is_called(monkeypatch):
    game = eb.analyze(with_globals)
    monkeypatch.setitem(globals(), "purse", 1)
    assert (game.result.mean, eb.analyze(with_globals).result.mean) == (4, 3)


def test_a_function_with_no_source_is_told_so():
    names = {"random": random}
    exec("def roll(): return random.randint(1, 6)", names)
    with pytest.raises(eb.ExactboardError, match="no source"):
        eb.analyze(names["roll"])


def test_a_changed_source_is_refused(tmp_path):
    file, names = tmp_path / "roll.py", {}
    file.write_text("import random\ndef roll(): return random.randint(1, 6) < 3\n")
    exec(compile(file.read_text(), str(file), "exec"), names)
    file.write_text("import random\ndef roll(): return random.randint(1, 6) >  3\n")
    with pytest.raises(eb.ExactboardError, match="has changed"):
        eb.analyze(eb.Program(names["roll"]))


def test_a_function_that_draws_a_board_still_makes_a_model():
    def board(squares=4):
        return eb.Track(squares=squares, dice=[1], ladders={1: random.Random(1).choice([3])})

    def matrix():
        stay = random.Random(1).choice([0.5])
        return [[stay, 1 - stay], [0, 1]]

    assert (eb.analyze(board).length.mean, eb.analyze(matrix).length.mean) == (2, 2)


def test_a_parameter_wins_over_a_rule_and_takes_a_symbol():
    assert eb.analyze(ruin, goal=4).outcomes[4] == R(1, 2)
    p = sympy.Symbol("p")
    assert eb.analyze(ruin, coins=1, goal=2, p="p").outcomes[2] == p
    assert eb.analyze(ruin, coins=1, goal=2, p="p", values={"p": "1/3"}).outcomes[2] == R(1, 3)


def test_a_count_has_outcomes_and_closed_forms():
    game, n = eb.analyze(until_six), sympy.Symbol("n")
    assert (game.outcomes[2], game.outcomes[0], game.outcomes.mean) == (R(5, 36), 0, 6)
    assert game.result.at_most(n).subs(n, 3) == 1 - R(5, 6) ** 3
    assert (game.result.quantile(0), game.result.quantile(1)) == (1, sympy.oo)
    with pytest.raises(eb.ExactboardError, match="can't all be listed"):
        dict(game.outcomes)


def test_a_bounded_count_is_listed_and_can_be_given():
    game = eb.analyze(three_dice)
    assert dict(game.outcomes) == dict(eb.dice("3d6"))
    assert (game.given(4).result[1].mean, game.given(3, 4).result[0].mean) == (0, R(15, 4))
    assert game.result.exactly((4, 0)) == R(3, 216)


def test_a_count_that_only_some_endings_return():
    result = eb.analyze(sometimes_counted).result
    assert (result.mean, result.exactly(0), result.exactly(2)) == (R(3, 2), R(1, 2), R(1, 9))
    assert (result.median, result.quantile("2/3"), result.quantile("7/10")) == (0, 1, 2)


def test_a_program_that_may_never_return():
    game = eb.analyze(may_stick)
    assert (game.ends, game.outcomes["home"], game.given().length.mean) == (R(1, 2), R(1, 2), 1)
    assert "The rest is for the games that do" in eb.report(game)


def test_a_mistyped_outcome_has_a_note():
    with pytest.warns(eb.ExactboardWarning, match="Did you mean 'home'"):
        assert eb.analyze(may_stick).outcomes["hme"] == 0


def test_an_unbounded_program_has_first_steps_and_proved_outcomes():
    game = eb.analyze(debt, limits={"program_states": 20_000})
    assert game.length.at_most(3) == R(2, 3) + R(4, 27)
    for number, exact in (game.approximate(9).outcomes[3], R(4, 27)), (game.approximate(9).ends, 1):
        assert number.lower <= exact <= number.upper < number.lower + R(1, 10**9)


def test_an_unbounded_game_has_proved_outcomes_unless_it_drifts_away():
    def walk(up):
        dice = eb.Distribution({1: up, -1: 1 - up})
        game = eb.Game(1, dice, lambda x, step: x + step, lambda x: x == 0)
        return eb.analyze(game, limits={"states": 60_000}).approximate(9)

    # From 1, the gambler reaches 3 before 0 with the probability (2 − 1)/(2³ − 1).
    for number, exact in (walk(R(1, 3)).reaches(3), R(1, 7)), (walk(R(1, 3)).outcomes[0], 1):
        assert number.lower <= exact <= number.upper < number.lower + R(1, 10**9)
    with pytest.raises(eb.LimitError, match=r"leaves them with a probability of about 0\.5"):
        _ = walk(R(2, 3)).ends


@pytest.mark.parametrize(
    ("objective", "value"),
    [("result.mean", R(17, 4)), ("outcomes[6]", R(11, 36)), ("result.at_least(5)", R(5, 9))],
)
def test_best_play(objective, value):
    assert eb.analyze(keep_or_roll, maximize=objective).ask(objective) == value


def test_a_simulation_follows_the_strategy():
    mean = eb.simulate(eb.analyze(keep_or_roll, minimize="result.mean"), 2000, seed=1)[0]
    assert mean.exact == R(11, 4)
    assert abs(mean.gap) < 4


def test_shuffling_and_choosing_is_refused():
    def peek():
        cards = [1, 2, 3]
        random.shuffle(cards)
        return cards[eb.choose([0, 1])]

    with pytest.raises(eb.ExactboardError, match="both shuffles and chooses"):
        _ = eb.analyze(peek, maximize="result.mean").result.mean


def test_check_sweep_report_derive_and_plot():
    assert eb.check(until_six, "result.mean", "6.1", trials=1000).verdict == "sampling"
    assert eb.check(until_six, "result.mean", "6.9", trials=1000).verdict == "wrong"
    rows = eb.sweep(ruin, "result[1].mean", vary={"goal": [3, 4]})
    assert [row.answers["result[1].mean"] for row in rows] == [2, 4]
    report = eb.report(ruin)
    assert "coins" in report.partition("The state")[2]
    assert "only added up: bets" in report
    assert "= 6" in eb.derive(ruin, "result[1].mean")
    assert eb.plot(ruin, "result[1]").axes[0].get_xlabel() == "result[1]"


def test_an_export_holds_the_result_as_an_event(tmp_path):
    eb.export(ruin, tmp_path / "ruin.drn")
    assert eb.analyze(tmp_path / "ruin.drn").total("result[1]") == 6


def test_a_pickle_is_refused_once_a_global_has_changed(monkeypatch):
    game = eb.analyze(with_globals)
    monkeypatch.setitem(globals(), "purse", 1)
    with pytest.raises(pickle.PicklingError, match="purse changed"):
        pickle.dumps(game)


def test_pickles():
    game = eb.analyze(ruin, goal=4)
    for value, question in (game, "result[1].mean"), (game.given(4), "result[1].mean"):
        assert pickle.loads(pickle.dumps(value)).ask(question) == 4
    assert pickle.loads(pickle.dumps(game.result[1])).variance == 8
    assert pickle.loads(pickle.dumps(game.outcomes))[7] == 0


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: pass", "line 4: This loop goes on and on"),
        ("while True: roll *= roll", "line 4: roll grows too large"),
        ("return sum(random.randint(0, 1) for _ in range(10**9))", "line 4: This has too many"),
        ("return sum(random.choices([0, 1], k=10**9))", "line 4: The draws here"),
        ("while random.random() < 0.25: roll *= 99\n    return roll", "grow without bound"),
        ("return [play()]", "line [24]: The recursion"),
        ("return 1 / (roll - 3)", "line 4: The program can raise ZeroDivisionError"),
        ("return random.random()", "line 4: A uniform number"),
        ("return random.sample(range(49), 6)", "line 4: The draws here can fall in too many ways"),
    ],
)
def test_a_refusal_at_a_line(body, words, tmp_path, command):
    file = tmp_path / "game.py"
    file.write_text(f"import random\ndef play():\n    roll = random.randint(3, 4)\n    {body}\n")
    limits = "--limit", "steps=10000", "--limit", "program_states=3000"
    ran = command("ask", f"{file}:play", "result.exactly(1)", *limits)
    assert ran.status == 2
    assert re.search(words, ran.err), ran.err


def test_the_command_leaves_out_a_driver_but_not_the_setup(tmp_path, command):
    file = tmp_path / "game.py"
    file.write_text(
        "import random\nimport matplotlib.pyplot_that_is_missing as plt\nprint('Welcome')\n"
        "faces = [1]\nsame = faces\nfor k in range(2, 5): same.append(k)\n"
        "def play(): return random.choice(faces)\n"
        "trials = int(input())\nseen = [play() for _ in range(trials)]\nplt.hist(seen)\n"
    )
    ran = command("ask", f"{file}:play", "result.mean")
    assert (ran.status, ran.out, ran.err) == (0, "5/2 = 2.5\n", "")


SET_UP = """import argparse, random, sys
class Die:
    sides = 6
    def resize(self, sides): self.sides = sides
die, bonus, extra = Die(), {}, 0
def prepare(): bonus[1] = 60
def play():
    roll = random.randint(1, die.sides)
    return roll + bonus.get(roll, 0) + extra
"""
GAMES, GUARD = "print(sum(play() for _ in range(10**9)))", "if __name__ == '__main__':"


@pytest.mark.parametrize(
    ("driver", "mean", "note"),
    [
        (f"{GUARD}\n prepare()\n {GAMES}", "27/2", ""),
        (f"{GUARD}\n n = 20\n die.resize(n)\n extra = 1\n {GAMES}", "23/2", ""),
        (f"def main():\n prepare()\n {GAMES}\n{GUARD} sys.exit(main())", "27/2", ""),
        (f"def main():\n global extra\n n = 2\n extra = n\n {GAMES}\nmain()", "11/2", ""),
        (f"def main():\n extra = 2\n {GAMES}\n prepare()\nmain()", "7/2", ""),
        (f"def main():\n bonus[1] = int(input())\n {GAMES}\nmain()", "7/2", "line 13 sets bonus"),
        ("for _ in range(10**9):\n die.resize(3)\n play()", "2", ""),
        (f"def main():\n prepare()\n {GAMES}\ntry: main()\nexcept: main()", "27/2", ""),
        (f"for extra in 1, 2:\n {GAMES}", "9/2", "the first is used"),
        (f"{GUARD}\n extra = random.randint(1, 1)\n {GAMES}", "9/2", "drew extra once"),
        (f"{GUARD}\n prepare()\n while True: random.random()\n {GAMES}", "7/2", "left out"),
        (f"{GUARD}\n prepare()\n with open(__file__, 'w'): {GAMES}", "27/2", ""),
        (f"import os\n{GUARD}\n prepare()\n os.remove(__file__)\n {GAMES}", "7/2", "left out"),
        (f"{GUARD}\n play()\n extra = 1\n {GAMES}", "7/2", "the first is used"),
        (
            "parser = argparse.ArgumentParser()\nparser.add_argument('-x', default=3)\n"
            "args = parser.parse_args()\ndef play(): return random.randint(1, args.x)",
            "2",
            "",
        ),
    ],
)
def test_what_a_driver_sets_up_before_its_games_is_kept(driver, mean, note, tmp_path, command):
    (file := tmp_path / "game.py").write_text(SET_UP + driver)
    ran = command("ask", f"{file}:play", "result.mean")
    assert (ran.out.split()[0], note in ran.err, bool(ran.err)) == (mean, True, bool(note))
    assert file.read_text() == SET_UP + driver


def test_a_loop_that_only_prints_a_list_keeps_it_out_of_the_state():
    def play():
        rolls = [random.randint(1, 6)]
        while rolls[-1] != 6:
            rolls.append(random.randint(1, 6))
        for number, roll in enumerate(rolls, 1):
            print(number, roll)
        return len(rolls)

    def last():
        rolls = [random.randint(1, 2), 5]
        for roll in rolls:
            print(roll)
        return roll

    assert (eb.analyze(play).result.mean, eb.analyze(last).result.mean) == (6, 5)


def test_a_rounded_float_gets_a_note():
    def play():
        return 100 * random.choice([1.1, 0.9]) * 1.1 * 0.9 * 0.9

    with pytest.warns(eb.ExactboardWarning, match="rounding errors"):
        assert abs(eb.analyze(play).result.mean - 89.1) < 1e-12


def test_true_is_a_key_of_an_unbounded_program():
    def play():
        first = second = 0
        while abs(first - second) < 2 or max(first, second) < 2:
            won = random.random() < 2 / 3
            first, second = first + won, second + (not won)
        return first > second

    # Two points in a row go to the first player with the odds 4 to 1.
    assert f"{eb.analyze(play).ask('approximate(6).outcomes[True]'):.5f}" == "0.80000"


def test_the_turn_of_an_enumerated_cycle_is_only_counted():
    def play():
        for turn, sides in enumerate(itertools.cycle([2, 3]), 1):  # noqa: B007
            if random.randint(1, sides) == 1:
                break
        return turn

    # m = 1 + (1/2)(1 + (2/3)m)
    assert eb.analyze(play).result.mean == R(9, 4)


def test_a_pass_that_pauses_between_two_turns_is_still_one_step():
    def play():
        first = second = 0
        while first + second < 1:
            first += random.randint(1, 20) == 1
            second += random.randint(1, 20) == 1
        return first

    game = eb.analyze(play)
    assert (game.length.mean, game.result.mean) == (R(400, 39), R(20, 39))


def test_a_field_of_a_dataclass_is_a_rule_and_a_module_s_variable_is_not(tmp_path, command):
    (file := tmp_path / "game.py").write_text(
        "import dataclasses, random\nLOW = 1\n@dataclasses.dataclass\nclass Die: sides: int = 6\n"
        "def play(die=Die()): return random.randint(LOW, die.sides)\n"
    )
    assert command("ask", f"{file}:play", "result.mean", "--set", "die.sides=3").out == "2\n"
    assert "play(LOW=LOW)" in command("ask", f"{file}:play", "ends", "--set", "LOW=2").err
