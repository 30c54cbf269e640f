"""A few random models of each kind, with random views and questions, against the plain solver."""

import pytest

from tests.mixed.judging import judge
from tests.mixed.kinds import KINDS, cases


@pytest.mark.parametrize("kind", KINDS)
def test_no_answer_is_wrong_and_few_are_refused(kind):
    judged = [(case, *judge(case)) for seed in range(2, 7) for case in cases(kind, seed)]
    assert [f"{case}\n{said}" for case, verdict, said in judged if verdict == "wrong"] == []
    assert sum(verdict == "agreed" for _, verdict, _ in judged) > 0.7 * len(judged)
