"""Exploding dice, against icepool's dice that explode only so often, and against sums by hand."""

import pickle

import icepool
import pytest
import sympy

import exactboard as eb
from tests.support import R, refused

DEPTH = 24


def exploded(sides, *faces):
    return icepool.d(sides).explode(faces or None, depth=DEPTH)


def penetrating(sides):
    later = (icepool.d(sides) - 1).explode(depth=DEPTH)
    return icepool.d(sides).map(lambda face: face + later if face == sides else face)


@pytest.mark.parametrize(
    ("spellings", "peer"),
    [
        ("2d6+d8!|/r 2d6 + 1d8!! [ace]|d8x+2d6|2d6+d8e8", lambda: 2 @ icepool.d6 + exploded(8)),
        ("3d6!>5-2|3d6!>=5-2", lambda: 3 @ exploded(6, 5, 6) - 2),
        ("d10!<2", lambda: exploded(10, 1, 2)),
        ("2d6!3", lambda: 2 @ exploded(6, 3)),
        ("2d6!p", lambda: 2 @ penetrating(6)),
        ("(d4!+1)*3+4d6kh3", lambda: 3 * exploded(4) + 3 + icepool.d6.highest(4, 3)),
        ("5-d6!", lambda: 5 - exploded(6)),
        ("2d6!-2*d4!+d3", lambda: 2 @ exploded(6) - 2 * exploded(4) + icepool.d(3)),
        ("2d6!!kh1", lambda: exploded(6).highest(2, 1)),
        ("4d4!!kh2", lambda: exploded(4).highest(4, 2)),
        ("3d4!!kl2", lambda: exploded(4).lowest(3, 2)),
        ("3d4!!dl1dh1", lambda: exploded(4).middle(3, 1)),
    ],
)
def test_against_icepool(spellings, peer):
    theirs = peer()
    for notation in spellings.split("|"):
        ours = eb.analyze(notation).dice
        # What the peer cuts off has a probability below 10⁻¹¹.
        for total in range(-15, 40):
            assert abs(ours[total] - theirs.probability(total)) < 1e-10
        assert abs(ours.at_least(9) - theirs.probability(">=", 9)) < 1e-10
        assert abs(ours.mean - theirs.mean()) < 1e-8
        assert abs(ours.variance - theirs.variance()) < 1e-6
        for percent in 1, 37, 99:
            assert ours.quantile(R(percent, 100)) == theirs.quantile_low(percent)
        assert ours.top(1)[0][0] == theirs.mode()[0]


def test_by_hand():
    die = eb.analyze("d6!").dice
    assert eb.analyze("2d6+d8!").dice.mean == R(85, 7)
    assert (die[6], die[0], die[6001], die.at_least(6001)) == (0, 0, R(1, 6**1001), R(1, 6**1000))
    assert (die.at_most(5.5), die.at_least(-sympy.oo), die.at_least(sympy.oo)) == (R(5, 6), 1, 0)
    assert [die.quantile(q) for q in (0, "1/2", "5/6", 0.84, 1)] == [1, 3, 5, 7, sympy.oo]
    assert [total for total, _ in die.top(7)] == [1, 2, 3, 4, 5, 7, 8]
    assert (7 in die, 6 in die, "a" in die, die.top(0)) == (True, False, False, [])


def test_arithmetic():
    die, d4 = eb.dice("d6!"), eb.dice("d4")
    # Two such dice tie with probability 5/36 + 5/36² + ... = 1/7.
    assert ((die > die)[True], (die >= die).mean) == (R(3, 7), R(4, 7))
    assert ((d4 < die)[True], (die <= 7)[False]) == (R(7, 12), R(5, 36))
    assert (2 @ (die + d4) - 1) == eb.dice("2d6!+2d4-1") != die
    assert (-die).mean + (3 * die).mean + (d4 * d4 - die).mean == die.mean + R(25, 4)
    assert [x.mean for x in (die > 3.5, die < 3, die >= 3)] == [R(1, 2), R(1, 3), R(2, 3)]
    assert d4 != die
    assert dict(0 * die) == dict(0 @ die) == {0: 1}
    assert eb.dice("d6!*0+1").top(3) == [(1, 1)]
    # A 1 is rolled again for 1 less, so the totals do have an end.
    assert eb.dice("d3!p1").top(9) == [(2, R(1, 2)), (3, R(1, 2))]


