"""The working that settles a model's choices: Bellman's equations, solved by policy iteration.

Under a horizon, backward induction solves them instead.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import sympy

from exactboard.linalg.vectors import sum_by_key
from exactboard.models.horizon import HorizonModel, Timed
from exactboard.models.settlement import Settlement
from exactboard.numbers.scalars import ONE, ZERO, Scalar, total
from exactboard.questions.choices import state_to_advise
from exactboard.questions.text.calls import Query, read
from exactboard.questions.text.interpreter import Interpreter
from exactboard.questions.view import ModelView
from exactboard.results.display import plural
from exactboard.results.numbers import text
from exactboard.worked.answers import answer_line, answer_step
from exactboard.worked.pieces import (
    SHORT,
    Answer,
    Equation,
    Name,
    Piece,
    Step,
    Value,
    Variable,
    equal,
    joined,
    linear,
    number,
)

# With more nodes or options than these, Bellman's equations are left out.
_MOST_NODES, _MOST_OPTIONS = 24, 72
# Of more sweeps of backward induction, only the first and the last few are shown.
_MOST_SWEEPS = 10

# Each choice's value, or its rate and its bias.
Scores = Mapping[int, tuple[Scalar, ...]]


def best_play_steps(view: ModelView, *, to_chain: bool = True) -> Iterator[Step]:
    """Yield the steps that settle a model's choices, if it has any."""
    if (settlement := view.settlement()) is None:
        return
    if not settlement.free.all():
        yield Step("Where a player has a strategy, its option is taken.")
    if not settlement.is_open:
        return
    writer = _BellmanWriter(settlement)
    if isinstance(view.model, HorizonModel):
        yield from _InductionWriter(settlement).steps()
    elif len(writer.nodes) > _MOST_NODES or len(settlement.play.best) > _MOST_OPTIONS:
        yield Step(
            "Best play for {} comes from policy iteration on Bellman's equations. "
            f"All {len(writer.nodes):,} are left out here. Ask advice for one state's options.",
            names=[str(settlement.policy.objective)],
        )
    else:
        yield from writer.steps()
    if to_chain:
        yield Step("With these options taken, play is a Markov chain.")


def induction_steps(
    view: ModelView, query: Query, interpreter: Interpreter, answer: object
) -> list[Step]:
    """Return the whole working for a horizon's objective or advice. Other questions have none."""
    if (
        not isinstance(view.model, HorizonModel)
        or (objective := view.model.policy.objective) is None
    ):
        return []
    if query.question.name == "advice":
        given = interpreter.bind(interpreter.analysis.advice, query.question).arguments
        state = state_to_advise(view, given["state"], given.get("steps_left"))
        return [
            *best_play_steps(replace(view, start={state: ONE}), to_chain=False),
            advice_step(answer),
        ]
    aim, settlement = Query.of(read(objective)), view.settlement() if view.start else None
    if (aim.form, aim.question.arguments, aim.key) != (
        query.form,
        query.question.arguments,
        query.key,
    ):
        return []
    if (
        view.conditions
        or view.by_roll != bool(aim.views)
        or not (settlement and settlement.is_open)
    ):
        return []
    writer, start = _InductionWriter(settlement), view.start or {}
    nodes = [settlement.node_of(state) for state in start]
    if settlement.fixed.finished[nodes].any():
        return []
    values = linear(
        ZERO, ((p, [writer.unknown(x)]) for x, p in zip(nodes, start.values(), strict=True))
    )
    sentence = "The answer is the value of the start, with the whole horizon ahead."
    return [
        *best_play_steps(view, to_chain=False),
        answer_step(sentence, [answer_line([values], answer)]),
    ]


def advice_step(answer: object) -> Step:
    """Return the step that states what `advice` or `choices` gives."""
    if isinstance(answer, Mapping):
        values: list[Equation] = [[Name(f"{text(k)}:"), Value(x)] for k, x in answer.items()]
        return Answer(
            "Each option is worth its reward now, plus the value of what follows.", values
        )
    if isinstance(answer, sympy.Expr):
        return Answer(
            "The option's reward now, plus the value of what follows, is", [[Value(answer)]]
        )
    return Answer("The choices are those that were taken above.")


