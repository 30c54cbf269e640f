"""How often play meets each square."""

from exactboard.analysis.analysis import Analysis, view_of
from exactboard.analysis.rewards import visits_played
from exactboard.notation.table import Table
from exactboard.present.reports.rules import step_name


def meetings(analysis: Analysis) -> tuple[str, Table]:
    """Return a heading and the expected meetings. A missed turn is a visit, but no new meeting."""
    view, step = view_of(analysis), step_name(analysis)
    with view.limits:
        played = visits_played(view.chain, by_roll=view.by_roll)
    if played is None:
        return f"{step}s begun there", analysis.visits
    return f"{step}s played from there", played
