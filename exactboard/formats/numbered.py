"""What the model checkers' formats share: numbered lines, and refusals."""

from collections.abc import Iterable, Mapping, Sequence

from exactboard.errors import ExactboardError, quoted

NUMBER = "[0-9]{1,18}"
INITIAL = "init"

# A line's number, and its text.
Line = tuple[int, str]
# The states that have each label.
Labels = Mapping[str, Sequence[int]]


def numbered_lines(text: str) -> list[Line]:
    """Return the lines that aren't blank."""
    return [each for each in enumerate(map(str.strip, text.split("\n")), 1) if each[1]]


def uncommented(lines: Iterable[Line], mark: str) -> list[Line]:
    """Return the lines that don't begin with a comment's mark."""
    return [each for each in lines if not each[1].startswith(mark)]


def require_within(size: int, state: int, line: int) -> None:
    """Refuse a state that the chain doesn't have."""
    if state >= size:
        raise ExactboardError(
            f"Line {line}: State {state} is past the {size} that there are. Count from 0."
        )


def require_count(line: int, announced: int, found: int, noun: str) -> None:
    """Refuse a count that the rest of the file doesn't bear out."""
    if announced != found:
        raise ExactboardError(
            f"Line {line}: It announces {announced} {noun} and has {found}. "
            "Export it again, or correct the count."
        )


def bad_line(number: int, line: str, wanted: str) -> ExactboardError:
    """Return the refusal of a line that should have been `wanted`."""
    return ExactboardError(f"Line {number}: {quoted(line)} can't be read. Give {wanted}.")


def not_a_chain(line: int, cause: str) -> ExactboardError:
    """Return the refusal of another kind of model."""
    return ExactboardError(
        f"Line {line}: {cause}. Export a DTMC, a CTMC or an MDP, with fixed values."
    )
