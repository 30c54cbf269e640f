"""Which reader a name or a file is sent to."""

import exactboard as eb
from tests.support import R, refused


def test_a_chain_file_may_hold_a_graph(tmp_path):
    (path := tmp_path / "path.chain").write_text("# A path.\na -- b\nb -- c: 2\n")
    assert eb.analyze(path).stationary["a"] == R(1, 6)


def test_python_is_told_to_import_a_file_s_function():
    with refused("command line", "import the function"):
        eb.analyze("sim.py:play")
