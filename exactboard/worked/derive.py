"""From a question to its worked solution: the working for each part, and what joins them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import sympy

from exactboard.boards.rules import choice
from exactboard.errors import ExactboardError, collected_notes, located
from exactboard.models.horizon import HorizonModel
from exactboard.present.captions import step_name
from exactboard.questions.analysis import Analysis, as_analysis
from exactboard.questions.branching.analysis import BranchingAnalysis
from exactboard.questions.infinite.analysis import InfiniteAnalysis
from exactboard.questions.lumping import Grouping
from exactboard.questions.solving import Dependence, sides_of
from exactboard.questions.text.arithmetic import FUNCTIONS
from exactboard.questions.text.calls import (
    OF_QUESTIONS,
    Arithmetic,
    Call,
    Constant,
    Expression,
    Items,
    Query,
    parsed,
    parts_of,
    read,
    unanswered,
    without_view,
)
from exactboard.questions.text.interpreter import Interpreter, question_names
from exactboard.questions.view import Equilibrium
from exactboard.results.numbers import text
from exactboard.results.table import Table
from exactboard.storable import storable
from exactboard.worked import solving
from exactboard.worked.answers import (
    answer_line,
    answer_step,
    conclusion,
    table_moments,
    table_tail,
)
from exactboard.worked.branching import branching_steps
from exactboard.worked.infinite.questions import from_any_level, infinite_steps
from exactboard.worked.latex import as_latex, as_markdown
from exactboard.worked.letters import with_free_letters
from exactboard.worked.pieces import (
    Answer,
    Check,
    Equation,
    Exponent,
    Goal,
    Name,
    Piece,
    Step,
    Value,
    joined,
    nested,
    too_long,
)
from exactboard.worked.problem import Problem, exact_view, is_solved_from_every_start, writer_of
from exactboard.worked.rule import origin_steps, own_names
from exactboard.worked.text import as_text
from exactboard.worked.topics.bellman import advice_step, best_play_steps, induction_steps
from exactboard.worked.topics.first_step import Passage, probabilities
from exactboard.worked.topics.fitting import fitting_steps
from exactboard.worked.topics.lumping import lumping_steps
from exactboard.worked.topics.reversibility import reversal
from exactboard.worked.topics.stationary import equilibrium
from exactboard.worked.writer import MOST_STATES, ChainWriter

_FORMATS = {"text": as_text, "markdown": as_markdown, "latex": as_latex}
_METHODS = ("first-step", "matrix")


@storable
class Working(str):
    """A worked solution's text. A prompt shows it as it is, and a notebook typesets it."""

    _markdown: str

    def __new__(cls, text: str, markdown: str = "") -> Self:
        self = super().__new__(cls, text)
        self._markdown = markdown
        return self

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return self._markdown


def derive(
    model: object, question: str, format: str = "text", method: str | None = None
) -> Working:
    """Return a worked solution, in a textbook's notation.

    Args:
        model: An analysis, or anything that `analyze` takes.
        question: A question as text, or arithmetic on several.
        format: `text`, `markdown`, or `latex` for a whole document.
        method: For hitting probabilities and times, `first-step` analysis, which is the default,
            or the fundamental `matrix`. For a stationary distribution, `matrix` solves πP = π even
            where detailed balance would do.

    >>> "k₀ = 1 + (5/6) * k₀ + (1/6) * k₁" in derive([["5/6", "1/6"], [0, 1]], "length.mean")
    True
    """
    with located("format"):
        write = _FORMATS[choice(format, _FORMATS)]
    with located("method"):
        solution = _Solution(None if method is None else choice(method, _METHODS))
    view = exact_view(as_analysis(model))
    with view.limits:
        # The working itself says what the notes on an answer would.
        with parsed(question) as asked, collected_notes():
            solution.solve(Analysis(view), asked, question)
        steps = [
            replace(step, equations=[*map(_with_approximations, step.equations)])
            for step in with_free_letters(solution.steps, own_names(view, question))
        ]
        title = f"{view.model.name}: {question.strip()}"
        return Working(write(title, steps), as_markdown(title, steps))


class _Part(NamedTuple):
    """A piece of arithmetic, in the names of its answers and in their values."""

    named: Equation
    valued: Equation

    @staticmethod
    def of(value: object) -> "_Part":
        """Return the part for a value that has no name."""
        return _Part([_piece(value)], [_piece(value)])