class _BellmanWriter:
    """Writes down the decisions that are left open, with an unknown for each unfinished node."""

    def __init__(self, settlement: Settlement) -> None:
        self.settlement, self.space = settlement, settlement.fixed
        self.objective, self.play = settlement.objective, settlement.play
        self.is_rate = self.objective.kind in ("rate", "share")
        self.nodes: list[int] = (~self.space.finished).nonzero()[0].tolist()
        self.deciding = [node for node in self.nodes if len(self.options(node)) > 1]

    def steps(self) -> Iterator[Step]:
        objective = [str(self.settlement.policy.objective)]
        if self.is_rate:
            opening = (
                "Let $g_i$ be what best play makes of {} from $i$, and $h_i$ the bias: what is "
                "gained on the way, beyond that rate. Among the options that keep the rate, "
                "Bellman's equations are"
            )
        else:
            opening = (
                "Let $V_i$ be what best play makes of {} from $i$. Bellman's equations take, at "
                "each decision, the best option's expected reward now plus value later."
            )
        yield Step(opening, list(map(self.equation, self.nodes)), objective)
        if infinite := [
            x for x in self.nodes if (self.play.infinite & self.play.chosen)[self.options(x)].any()
        ]:
            yield Step(
                "Play can be kept from its end in some states, where the value is infinite.",
                [[self.unknown(node), "=", Value(sympy.oo)] for node in infinite],
            )
        finite, before = [x for x in self.nodes if x not in infinite], dict[int, int]()
        for count, (choices, scores) in enumerate(self.play.rounds(), 1):
            taken = {x: k for x in finite for k in self.options(x) if k in choices}
            yield self.round(count, taken, before, scores)
            before = taken
        check = "Check that no option is better, by putting these values into each. "
        if self.is_rate:
            check += "The rate comes first, and then the bias. "
        check += (
            "Of options that tie, the first is taken, unless play would then go round for ever."
        )
        yield Step(check, [self.comparison(node, scores) for node in self.deciding])

    def round(
        self, count: int, taken: dict[int, int], before: dict[int, int], scores: Scores
    ) -> Step:
        """Return a round of policy iteration: the options that changed, and the new values."""
        changed = [x for x in self.deciding if x in taken and taken[x] != before.get(x)]
        moves: list[Equation] = [
            [Name(self.name(x)), "->", Name(self.label(x, taken[x]))] for x in changed
        ]
        letters = "gh" if self.is_rate else "V"
        values: list[Equation] = [
            joined(
                ",",
                (
                    [Variable(x, self.name(node)), "=", number(y)]
                    for x, y in zip(letters, scores[choice], strict=True)
                ),
            )
            for node, choice in taken.items()
        ]
        sentence = "Policy iteration, round 1. Take these options, and solve the linear equations."
        if before:
            sentence = f"Round {count}. With those values, these options are better. Solve again."
        return Step(sentence, [*moves, *values])

    def equation(self, node: int) -> Equation:
        """Return Bellman's equation for a node."""
        sides = list(map(self.side, self.options(node)))
        if node not in self.deciding:
            return [self.unknown(node), "=", *sides[0]]
        labelled = (
            [Name(f"{self.label(node, k)}:"), *x]
            for k, x in zip(self.options(node), sides, strict=True)
        )
        best = "max(" if self.settlement.maximizes[node] else "min("
        return [self.unknown(node), "=", best, *joined(",", labelled), ")"]

    def side(self, choice: int) -> Sequence[Piece]:
        """Return an option's expected reward, plus the expected value of what follows."""
        space, objective = self.space, self.objective
        own = np.arange(*space.transition_starts[choice : choice + 2])
        stops = (space.finished[space.targets] | objective.stops)[own]
        if (stops & np.broadcast_to(objective.dead_ends, space.targets.shape)[own]).any():
            return [Value(sympy.oo)]
        columns = space.targets[own].tolist(), space.probabilities[own], objective.rewards[own]
        rows = list(zip(*columns, objective.ends_step[own].tolist(), stops.tolist(), strict=True))
        # A share's last reward is the rate ever after, which the bias doesn't count.
        now = total(p * r for _, p, r, _, last in rows if not (last and objective.kind == "share"))
        later = sum_by_key(
            (j, p * (objective.factor if ends else ONE)) for j, p, _, ends, last in rows if not last
        )
        terms: list[tuple[Scalar, Equation]] = [(p, [self.unknown(j)]) for j, p in later.items()]
        if self.is_rate:
            steps = sum_by_key((j, p) for j, p, _, ends, last in rows if ends and not last)
            terms += [(ZERO - p, [Variable("g", self.name(j))]) for j, p in steps.items()]
        return linear(now, terms, SHORT)

    def comparison(self, node: int, scores: Scores) -> Equation:
        """Return the value of each of a node's options, and the one that is taken."""
        parts, options = [], self.options(node)
        for choice in options:
            values = [[number(each)] for each in scores.get(choice, ())] or [[Value(sympy.oo)]]
            shown = ["(", *joined(",", values), ")"] if values[1:] else values[0]
            parts.append([Name(f"{self.label(node, choice)}:"), *shown])
        chosen = self.label(node, options[self.play.chosen[options].argmax()])
        return [Name(self.name(node)), "->", *joined(",", parts), "=>", Name(chosen)]

    def options(self, node: int) -> range:
        return range(*self.space.choice_starts[node : node + 2])

    def unknown(self, node: int) -> Variable:
        return Variable("h" if self.is_rate else "V", self.name(node))

    def state(self, node: int) -> Hashable:
        return self.space.states[node]

    def name(self, node: int) -> str:
        decisions, state = self.settlement.decisions, text(self.state(node))
        if decisions.is_state[node]:
            return state
        index = decisions.nodes.searchsorted([node])
        (roll,) = decisions.rolls[index]
        name = state if roll is None else f"{state} after {text(roll)}"
        # One roll may lead to several decisions, where an opponent's lies inside a player's.
        inside = (
            roll is None
            or not decisions.is_state[self.space.sources[self.space.targets == node]].all()
        )
        return f"{name} #{index[0] + 1}" if inside else name

    def label(self, node: int, choice: int) -> str:
        decisions = self.settlement.decisions
        (labels,) = decisions.labels[decisions.nodes.searchsorted([node])]
        return text(labels[choice - self.space.choice_starts[node]])


