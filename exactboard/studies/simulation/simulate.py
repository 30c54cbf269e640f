"""`simulate`: what random play shows, set beside the exact values."""

import secrets
from dataclasses import replace

from exactboard.errors import ExactboardError
from exactboard.models.game_model import ExplodingModel
from exactboard.models.horizon import HorizonModel
from exactboard.questions.analysis import Analysis, as_analysis
from exactboard.questions.arguments import whole_number
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.view import ModelView
from exactboard.studies.simulation.results import TEXT_DIGITS, Simulation
from exactboard.studies.simulation.runs import RaceRun, run_of
from exactboard.studies.simulation.sampling import trial_count


def simulate(
    model: object, trials: int = 10_000, seed: int | None = None, *, players: int | None = None
) -> Simulation:
    """Play at random by the game's own rules, and set what was seen beside the exact values.

    It needs no chain, so it works for a game of any size. Exact values that can't be had quickly
    are left out. In the view `given`, only the games that end that way count. A program's own
    function is run, with Python's own generator.

    Args:
        model: An analysis, or anything that `analyze` takes.
        trials: The number of games, or of rolls if play never ends.
        seed: A whole number that fixes the play. By default one is drawn, and the result has it.
        players: Where the rules let players interact, how many also race: 2 by default, or 1 for
            no race.

    >>> mean = simulate("[5/6 1/6; 0 1]", trials=1000, seed=1)[0]
    >>> mean.question, mean.exact, bool(abs(mean.gap) < 3)
    ('length.mean', 6, True)
    """
    return simulated(as_analysis(model), trials, seed, TEXT_DIGITS, players)


def simulated(
    analysis: Analysis, trials: int, seed: int | None, digits: int, players: int | None = None
) -> Simulation:
    """Do what `simulate` does, for output that shows so many digits."""
    view = analysis._view
    with view.limits:
        trials = trial_count(trials)
        seed = secrets.randbelow(10**6) if seed is None else whole_number(seed, "seed", 0)
        count = _player_count(view, players)
        if isinstance(view.model, ExplodingModel):
            from exactboard.studies.simulation.exploding import exploding_simulation

            return exploding_simulation(analysis, trials, seed)
        if view.model.is_program:
            from exactboard.studies.simulation.programs import program_simulation

            return program_simulation(analysis, trials, seed)
        if isinstance(analysis, BranchingAnalysis):
            from exactboard.studies.simulation.branching import branching_simulation

            return branching_simulation(analysis, trials, seed)
        if isinstance(analysis, InfiniteAnalysis):
            from exactboard.studies.simulation.formulas import formula_simulation

            return formula_simulation(analysis, trials, seed)
        if isinstance(view.model, HorizonModel) and (finer := view.compiled.for_conditions):
            # A program's timed states are played, so they must hold the count that it returns.
            analysis = Analysis(replace(view, compiled=finer))
        alone = run_of(analysis, trials, seed, digits)
        observations, notes = alone.observations(), alone.notes
        if view.model.emissions:
            notes.append("The hidden states were played, and nothing that is seen was drawn.")
        try:
            if count > 1:
                race = RaceRun(analysis, trials, seed, count)
                observations += race.observations()
                notes += race.notes
        except ExactboardError as refusal:
            if players is not None:
                raise
            notes.append(f"No race was played. {refusal}")
    return Simulation(trials, alone.unit, seed, observations, tuple(dict.fromkeys(notes)))


def _player_count(view: ModelView, players: int | None) -> int:
    """Return how many players race, where 1 stands for no race."""
    can_interact = view.model.players_interact
    if players is None:
        return 2 if can_interact and not (view.by_roll or view.conditions) else 1
    count = whole_number(players, "players", 1)
    if count > view.limits.players:
        raise view.limits.refusal("players", "The race has too many players")
    if count > 1 and not can_interact:
        raise ExactboardError(
            "players: A race is simulated only where the rules let players interact. "
            f"Ask for race({count}), which is exact."
        )
    return count
