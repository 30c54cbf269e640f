"""`plot`: which picture is asked for, and of which models."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

from exactboard.boards.catalogue import game_names
from exactboard.boards.rules import RuleSet
from exactboard.errors import ExactboardError, ExactboardWarning, quoted, suggestion
from exactboard.formats.disk import write_whole
from exactboard.limits import in_force
from exactboard.models.dice.distribution import Endless, is_chance, is_distribution
from exactboard.models.dice.kinds import NamedDice, dice_in_words
from exactboard.models.dice.notation import looks_like_dice
from exactboard.models.game import Game
from exactboard.models.game_model import ExplodingModel
from exactboard.models.programs.program import Program
from exactboard.present.export import by_suffix
from exactboard.present.pictures.usual import usual_picture
from exactboard.questions.analysis import Analysis, as_analysis
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.questions.front.base import Questions
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.lengths.accumulated import Accumulated
from exactboard.questions.programs.result import Result
from exactboard.results.numbers import text
from exactboard.studies.sweeps.sweep import Sweep, files_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = {".png": "png", ".svg": "svg", ".pdf": "pdf"}
_KINDS = ("board", "length", "long-run", "outcomes", "graph", "strategy", "result")
_SUM = "accumulated("
_KIND_OF_OPTION = {"shade": "board", "after": "board", "groups": "long-run", "top": "long-run"}
_KIND_OF_OPTION |= {"over": "strategy", "where": "strategy"}


def plot(
    model: object,
    kind: str | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    ax: Axes | None = None,
    shade: str | None = None,
    after: int | None = None,
    groups: bool = False,
    top: int | None = None,
    over: Sequence[str | int] | None = None,
    where: Mapping[str | int, object] | None = None,
) -> Figure:
    """Draw a picture of a model or a sweep, and return the matplotlib figure.

    Args:
        model: An analysis, or anything that `analyze` takes; for `length` and `outcomes`, also a
            list or a mapping of them. A sweep, or the answer of `accumulated` or `result`,
            needs no kind.
        kind: `board`, a track or a loop; `length`, its distribution; `long-run`, ranked shares;
            `outcomes`, the chance of each ending, or of each total of dice alone; `graph`, a small
            chain's states and transitions; `strategy`, the options that are chosen; a program's
            `result`, or a part such as `result[1]`; or a sum's
            distribution, as in `accumulated('points')`. With none, it is the kind that the
            options are for, or else one that the model has.
        path: A file to write, which ends in .png, .svg or .pdf.
        ax: Your own axes to draw on.
        shade: For `board`, what colours the squares: `visits`, `long-run` or `none`.
        after: For `board`, shade by the distribution after so many steps.
        groups: For `long-run`, whether to rank the groups, and not the squares.
        top: For `long-run`, how many bars to draw.
        over: For `strategy`, the two parts of the state on the axes, by name or by place.
        where: For `strategy`, the values at which other parts of the state are fixed.

    >>> from exactboard import analyze
    >>> plot(analyze("[1/2 1/2; 0 1]", name="Coin"), "length").axes[0].get_title()
    'Coin: length'
    """
    from exactboard.present.pictures.canvas import encoded, font_note

    form = None if path is None else by_suffix(path, _FORMATS)
    given = {
        "shade": shade,
        "after": after,
        "groups": groups or None,
        "top": top,
        "over": over,
        "where": where,
    }
    options: dict[str, object] = {name: value for name, value in given.items() if value is not None}
    if isinstance(model, Sweep):
        limits, sources = in_force(), files_of(model)
        drawing = partial(_draw_sweep, model, kind)
    elif isinstance(model, Accumulated | Result):
        limits, sources = model._recipe.limits, ()  # noqa: SLF001
        drawing = partial(_draw_sum, model, kind)
    else:
        if kind is None and options:
            kind = _KIND_OF_OPTION[next(iter(options))]
        kind = kind if kind is None else _checked_kind(kind, options)
        analyses = _labelled_analyses(model, kind or "outcomes")
        if kind is None:
            kind, options = usual_picture([*analyses.values()])
        views = [each._view for each in analyses.values()]
        limits, sources = views[0].limits, tuple(file for x in views for file in x.spec.files)
        drawing = partial(draw, analyses, kind)
    with limits:
        figure = drawing(ax, options).figure.figure  # The axes may be in a subfigure.
        if path is not None and form is not None:
            write_whole(Path(path), encoded(figure, form), never=sources)
    if note := font_note([figure]):
        warnings.warn(note, ExactboardWarning, stacklevel=2)
    return figure


def draw(
    analyses: Mapping[str, Analysis], kind: str, ax: Axes | None, options: Mapping[str, object]
) -> Axes:
    """Draw one kind of picture of some labelled analyses, and return its axes."""
    from exactboard.present.pictures import bars, diagram, distribution, infinite, length, strategy
    from exactboard.present.pictures.board import draw_board
    from exactboard.present.pictures.branching import draw_branching

    for each in analyses.values():
        if isinstance(each, BranchingAnalysis):
            return draw_branching(each, kind if len(analyses) == 1 else "", ax)
        if isinstance(each, InfiniteAnalysis):
            return infinite.draw_infinite(each, kind if len(analyses) == 1 else "", ax, options)
    are_programs = all(each._view.model.is_program for each in analyses.values())
    if kind.startswith("result") or (are_programs and kind == "outcomes"):
        from exactboard.present.pictures.result import draw_result

        return draw_result(analyses, kind, ax)
    if kind.startswith(_SUM) or (
        kind == "outcomes"
        and any(isinstance(x._view.model, ExplodingModel) for x in analyses.values())
    ):
        return distribution.draw_answers(analyses, kind, ax)
    if kind == "length":
        return length.draw_length(analyses, ax)
    if kind == "outcomes":
        return bars.draw_outcomes(analyses, ax)
    analysis, *others = analyses.values()
    if others:
        raise ExactboardError(
            f"Only length and outcomes compare models. Plot those, or give {kind} one of them."
        )
    drawings: dict[str, Callable[..., Axes]] = {
        "board": draw_board,
        "long-run": bars.draw_long_run,
        "graph": diagram.draw_graph,
        "strategy": strategy.draw_strategy,
    }
    return drawings[kind](analysis, ax, **options)


def _draw_sweep(
    table: Sweep, kind: str | None, ax: Axes | None, options: Mapping[str, object]
) -> Axes:
    from exactboard.present.pictures.sweep import draw_sweep

    if kind not in (None, "board") or options:
        raise ExactboardError(
            "A sweep has one picture, with no kind or options. To save it, give path=FILE."
        )
    return draw_sweep(table, ax)


def _draw_sum(
    total: Accumulated | Result, kind: str | None, ax: Axes | None, options: Mapping[str, object]
) -> Axes:
    from exactboard.present.pictures.distribution import draw_distributions
    from exactboard.present.pictures.result import draw_results

    if kind not in (None, "board", "accumulated", "result") or options:
        raise ExactboardError(
            "A distribution has one picture, with no kind or options. To save it, give path=FILE."
        )
    if isinstance(total, Result):
        return draw_results({"": total}, "What the program returns", "result", ax)
    return draw_distributions({"": total}, "The sum over a game", "total", ax)


def _checked_kind(kind: object, options: Mapping[str, object]) -> str:
    name = "long-run" if kind == "long_run" else kind
    if not isinstance(name, str) or not (name in _KINDS or name.startswith((_SUM, "result["))):
        advice = suggestion(kind, [*_KINDS, f"{_SUM}'EVENT')"])
        raise ExactboardError(f"There is no picture {quoted(kind)}. {advice}")
    for option in options:
        if (owner := _KIND_OF_OPTION[option]) != name:
            raise ExactboardError(
                f"The option {option} is for {owner}, not for {name}. Leave it out."
            )
    return name


def _labelled_analyses(model: object, kind: str) -> dict[str, Analysis]:
    """Return the analyses that a model, or a list or a mapping of them, stands for, by label."""
    if (
        isinstance(model, Mapping)
        and not isinstance(model, Endless)
        and _are_models(model.values())
        and not _is_one_model(model, kind)
    ):
        return {str(label): as_analysis(each) for label, each in model.items()}
    if isinstance(model, list | tuple) and _are_models(model):
        analyses = [as_analysis(each) for each in model]
        labels = [_label(each, analyses) for each in analyses]
        if len(set(labels)) < len(labels):
            labels = [f"{number}. {label}" for number, label in enumerate(labels, 1)]
        return dict(zip(labels, analyses, strict=True))
    return {"": as_analysis(model)}


def _are_models(items: Collection[object]) -> bool:
    """Tell some models from the rows of one matrix, and from the values of rules."""
    if any(isinstance(each, Questions | RuleSet | Game | Program | FunctionType) for each in items):
        return True
    return len(items) > 0 and all(map(_is_model, items))


def _is_model(value: object) -> bool:
    if isinstance(value, str):
        return value in game_names() or looks_like_dice(value) or os.path.exists(value)  # noqa: PTH110
    return is_chance(type(value)) or isinstance(value, os.PathLike)


def _is_one_model(table: Mapping[object, Any], kind: str) -> bool:
    """Say whether a table of what could be models is some rules, or a matrix of distributions."""
    rows = list(table.values())
    if any(isinstance(each, Questions | RuleSet | Game) for each in rows):
        return False
    if not all(is_chance(type(row)) for row in rows):
        return not table.keys().isdisjoint(("extends", "matrix"))
    outcomes = {outcome for row in rows if not isinstance(row, Endless) for outcome in row}
    if outcomes.isdisjoint(table):
        return False
    if kind != "outcomes" or outcomes <= table.keys():
        return True
    if not any(isinstance(row, NamedDice) for row in rows):
        raise ExactboardError(
            "These distributions may be dice to compare, or the rows of one matrix, as some labels "
            "are outcomes too. Give the dice other labels, or plot eb.analyze of the matrix."
        )
    return False


def _label(analysis: Analysis, among: Sequence[Analysis]) -> str:
    """Return the rules that set an analysis apart from its namesakes, or else its name."""
    name = analysis._view.model.name
    namesakes = [each for each in among if each._view.model.name == name]
    own = [
        f"{key}={dice_in_words(value) if is_distribution(value) else text(value)}"
        for key, value in analysis._view.spec.rules.items()
        if any(each._view.spec.rules.get(key) != value for each in namesakes)
    ]
    return ", ".join(own if own and len(namesakes) == len(among) else [name, *own])
