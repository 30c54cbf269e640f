"""The report on a game that ends, or may."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy

from exactboard.errors import ExactboardError, LimitError
from exactboard.limits import in_force
from exactboard.models.dice.kinds import face_of
from exactboard.numbers.enclosure import sort_key
from exactboard.present.captions import captioned_visits, shown_events, step_name
from exactboard.present.reports.document import (
    Number,
    Passage,
    Rows,
    Section,
    TableCell,
    beside,
    exact,
    left_out,
    percentage,
    percentiles,
    section,
    short_decimal,
    spread,
)
from exactboard.questions.analysis import Analysis
from exactboard.questions.lengths.length import Length, law_of
from exactboard.questions.precision import Work, affordable
from exactboard.questions.rewards import event_key
from exactboard.results.display import few, plural
from exactboard.results.numbers import decimal, percent, shortened, text

_MOST_JUMPS = 12
# A report spends a few seconds at most on a joint chain, and on solving again without each jump.
_MOST_JOINT_STATES, _MOST_STATES_SOLVED = 400_000, 60_000
_MOST_ROWS = 12
# Past this product of steps and states, a percentage comes from proved bounds if they fix it.
_MOST_PRODUCTS = 100_000
# Bounds are found step by step, so they are not tried past this many.
_MOST_BOUNDED_STEPS = 10**6
_RACE_DIGITS = 5


def ending_sections(analysis: Analysis) -> Iterator[Section]:
    """Yield what a person wants to know about a race, or any game with an end."""
    step, numeric = step_name(analysis), not analysis._view.chain.all_symbols
    model = analysis._view.model
    interact = model.players_interact
    if numeric and interact and _has_race(analysis):
        yield section("Several players", _joint_races(analysis))
    yield section("Does it end?", _endings(analysis))
    if analysis.ends != 0:
        ended, which = (analysis, "") if analysis.ends == 1 else (analysis.given(), ", if it ends")
        yield section(f"Length in {step}s{which}", length_facts(ended.length))
        if numeric:
            yield section("Chance of having finished", _finishing(analysis, ended.length, step))
    if numeric and analysis.ends != 0 and not interact and _has_race(analysis):
        yield section("Each seat's chance of winning", _seats(analysis))
    if numeric:
        yield section("Met most in a game", _most_visited(analysis))
    if numeric and analysis.ends != 0 and model.board and model.board.jumps:
        yield section("Jumps, by their effect on the mean length", _ranked_jumps(analysis, step))
    yield section("The same roll every time", _constant_rolls(analysis, step))


def _joint_races(analysis: Analysis) -> Iterator[Passage]:
    """Yield who wins, and after how long, for two and three players who interact."""
    view = analysis._view
    limits = replace(view.limits, states=min(view.limits.states, _MOST_JOINT_STATES))
    quick = Analysis(view.with_rules({}, limits)).approximate(_RACE_DIGITS)
    rows: list[list[TableCell]] = []
    notes = ["The rest of this report is about one token, alone on the board."]
    for players in 2, 3:
        try:
            race = quick.race(players)
        except LimitError:
            question = f"race({players}).wins"
            notes.insert(0, f"{players} players take longer: ask for {question} with --decimal.")
            break
        seats = [*map(percent, race.wins.values()), ""][:3]
        rounds = "infinite" if race.rounds.mean is sympy.oo else short_decimal(race.rounds.mean)
        rows.append([str(players), *seats, percent(race.draws), rounds])
    if rows:
        yield Rows(rows, ("players", "first", "second", "third", "nobody", "mean rounds"))
    yield " ".join(notes)


def _endings(analysis: Analysis) -> Iterator[Passage]:
    chain = analysis._view.chain
    label = chain.layout.label
    if analysis.ends == 1:
        yield "Always: play can finish from every square that it reaches."
    else:
        yield "Never." if analysis.ends == 0 else "Not always."
        stuck = chain.solutions.recurrent - chain.finished
        rows: list[tuple[TableCell, TableCell]] = [
            ("chance to finish", exact(analysis.ends)),
            ("can't finish from", few(map(label, analysis.traps))),
            ("stuck for ever on", few(map(label, chain.squares_of(stuck)))),
        ]
        yield Rows(rows)
    if len(analysis.outcomes) > 1:
        endings = islice(analysis.outcomes.items(), _MOST_ROWS)
        yield Rows([(f"ends on {label(x)}", exact(chance)) for x, chance in endings])
        yield from left_out(len(analysis.outcomes), _MOST_ROWS, "endings", "outcomes")


def length_facts(length: Length) -> Iterator[Passage]:
    """Yield the summary of a length. With symbols it stops where an ordering is needed."""
    fastest = exact(length.exactly(length.shortest), 4, brief=True)
    rows: list[tuple[TableCell, TableCell]] = [
        ("mean", exact(length.mean)),
        ("spread", spread(length.stdev)),
        ("shortest", Number(f"{length.shortest}, with chance {fastest}", fastest.exact)),
    ]
    if length.longest.is_finite:
        rows.append(("longest", text(length.longest)))
    try:
        rows += [("mode", shortened(length.mode)), ("median", shortened(length.median))]
        rows.append(("percentiles", percentiles(lambda level: shortened(length.quantile(level)))))
    except ExactboardError as error:
        rows.append(("the rest", str(error)))
    yield Rows(rows)


def _finishing(analysis: Analysis, ended: Length, step: str) -> Iterator[Passage]:
    """Yield P(length ≤ n) at round numbers n. `ended` is the length of the games that end."""
    length, size = analysis.length, len(analysis._view.unconditioned.nodes)
    steps = _milestones(int(ended.shortest), int(ended.quantile(sympy.Rational(99, 100))))
    cells: list[TableCell] = []
    bounds = []
    if steps[-1] <= min(_MOST_BOUNDED_STEPS, in_force().steps):
        bounds = list(islice(law_of(length).cdf_bounds(), steps[-1] + 1))
    for n in steps:
        lower, upper = map(sympy.Rational, bounds[n] if n < len(bounds) else (0, 1))
        bounds_will_do = n * size > _MOST_PRODUCTS and percent(lower, 1) == percent(upper, 1)
        cells.append(percent(lower, 1) if bounds_will_do else percentage(length.at_most(n), 1))
    yield Rows([("chance", *cells)], (f"by {step}", *(f"{n:,}" for n in steps)))


def _milestones(first: int, last: int) -> list[int]:
    """Return `first`, then up to eight round numbers on the way to `last`.

    >>> _milestones(7, 130)
    [7, 20, 40, 60, 80, 100, 120, 140]
    """
    strides = (unit * 10**power for power in range(len(text(last))) for unit in (1, 2, 5, 10))
    stride = next(stride for stride in strides if last - first <= 8 * stride)
    return [first, *range(first - first % stride + stride, last + stride, stride)[:8]]


def _has_race(analysis: Analysis) -> bool:
    """Say whether a race makes sense: it is clear what wins, and the steps are plain turns."""
    view = analysis._view
    one_goal = len(analysis.outcomes) <= 1 or view.model.goal is not None
    return one_goal and not view.conditions and not view.by_roll


def _seats(analysis: Analysis) -> Iterator[Passage]:
    # Bounds give a percentage far sooner than the fraction of thousands of digits does.
    view = analysis._view
    quick = Analysis(view.replaced(limits=replace(view.limits, race=1000)))
    rows: list[list[TableCell]] = []
    for players in 2, 3, 4:
        chances = quick.race(players).wins.values()
        rows.append([str(players), *map(percentage, chances), *[""] * (4 - players)])
    yield Rows(rows, ("players", "first", "second", "third", "fourth"))


def _most_visited(analysis: Analysis) -> Iterator[Passage]:
    chain = analysis._view.chain
    words, table = captioned_visits(analysis)
    # Most squares of a game with choices may lie where best play never goes.
    met = ((x, table[x]) for x in chain.squares_of(chain.step_boundaries))
    ranked = sorted(met, key=lambda pair: sort_key(pair[1]), reverse=True)
    squares = [(chain.layout.label(x), short_decimal(n)) for x, n in ranked[:5] if n]
    totals = [(analysis.total(event_key(chain, name)), name) for name in shown_events(chain)]
    totals.sort(key=lambda pair: -sort_key(pair[0]))
    events = [(name, short_decimal(times)) for times, name in totals[:5] if times]
    are_counts = all(x == 1 for each in chain.space.events.compact.values for _, x in each)
    heading = "times" if are_counts else "total"
    yield beside(Rows(squares, ("square", words)), Rows(events, ("event", heading)))


def _ranked_jumps(analysis: Analysis, step: str) -> Iterator[Passage]:
    """Yield the jumps that are taken, ranked by what removing each does to the mean length."""
    chain, board = analysis._view.chain, analysis._view.model.board
    assert board is not None
    uses = {square: analysis.total(f"event:jump {square}") for square in board.jumps}
    taken = sorted((x for x in uses if uses[x] != 0), key=lambda x: -sort_key(uses[x]))
    measured = taken[: _MOST_STATES_SOLVED // len(chain.nodes)]
    question = "length.mean" if analysis.ends == 1 else "given().length.mean"
    effects = affordable(analysis, Work(solves=10 * len(measured))).jump_effects(question)
    measured.sort(key=lambda square: -abs(sort_key(effects[square])))
    labels = {a: f"{'ladder' if b > a else 'chute'} {a}→{b}" for a, b in board.jumps.items()}
    rows: list[list[TableCell]] = []
    for square in (measured or taken)[:_MOST_JUMPS]:
        numbers = (uses[square], effects[square]) if measured else (uses[square],)
        rows.append([labels[square], *map(short_decimal, numbers)])
    if not rows:
        yield "No jump is ever taken."
        return
    yield Rows(rows, ("jump", "times a game", f"more {step}s without it")[: len(rows[0])])
    if 0 < len(measured) < len(taken):
        yield f"Only the {len(measured):,} jumps that are taken most were ranked."
    yield from left_out(len(taken), len(rows), "jumps", "jump_effects()")


def _constant_rolls(analysis: Analysis, step: str) -> Iterator[Passage]:
    """Yield, for each face of the dice, where play goes if every roll shows it."""
    view = analysis._view
    dice = view.model.dice
    if dice is None or len(view.unconditioned.start) > 1:
        return
    faces = list(dict.fromkeys(face_of(dice, roll) for roll, chance in dice.items() if chance))
    label = view.chain.layout.label
    rows = []
    for face in faces[:_MOST_ROWS]:
        try:
            run = analysis.always(face)
        except ExactboardError:
            rows.append((f"all {text(face)}", "leaves the game to chance"))
            continue
        if run.finishes:
            odds = decimal(run.probability, 3) or shortened(run.probability)
            ending = label(run.path[-1])
            result = f"ends on {ending} in {plural(run.turns, step)}, with chance {odds}"
        elif len(set(run.cycle)) == 1:
            result = f"sticks for ever on {label(run.cycle[0])}"
        else:
            result = f"loops for ever through {few(map(label, run.cycle), most=8)}"
        rows.append((f"all {text(face)}", result))
    yield Rows(rows)
    yield from left_out(len(faces), _MOST_ROWS, "faces", "always(FACE)")
