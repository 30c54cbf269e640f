"""With no kind, `plot` draws a picture that the model has."""

import random

import pytest

import exactboard as eb


def play():
    return random.randint(1, 3)


def labels(figure):
    return [(x.get_title(), x.get_xlabel(), len(x.get_children())) for x in figure.axes]


RING = "i in 0..29; i -> (i + 1) % 30: 1/2; i -> i: 1/2"
TRACK = eb.Track(6, dice="d2")


@pytest.mark.parametrize(
    ("model", "options", "kind"),
    [
        (TRACK, {}, "board"),
        (TRACK, {"top": 2}, "long-run"),
        ([TRACK, eb.Track(8, dice="d2")], {}, "length"),
        ("[1-p p; q 1-q]", {}, "graph"),
        (RING, {}, "long-run"),
        ("i in 0..29; i -> i + 1 if i < 29", {}, "length"),
        ("i in 0..oo; i -> i + 1: 1/3; i -> 0: 2/3", {}, "graph"),
        (["2d6", "d6!"], {}, "outcomes"),
        (play, {}, "result"),
    ],
)
@pytest.mark.filterwarnings("ignore::exactboard.ExactboardWarning")
def test_the_usual_picture(model, options, kind):
    assert labels(eb.plot(model, **options)) == labels(eb.plot(model, kind, **options))


def test_the_command_needs_no_kind(command, tmp_path):
    assert command("plot", "2d6", "-o", tmp_path / "a.svg").status == 0
    assert (tmp_path / "a.svg").stat().st_size