class _InductionWriter(_BellmanWriter):
    """Writes down backward induction: a sweep over the states for each number of steps left."""

    def steps(self) -> Iterator[Step]:
        sweeps: dict[int, list[int]] = {}
        for node in self.nodes:
            sweeps.setdefault(self.timed(node).steps_left, []).append(node)
        yield Step(
            "Let $V_i^(k)$ be what best play makes of {} from $i$, with $k$ steps left. By "
            "backward induction, it is the best option's expected reward now plus value with one "
            "step fewer. Nothing is earned once play has ended, or no step is left. Only the "
            "states that play can be in by then are needed.",
            names=[str(self.settlement.policy.objective)],
        )
        if max(map(len, sweeps.values())) > _MOST_NODES:
            yield Step(
                f"The {len(self.nodes):,} equations are left out. Ask advice for one state's."
            )
            return
        order, half = sorted(sweeps), _MOST_SWEEPS // 2
        for place, left in enumerate(order):
            if not half <= place < len(order) - half:
                lines = [line for node in sweeps[left] for line in self.lines(node)]
                yield Step(f"With {plural(left, 'step')} left:", lines)
            elif place == half:
                yield Step(
                    f"The sweeps up to {plural(order[-half - 1], 'step')} left go the same way."
                )

    def lines(self, node: int) -> list[Equation]:
        """Return a node's equation, and then its options' values with the one that is taken."""
        options = self.options(node)
        values = self.play.values(np.array(options))
        taken = int(self.play.chosen[options].argmax())
        if len(options) == 1:
            return [equal([self.unknown(node)], self.side(options[0]), [Value(values[0])])]
        best = "max(" if self.settlement.maximizes[node] else "min("
        worked = [best, *joined(",", ([Value(x)] for x in values)), ")"]
        line = [*equal([self.unknown(node)], worked, [Value(values[taken])]), "=>"]
        line += joined(",", ([Name(self.label(node, k))] for k in options if self.play.best[k]))
        # In the last step, the equation has nothing but those values.
        is_last = not any(isinstance(x, Variable) for x in self.equation(node)[1:])
        return (
            [[*self.equation(node), *line[len(worked) + 2 :]]]
            if is_last
            else [self.equation(node), line]
        )

    def timed(self, node: int) -> Timed:
        state = self.space.states[node]
        assert isinstance(state, Timed)
        return state

    def state(self, node: int) -> Hashable:
        return self.timed(node).state

    def unknown(self, node: int) -> Variable:
        return Variable("V", self.name(node), str(self.timed(node).steps_left))