def test_a_ceiling_makes_dice_that_a_game_can_roll():
    stopped = eb.lowest("d6!", 8)
    assert dict(stopped) == {**dict.fromkeys(range(1, 6), R(1, 6)), 7: R(1, 36), 8: R(5, 36)}
    assert eb.highest(-eb.dice("d6!"), -8) == -stopped
    race = eb.analyze(eb.Track(8, dice=stopped, overshoot="win"))
    assert race.length.exactly(1) == R(5, 36)


@pytest.mark.parametrize(
    "use",
    [
        lambda: eb.Game(0, "d6!", max),
        lambda: eb.analyze(eb.Game(0, lambda _: "d6!", max)).states,
        lambda: eb.analyze(eb.Game(0, "d2", lambda *_: eb.dice("d6!"))).states,
        lambda: eb.Track(9, dice="d6!"),
        lambda: eb.analyze("monopoly", dice=eb.dice("d6!")),
        lambda: dict(eb.dice("d6!")),
        lambda: eb.dice("d6!").map(abs),
        lambda: eb.dice("d6!") // 2,
        lambda: eb.dice("d6!").pool(2),
        lambda: eb.dice("d2").map(lambda _: eb.dice("d6!")),
        lambda: eb.highest("d6!", "d8!"),
        lambda: eb.highest("d6!", 3),
    ],
)
def test_what_needs_every_total_is_refused(use):
    with refused("explodes", "eb.lowest('d6!', 100)"):
        use()


@pytest.mark.parametrize(
    ("notation", "words"),
    [
        ("4d6!kh3", "'4d6!!kh3'"),
        ("4d6!!>5kh3", "highest face"),
        ("4d6kh3!", "before any keeping"),
        ("d6!r1", "two meanings"),
        ("d1!", "for ever"),
        ("d6!7", "no face 7"),
        ("d6!>", "lacks a number"),
        ("4dF!", "numbered dice"),
        ("d6xo", "can't be read"),
        ("d6! > 4", "two meanings"),
        ("d6!*1000000", "too widely"),
        ("30d100!!kh9", "too large to sort"),
        ("99d6!!kh1", "At most 30"),
    ],
)
def test_unclear_notation(notation, words):
    with refused(words):
        eb.analyze(notation)


def test_a_total_too_far_out_is_refused():
    for total in 10**9, 10**400:
        with refused("too long", "digits"):
            eb.dice("d6!").at_least(total)


def test_pickles():
    dice = eb.dice("d6!") - eb.dice("d4")
    assert pickle.loads(pickle.dumps(dice)) == dice
    analysis = eb.analyze(dice)
    assert pickle.loads(pickle.dumps(analysis)).dice.mean == R(17, 10)
    assert pickle.loads(pickle.dumps(analysis.dice))[-3] == R(1, 24)
    assert float(pickle.loads(pickle.dumps(analysis.approximate(5).dice.mean))) == 1.7


def test_every_action(command, tmp_path):
    assert command("ask", "2d6+d8!", "dice.mean").out.startswith("85/7")
    assert "can't all be listed" in command("ask", "d6!", "dice").err
    for question in "length.mean", "P(X1 = 2)", "starting_at(1).dice[1]":
        assert "no chain of steps" in command("ask", "d6!", question).err
    verdicts = [eb.check("d6!", "dice.mean", x, trials=1000).verdict for x in ("4.2", "3.5")]
    assert verdicts == ["exact", "wrong"]
    assert "5.142857143" in command("sweep", "d6!", "dice.mean", "--vary", "dice=d6,d8!").out
    swept = eb.sweep("d6", "dice.mean", vary={"dice": [eb.dice("d6!"), eb.dice("d6") > 3]})
    assert [row.answers["dice.mean"] for row in swept] == [R(21, 5), R(1, 2)]
    assert "d6!" in str(swept)
    report = eb.report("d6!", tmp_path / "die.html")
    assert "1 to oo" in report
    assert "The other totals have no end" in report
    assert "The chance of each roll" in (tmp_path / "die.html").read_text(encoding="utf-8")
    for refusal in (
        lambda: eb.derive("d6!", "dice.mean"),
        lambda: eb.export("d6!", tmp_path / "a.csv"),
    ):
        with refused("explodes", "no finite chain"):
            refusal()


@pytest.mark.parametrize("notation", ["3d4!!kh2-d6ro1", "2d6!p*2+d4min2+1"])
def test_a_simulation_rolls_the_dice(notation):
    played = eb.simulate(eb.dice(notation) + eb.dice([0, 5]), 3000, seed=1)
    assert played[0].question == "dice.mean"
    assert 0.5 < max(abs(each.gap) for each in played) < 4
