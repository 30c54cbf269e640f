"""Generated programs, against a plain enumeration of their runs."""

import itertools
import random
import re
import runpy
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactboard as eb
from tests.models.programs.grammar import program
from tests.models.programs.runs import TooManyRunsError, enumerated


def chances_of(source, endless):
    """Give the chances of all results, or for an endless program of those within two passes."""
    if endless:
        source = re.sub(r"( +)passes = min.*", r"\g<0>\n\1if passes > 2: return None", source)
    chances = enumerated(source, most=150)
    return {value: chance for value, chance in chances.items() if value is not None}


@pytest.mark.parametrize(("endless", "examples"), [(False, 70), (True, 40)])
def test_a_program_has_the_distribution_of_its_runs(endless, examples, tmp_path):
    files = (tmp_path / f"program_{number}.py" for number in itertools.count())
    verdicts = Counter()

    # Hypothesis's own choices would favour the first rules, and so the dullest programs.
    @settings(max_examples=examples)
    @given(st.integers(0, 2**32).map(lambda seed: program(random.Random(seed).choice, endless)))
    def compare(source):
        try:
            expected = chances_of(source, endless)
        except (TooManyRunsError, IndexError, ValueError):
            assume(False)
        (file := next(files)).write_text(source)
        play = runpy.run_path(file)["play"]
        try:
            result = eb.analyze(eb.Program(play), limits={"program_states": 2000}).result
            found = {x: result.exactly(x) for x in expected} if endless else result.distribution
            found = dict(found)
        except eb.ExactboardError:
            verdicts["refused"] += 1
        else:
            assert found == expected
            verdicts["answered"] += 1

    compare()
    assert verdicts["answered"] >= 0.95 * examples
