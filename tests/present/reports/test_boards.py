"""What reports and pictures say about dice and boards."""

import re

import exactboard as eb
from tests.support import refused


def lines(model):
    return [re.sub(" +", " ", line.strip()) for line in str(eb.report(model)).splitlines()]


def test_dice_alone():
    found = lines("2d6")
    assert {"mean 7", "range 2 to 12", "4 1/12 ≈ 0.08333 16.67% 91.67%"} <= set(found)


def test_players_who_interact_come_first():
    found = lines(eb.analyze("goose", limits={"states": 10_000}))
    assert found.index("Several players") < found.index("Does it end?")
    assert "2 39.36% 38.00% 22.64% infinite" in found
    assert "race(3).wins" in " ".join(found)


def test_jumps_are_ranked_by_their_effect():
    # Play takes 4 turns. It takes 5 without the first ladder, and 7 without the second.
    found = lines(eb.Track(8, dice=[1], jumps={1: 2, 3: 6}))
    first = found.index("jump times a game more turns without it") + 1
    assert found[first : first + 2] == ["ladder 3→6 1 3", "ladder 1→2 1 1"]


def test_turns_per_lap():
    assert "turns per lap 4" in lines(eb.Loop(squares=10, dice="d4"))


def test_outcomes_are_drawn():
    (ax,) = eb.plot("2d2", "outcomes").axes
    assert [(bar.get_center()[0], bar.get_height()) for bar in ax.patches] == [
        (2, 0.25),
        (3, 0.5),
        (4, 0.25),
    ]
    (ax,) = eb.plot(eb.Distribution({"won": "1/4", "lost": "3/4"}), "outcomes").axes
    assert [each.get_text() for each in ax.get_xticklabels()] == ["lost", "won"]
    with refused("never ends"):
        eb.plot("monopoly", "outcomes")


def test_special_squares_and_colours_are_drawn():
    track = eb.Track(6, repeat=[2], hold=[3], groups={"red": [1, 4], "corner": [6]})
    ax = eb.plot(track, shade="none").axes[0]
    assert {"repeat", "hold"} <= {each.get_text() for each in ax.texts}
    fills = [(len(x.get_paths()), *x.get_facecolor()[:1].round(1).flat) for x in ax.collections]
    assert (2, 0.9, 0, 0, 1) in fills
