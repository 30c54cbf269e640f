"""A pickle holds only public names and plain data, and gives the same answers."""

import copy
import gc
import lzma
import pickle
import pickletools
import subprocess
import sys
import weakref

import pytest

import exactboard as eb
from tests.pickles.later_specimens import EVERY, names, observed
from tests.support import DATA, ROOT, R, quietly

NAMES = names()
RECORDED = {
    f"{file.stem}: {source}": entry
    for file in sorted((DATA / "promises").glob("pickles-format-[2-9].xz"))
    for source, entry in pickle.loads(lzma.decompress(file.read_bytes())).items()
}


def named_in(data):
    """Yield the module and the name of each global. Protocol 3 writes them as one argument."""
    return {tuple(x.split()) for op, x, _ in pickletools.genops(data) if op.name == "GLOBAL"}


def is_allowed(module, name):
    if module == "exactboard":
        return name in eb.__all__
    # The graph is networkx's, and a game's functions are the user's.
    return module.partition(".")[0] in ("builtins", "fractions", "sympy", "networkx", "tests")


@pytest.mark.parametrize("source", EVERY)
def test_a_pickle_names_nothing_internal_and_answers_alike(source):
    with quietly():
        value = eval(source, NAMES)
        fresh, seen = pickle.dumps(value, 3), observed(value)
        for data in fresh, pickle.dumps(value, 3):
            assert [each for each in named_in(data) if not is_allowed(*each)] == []
            assert observed(pickle.loads(pickle.dumps(pickle.loads(data)))) == seen


@pytest.mark.parametrize("source", RECORDED)
def test_calls_that_were_stored_earlier_are_still_taken(source):
    *pickles, seen = RECORDED[source]
    with quietly():
        for data in dict.fromkeys(pickles):
            assert observed(pickle.loads(data)) == seen


@pytest.mark.parametrize("protocol", range(2, pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol_and_copying_work(protocol):
    for source in "game", "track", "board.length", "lambdas.visits", "eb.report(ruin)":
        value = eval(source, NAMES)
        for same in pickle.loads(pickle.dumps(value, protocol)), copy.deepcopy(copy.copy(value)):
            assert observed(same) == observed(value)


def test_a_model_names_nothing_internal_before_any_analysis():
    script = (
        "import pickle, sys, exactboard as eb\n"
        "models = eb.Track(5, dice='d2', jumps={1: 3}), eb.Loop(4).game, eb.Deck('ab').draw()\n"
        "sys.stdout.buffer.write(pickle.dumps(models, 3))"
    )
    data = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True).stdout
    assert named_in(data) == {
        ("exactboard", x) for x in ("Track", "Loop", "Game", "Deck", "restore")
    }


def test_a_table_that_was_worked_out_is_stored_as_its_values():
    visits = eb.analyze(eb.Track(9, jumps={2: 6, 7: 1})).visits
    assert b"analysis" in pickle.dumps(visits)
    values = dict(visits)
    assert b"analysis" not in pickle.dumps(visits)
    assert pickle.loads(pickle.dumps(visits)) == values


def test_an_argument_that_changes_later_is_stored_as_it_was():
    squares = [2]
    wait = eb.analyze(eb.Track(4, dice=[1])).time_to(squares)
    squares[0] = 3
    assert pickle.loads(pickle.dumps(wait)).mean == 2


def test_an_enclosure_of_a_game_of_lambdas_keeps_its_bounds():
    # From 0, a 1 leads on to 1 and a 2 ends on 2: only 1 then 2 ends on 3.
    game = eb.Game(0, {1: "1/3", 2: "2/3"}, lambda x, roll: x + roll, lambda x: x > 1)
    stored = pickle.loads(pickle.dumps(eb.analyze(game).approximate(5).reaches(3)))
    assert stored.lower <= R(2, 9) <= stored.upper
    assert float(stored) == 2 / 9


def test_a_result_is_freed_without_the_collector():
    gc.disable()
    try:
        analysis = eb.analyze(eb.Track(9))
        assert analysis.length.mean == sum(analysis.visits.values())
        alive = weakref.ref(analysis)
        del analysis
        assert alive() is None
    finally:
        gc.enable()


def test_a_later_version_s_pickle_is_refused_in_words():
    with pytest.raises(eb.ExactboardError, match="Upgrade exactboard"):
        eb.restore("hologram")


def test_a_table_is_stored_though_a_square_that_is_no_key_is_refused():
    table = eb.analyze("[0 1/2 1/2; 0 1 0; 0 0 1]").given(1).by_start("length.mean")
    assert dict(table) == dict(pickle.loads(pickle.dumps(table))) == {0: 1, 1: 0}