class _Solution:
    """Collects the steps for one question. A step that was taken already is not repeated."""

    def __init__(self, method: str | None) -> None:
        self.method = method
        self.steps: list[Step] = []

    def solve(self, analysis: Analysis, asked: Expression, question: str) -> None:
        """Add the working for a whole question, which is given both as read and as written."""
        interpreter, asked = Interpreter(analysis), without_view(asked, "approximate")
        interpreter = interpreter.in_general(asked) or interpreter
        query = Query.of(asked)
        if is_solved_from_every_start(query) and not interpreter.viewed(query.views)._view.start:
            # With no start given, a textbook answers for each.
            if isinstance(analysis, InfiniteAnalysis):
                interpreter = Interpreter(from_any_level(analysis))
            else:
                asked = Call("by_start", (Constant(question),), "()")
        answer = interpreter.value(asked)
        part = self._part(interpreter, asked)
        if not self.steps:
            raise ExactboardError("There is no worked solution, as this asks nothing of the chain.")
        if _is_arithmetic(asked) and isinstance(answer, sympy.Expr):
            self._add([answer_step("Put the parts together.", [answer_line([*part], answer)])])

    def _add(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if isinstance(step, Goal) or step not in self.steps:
                self.steps.append(step)

    def _part(self, interpreter: Interpreter, asked: Expression) -> _Part:
        """Add the working for each question in some arithmetic."""
        if not _asks(interpreter, asked):
            return _Part.of(interpreter.value(asked))
        if not _is_arithmetic(asked):
            return self._question(interpreter, asked)
        parts = []
        for operand in parts_of(asked):
            part = self._part(interpreter, operand)
            if _needs_brackets(operand, asked):
                part = _Part(["(", *part.named, ")"], ["(", *part.valued, ")"])
            parts.append(part)
        return _Part(*(_combined(asked, sides) for sides in zip(*parts, strict=True)))

    def _question(self, interpreter: Interpreter, asked: Expression) -> _Part:
        """Add the working for a question that has no arithmetic on it."""
        query, exponent = _matrix_power(asked) or (Query.of(asked), None)
        answer, analysis = interpreter.value(asked), interpreter.viewed(query.views)
        if query.question.name in OF_QUESTIONS:
            self._solving(analysis, interpreter, query.question)
            return _Part.of(answer if isinstance(answer, sympy.Expr) else "...")
        if isinstance(analysis, BranchingAnalysis):
            self._add(branching_steps(analysis, query, interpreter, answer))
            return _Part.of(answer if isinstance(answer, sympy.Expr) else "...")
        if isinstance(analysis, InfiniteAnalysis):
            # Its cases may repeat a step, so only those of earlier parts are left out.
            steps = infinite_steps(analysis, query, interpreter, answer)
            self.steps += [x for x in steps if isinstance(x, Goal) or x not in self.steps]
            return _Part.of(answer if isinstance(answer, sympy.Expr) else "...")
        if analysis._view.model.is_program:
            from exactboard.worked.program import about_the_chain

            if equivalent := about_the_chain(query, interpreter):
                self._add(equivalent[:1])
                return self._question(interpreter, equivalent[1])
        if own := _whole_working(interpreter, query, answer):
            self._add([*fitting_steps(interpreter.analysis._view.model), *own])
            return _Part.of(answer if isinstance(answer, sympy.Expr) else "...")
        if query.question.name in ("advice", "choices"):
            self._add([*best_play_steps(exact_view(analysis), to_chain=False), advice_step(answer)])
            return _Part.of(answer if isinstance(answer, sympy.Expr) else "...")
        last_named = next((call for call in reversed(query.calls[1:]) if call.name), None)
        if last_named and last_named.of and isinstance(interpreter.owner(last_named), Table):
            self._question(interpreter, last_named.of)
            self._add(_of_table(interpreter, interpreter.owner(last_named), query.statistic))
            return _Part.of(answer)
        power = 1 if exponent is None else interpreter.argument(exponent)
        problem = Problem(query, analysis, interpreter, answer, self.method, power)
        if query.question.name == "by_start":
            return self._by_start(problem, interpreter.argument(*query.question.arguments))
        # Kolmogorov's equations need only the generator.
        with_jumps = not query.question.name.endswith("_equations")
        opening = _opening(interpreter, query.views, with_jumps=with_jumps)
        return self._problem(problem, opening, problem.label)

    def _solving(self, analysis: Analysis, interpreter: Interpreter, call: Call) -> None:
        """Add the working for the formulas in `solve`, `argmax` or `argmin`, and then its own."""
        given, *unknown = interpreter.bind(getattr(analysis, call.name), call).arguments.values()
        asked = unanswered(given, call.name)
        sides = sides_of(asked) if call.name == "solve" else [asked]
        dependence = Dependence.of(analysis._view, sides, *unknown)
        place = len(self.steps)
        named = [self._part(Interpreter(analysis), each).named for each in sides]
        self.steps.insert(place, solving.goal(call.name, dependence, named))
        self.steps += solving.solving_steps(call.name, dependence)

    def _problem(self, problem: Problem, opening: Iterable[Step], key: str) -> _Part:
        """Add the opening, the method, the answer and the check."""
        writer, answer = problem.writer, problem.answer
        goal, *steps = problem.steps()
        assert isinstance(goal, Goal)
        if problem.nodes == []:
            steps = [Step("No step begins or ends there, so it is no state of the chain.")]
        checks = [steps.pop()] if steps and isinstance(steps[-1], Check) else []
        if not any(isinstance(step, Answer) for step in steps):
            steps += conclusion(writer, goal, key, answer)
        matrix, *views = opening
        self._add(origin_steps(problem.interpreter.analysis._view.model))
        self._add(fitting_steps(problem.interpreter.analysis._view.model))
        self._add(best_play_steps(problem.view))
        self._add([matrix, goal, *views, *steps, *checks])
        if not isinstance(answer, Table):
            value = _piece(answer) if isinstance(answer, sympy.Expr) else "..."
            return _Part(goal.symbol(key) or [value], [value])
        if len(answer) > MOST_STATES:
            return _Part(["..."], ["..."])
        named = joined(",", (goal.symbol(text(label)) for label in answer))
        return _Part(named, joined(",", ([Value(x)] for x in answer.values())))

    def _by_start(self, problem: Problem, question: str) -> _Part:
        """Add the working for all starts at once if the question has it, or else for each."""
        outer, asked = problem.query, read(question)
        inner, interpreter = Query.of(asked), Interpreter(problem.analysis)
        is_timed = isinstance(problem.view.model, HorizonModel)
        is_whole = outer.form in ("by_start()", "by_start()[]") and not is_timed
        if is_solved_from_every_start(inner) and is_whole:
            analysis = interpreter.viewed(inner.views)
            if analysis._view.digits:
                raise ExactboardError("The working is in fractions. Drop approximate.")
            chain = analysis._view.chain
            starts = chain.ordered(chain.places.select(problem.key)) if outer.key else []
            if len(starts) == 1 or not outer.key:
                whole = replace(problem, query=inner, analysis=analysis, interpreter=interpreter)
                whole = replace(whole, from_every_start=True, starts=starts)
                opening = _opening(problem.interpreter, [*outer.views, *inner.views])
                return self._problem(whole, opening, problem.label)
        squares = [problem.key] if outer.key else list(problem.answer)
        for square in squares[:MOST_STATES]:
            self.solve(problem.analysis.starting_at(square), asked, question)
        if len(squares) > MOST_STATES:
            self._add([Step("The other starts go the same way.")])
        answer = problem.answer
        values = list(answer.values()) if isinstance(answer, Table) else [answer]
        valued = joined(",", ([Value(x, True)] for x in values if isinstance(x, sympy.Expr)))
        return _Part(valued, valued)


def _whole_working(interpreter: Interpreter, query: Query, answer: object) -> list[Step]:
    """Return the working for a lumped chain itself, or for backward induction, or else none."""
    if not query.calls and query.views and query.views[-1].name == "lumped":
        return list(_opening(interpreter, query.views))
    return induction_steps(exact_view(interpreter.viewed(query.views)), query, interpreter, answer)


def _opening(
    interpreter: Interpreter, views: Sequence[Call], *, with_jumps: bool = True
) -> Iterator[Step]:
    """Yield the model's matrix, and how the views change it."""
    analysis = interpreter.viewed(views)
    view = exact_view(analysis)
    writer = writer_of(Analysis(view.replaced(conditions=())))
    # These views make a new chain from the one that the views before them give.
    last = max(
        (k for k, x in enumerate(views) if x.name in ("reversed", "jump_chain", "lumped")),
        default=None,
    )
    if last is None:
        matrix = writer.transitions()
        unit = f"A step is one {step_name(analysis)}. " if view.model.has_dice else ""
        yield replace(matrix, sentence=unit + matrix.sentence)
        yield from (Step("A note on the model. {}", names=[note]) for note in view.notes)
    elif views[last].name == "reversed":
        yield from _opening(interpreter, views[:last])
        yield from reversal(writer_of(interpreter.viewed(views[:last])), writer)
    elif views[last].name == "lumped":
        before = interpreter.viewed(views[:last])
        by = next(map(interpreter.argument, views[last].arguments), None)
        yield from _opening(interpreter, views[:last])
        grouping = Grouping.of(exact_view(before).chain, by)
        yield from lumping_steps(writer_of(before), grouping, writer)
    else:
        yield from _opening(interpreter, [x for x in views[:last] if x.name != "given"])
    if with_jumps or view.conditions:
        yield from writer.jumps()
    if isinstance(view.start, Equilibrium):
        yield Step("First find the stationary distribution.")
        yield from equilibrium(writer)
    if view.conditions:
        yield from _conditioning(writer, writer_of(analysis))


def _conditioning(writer: ChainWriter, given: ChainWriter) -> Iterator[Step]:
    """Yield Doob's h-transform, from a chain to the one that is `given` its ending."""
    ends = given.chain.ordered(given.chain.finished)
    yield Step(
        "The question is on condition that the chain is absorbed in {}. Find the probability of "
        "that first.",
        names=[given.states(ends, "or")],
    )
    yield from probabilities(Passage(writer, ends))
    matrices = {"P": given.steps, given.words.matrix: given.matrix}
    yield Step(
        "By Bayes' rule, on that condition a step from $i$ to $j$ has the probability "
        "$p_ij h_j / h_i$. From here on, $P$ is the matrix of those."
        + given.words.after_conditioning,
        [line for letter, matrix in matrices.items() for line in given.displayed(letter, matrix)],
    )


def _of_table(interpreter: Interpreter, table: Table, statistic: Call) -> Iterable[Step]:
    """Return the steps from a table to its mean, its variance or the like."""
    answer = interpreter.value(statistic)
    match statistic.name:
        case "at_most" | "at_least":
            bound = interpreter.value(*statistic.arguments)
            return table_tail(table, bound, answer, is_lower=statistic.name == "at_most")
        case "mean" | "variance" | "stdev":
            return table_moments(table, statistic.name)
    return [Answer("The answer is read off that table: {}.", names=[text(answer)])]


def _matrix_power(asked: Expression) -> tuple[Query, Expression] | None:
    """Return the query and the exponent of `matrix^n` or of `(matrix^n)[i, j]`."""
    keys = (asked,) if isinstance(asked, Call) and asked.is_key else ()
    match keys[0].of if keys else asked:
        case Arithmetic("^", (base, exponent)) if (query := Query.of(base)).form == "matrix":
            return Query(query.views, query.calls + keys), exponent
    return None


def _is_arithmetic(asked: Expression) -> bool:
    """Say whether an expression combines answers, each of which has its own working."""
    if isinstance(asked, Call):
        return asked.of is None and bool(asked.brackets) and asked.name in FUNCTIONS
    if isinstance(asked, Items):
        return asked.kind != "mapping"
    return isinstance(asked, Arithmetic) and _matrix_power(asked) is None


def _asks(interpreter: Interpreter, asked: Expression) -> bool:
    """Say whether an expression holds a question, and not only numbers and symbols."""
    if isinstance(asked, Call) and asked.name:
        if asked.of is not None or asked.is_expectation:
            return True
        is_symbol = asked.name in interpreter.symbols()
        if asked.name in question_names(interpreter.analysis) and not is_symbol:
            return True
    return any(_asks(interpreter, part) for part in parts_of(asked))


def _needs_brackets(operand: Expression, outer: Expression) -> bool:
    if not (isinstance(operand, Arithmetic) and isinstance(outer, Arithmetic)):
        return False
    is_sum = len(outer.operands) > 1 and outer.marks[0] in "+-"
    return not (is_sum and operand.marks[0] in "*/^")


def _combined(asked: Expression, sides: Sequence[Equation]) -> list[Piece]:
    """Return some arithmetic, written with these sides in place of its operands."""
    if isinstance(asked, Call):
        return [f"{asked.name}(", *joined(",", sides), ")"]
    if not isinstance(asked, Arithmetic):
        return joined(",", sides)
    if len(sides) == 1:
        return ["-", *sides[0]] if asked.marks == "-" else [*sides[0], "/", "100"]
    pieces = list(sides[0])
    for mark, side in zip(asked.marks, sides[1:], strict=True):
        pieces += [Exponent(side)] if mark == "^" else [mark, *side]
    return pieces


def _piece(answer: object) -> Piece:
    return Value(answer, factor=True) if isinstance(answer, sympy.Expr) else Name(text(answer))


def _with_approximations(equation: Equation) -> Equation:
    """Write ≈ for = where a decimal stands for a long fraction, but not within an event."""
    if not any(each.value.is_number for each in too_long(equation)):
        return equation
    return ["≈" if piece == "=" and not depth else piece for piece, depth in nested(equation)]
