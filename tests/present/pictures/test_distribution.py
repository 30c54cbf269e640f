"""The bars of a sum of rewards, and of exploding dice."""

import pytest

import exactboard as eb
from tests.support import refused


def tosses(n, stake=1):
    return eb.Game(0, [-stake, stake], lambda k, x: eb.Move(k + 1, events={"won": x}), n.__eq__)


def bars(figure):
    return {round(x.get_center()[0]): x.get_height() for x in figure.axes[0].patches}


def legend(figure):
    return [each.get_text() for each in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize("stake", [1, 5000])
def test_a_sum_that_may_be_negative(stake):
    game = eb.analyze(tosses(2, stake))
    for figure in eb.plot(game, "accumulated('won')"), eb.plot(game.accumulated("won")):
        assert bars(figure) == {-2 * stake: 0.25, 0: 0.5, 2 * stake: 0.25}
        assert legend(figure) == ["mean 0, median 0"]


def test_what_is_left_out_is_said():
    figure = eb.plot(eb.dice("d2!"), "outcomes")
    assert bars(figure) == {2 * k - 1: 2**-k for k in range(1, 12)}
    assert legend(figure) == ["mean 3, median 1, 0.05% is outside the picture"]


def test_models_are_compared():
    figure = eb.plot({"short": tosses(1), "long": tosses(2)}, "accumulated('won')")
    assert legend(figure) == ["short: mean 0, median -1", "long: mean 0, median 0"]
    figure = eb.plot({"ace": eb.dice("d2!"), "plain": eb.dice("d2")}, "outcomes")
    assert legend(figure)[1] == "plain: mean 1.5, median 1"


@pytest.mark.parametrize(
    ("model", "kind", "words"),
    [
        ([eb.dice("d6!"), eb.dice("d6") / 2], "outcomes", "Only whole numbers"),
        ("[0 1; 1 0]", "accumulated({0: 1})", "always infinite"),
        ("[1-p p; 0 1]", "accumulated({0: 1})", "value of p"),
        ("[0 1; 0 1]", "accumulated({0: 1}).mean", "no distribution"),
    ],
)
def test_refusals(model, kind, words):
    with refused(words):
        eb.plot(model, kind)
