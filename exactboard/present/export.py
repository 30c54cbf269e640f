"""A chain written to a file, in the format that the file's name asks for."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from exactboard.boards.rules import choice
from exactboard.errors import ExactboardError, listed, located, note, quoted
from exactboard.formats.disk import write_whole
from exactboard.formats.writers.documents import write_dot, write_graphml, write_tex
from exactboard.formats.writers.drn import write_drn
from exactboard.formats.writers.listing import Listing
from exactboard.formats.writers.spreadsheet import write_csv, write_strategy
from exactboard.markov.state_space import StateSpace
from exactboard.models.formulas.model import FormulaModel
from exactboard.questions.analysis import Analysis, as_analysis
from exactboard.questions.view import ModelView

Option = TypeVar("Option")
_WRITERS = {
    ".csv": write_csv,
    ".tex": write_tex,
    ".drn": write_drn,
    ".graphml": write_graphml,
    ".dot": write_dot,
}
# What these formats hold of a model whose choices are open, unless its chain is asked for.
_PART_WITH_CHOICES = {".csv": "strategy", ".drn": "mdp"}


def export(model: object, path: str | os.PathLike[str], *, what: str | None = None) -> None:
    """Write the transition matrix of an analysis or a model, with exact entries.

    A `.csv` or a `.drn` reads back with the model's answers, and refuses what it doesn't hold.

    Args:
        model: An analysis or a model.
        path: The file. Its suffix is the format: `.csv`, `.tex`, `.drn`, `.graphml` or `.dot`.
        what: For a model with choices: the settled `chain`, the `strategy` as `.csv`, or the
            undecided `mdp` as `.drn`. Where a choice has no fixed strategy, those two suffixes
            stand for the last two.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "chain.csv")
    ...     export("[1/2 1/2; 1/4 3/4]", path)
    ...     path.read_text().splitlines()[1:]
    ['0,1/2,1/2', '1,1/4,3/4']
    """
    writer, analysis = by_suffix(path, _WRITERS), as_analysis(model)
    view = analysis._view
    if view.spec.kind == "branching" or isinstance(view.model, FormulaModel):
        raise ExactboardError(
            "An export lists every state, and this chain's can't be listed. Give it a short, "
            "finite range, as with i in 0..50 or --set N=50."
        )
    with view.limits:
        with located("what"):
            part = _part_wanted(view, what, _PART_WITH_CHOICES.get(Path(path).suffix.lower()))
        if part == "strategy":
            written = write_strategy(analysis.choices)
        elif part == "mdp":
            written = _mdp_text(view)
        else:
            written = _chain_text(view, writer)
        save(analysis, path, written.encode())
    if view.model.emissions:
        note("An export holds the hidden chain alone. Set emits again when it is read.")


def _part_wanted(view: ModelView, what: str | None, suited: str | None) -> str:
    """Return `chain`, `strategy` or `mdp`, given which of the last two the format can hold."""
    if what is not None and choice(what, ("chain", "strategy", "mdp")) == "chain":
        return "chain"
    settlement = view.settlement()
    if what is None:
        if settlement and settlement.is_open and suited and not view.conditions:
            return suited
        return "chain"
    if settlement is None or view.conditions:
        cause = "A condition makes a chain" if settlement else "This model has no choices"
        raise ExactboardError(f"{cause}, so there is no {what}. Export the chain.")
    if what != suited:
        raise ExactboardError("A strategy is written as .csv, and an MDP as .drn. Rename the file.")
    return what


def _chain_text(view: ModelView, writer: Callable[[Listing], str]) -> str:
    listing = Listing.of(view.chain, had_choices=view.settlement() is not None)
    if writer is write_csv and 2 * len(listing.names) ** 2 > view.limits.bytes:
        cause = "The full matrix is too large for CSV, though not for .drn"
        raise view.limits.refusal("bytes", cause)
    return writer(listing)


def _mdp_text(view: ModelView) -> str:
    from exactboard.formats.writers.mdp import write_mdp  # Most models have no choices.

    settlement = view.settlement()
    assert settlement is not None
    start = {settlement.node_of(state): x for state, x in (view.start or {}).items()}
    aim = _objective_on_steps(view, settlement.fixed)
    return write_mdp(view.compiled, settlement, start, aim, by_roll=view.by_roll)


def _objective_on_steps(view: ModelView, space: StateSpace) -> str | None:
    """Return the objective as a question on the view's steps, unless it counts the other kind."""
    objective, aim = view.model.policy.objective, view.compiled.aim
    if objective is None or aim is None:
        return None
    if (
        aim.question in ("outcomes[]", "outcomes.mean", "ends", "total()")
        or aim.by_roll == view.by_roll
        or (space.has_roll == space.ends_turn).all()
    ):
        return re.sub(r"by_roll\s*\.", "", objective, count=1) if aim.by_roll else objective
    return None


def by_suffix(path: str | os.PathLike[str], choices: Mapping[str, Option]) -> Option:
    """Return what a file's suffix stands for."""
    suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else ""
    if suffix not in choices:
        raise ExactboardError(
            f"{quoted(str(path))} names no format. End it with one of {listed(choices)}."
        )
    return choices[suffix]


def save(analysis: Analysis, path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file whole, and never over one that the model came from."""
    write_whole(Path(path), data, never=analysis._view.spec.files)
