"""Answers as plain dicts and lists, which is how they are printed and how claims are read."""

from collections.abc import Mapping

from exactboard.errors import ExactboardError
from exactboard.questions.choices import Choices
from exactboard.questions.front.base import Questions
from exactboard.questions.structure import FundamentalEntries
from exactboard.results.display import Record, fields_of
from exactboard.results.numbers import MatrixRows


def as_plain_data(answer: object) -> object:
    """Return an answer as plain dicts and lists, down to its numbers, states and flags.

    >>> from exactboard import analyze
    >>> as_plain_data(analyze("[1/2 1/2; 1/4 3/4]").classes)
    [{'states': [0, 1], 'closed': True, 'period': 1}]
    """
    if isinstance(answer, Questions):
        raise ExactboardError("That is a view. Add a question to it, such as .length.mean")
    if isinstance(answer, FundamentalEntries):
        return MatrixRows(answer.tolist())
    if hasattr(answer, "edges"):
        return [
            as_plain_data({"from": a, "to": b, **data}) for a, b, data in answer.edges(data=True)
        ]
    if isinstance(answer, Choices):
        return [each._asdict() for each in answer]
    if isinstance(answer, Record):
        return as_plain_data(fields_of(answer))
    if isinstance(answer, Mapping):
        return {key: as_plain_data(value) for key, value in answer.items()}
    if isinstance(answer, list) or type(answer) is tuple:
        return type(answer)(map(as_plain_data, answer))
    return answer
