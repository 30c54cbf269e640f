"""The picture that a model gets when no kind is asked for."""

from collections.abc import Sequence

from exactboard.models.game_model import DiceModel, ExplodingModel
from exactboard.questions.analysis import Analysis


def usual_picture(analyses: Sequence[Analysis]) -> tuple[str, dict[str, object]]:
    """Return the kind of picture that suits some models, and the options that it needs.

    >>> from exactboard import analyze
    >>> [usual_picture([analyze(x)])[0] for x in ("monopoly", "2d6", "[1-p p; q 1-q]")]
    ['board', 'outcomes', 'graph']
    """
    from exactboard.present.pictures.diagram import is_readable

    view, *others = views = [each._view for each in analyses]
    if all(each.model.is_program for each in views):
        return "result", {}
    if all(isinstance(each.model, DiceModel | ExplodingModel) for each in views):
        return "outcomes", {}
    if others:
        return "length", {}
    if not view.model.has_matrix:
        return "graph", {}
    with view.limits:
        chain = view.chain
        if view.model.board:
            has_numbers = view.start is not None and not chain.all_symbols
            return "board", {} if has_numbers else {"shade": "none"}
        if is_readable(chain):
            return "graph", {}
        return "length" if chain.finished & chain.reachable else "long-run", {}
