"""How a formula, or a graph, gives the matrix."""

import re
from collections.abc import Hashable, Iterator, Sequence

import sympy
from sympy.core.alphabets import greeks

from exactboard.models.branching import BranchingModel
from exactboard.models.formulas.formula import Formula
from exactboard.models.formulas.notation import ALWAYS, INFINITY, Draw, names_in
from exactboard.models.formulas.rows import Term, terms_of
from exactboard.models.formulas.symbolic import as_sympy
from exactboard.models.matrix import MatrixModel
from exactboard.models.model import Model
from exactboard.numbers.grammar import EVENT_KINDS, Node
from exactboard.numbers.scalars import Scalar, total
from exactboard.questions.view import ModelView
from exactboard.results.numbers import text
from exactboard.worked.pieces import (
    APART,
    Equation,
    Exponent,
    Name,
    Piece,
    Step,
    Value,
    Variable,
    added,
    equal,
    joined,
    number,
)
from exactboard.worked.writer import MOST_STATES

# Past so many, a rule's lines, a draw's values or an entry's terms are left out.
_MOST_LINES, _MOST_TERMS = 16, 8
# With draws, each entry of a row of so many pieces takes a line, and so many lines are shown.
_MOST_PIECES, _MOST_ENTRIES = 30, 30
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "^": 3}


def own_names(view: ModelView, question: str) -> set[str]:
    """Return the names that a solution shows as the model's own, and so can't use for unknowns."""
    formula = getattr(view.model, "formula", None)
    if isinstance(formula, Formula):
        written = formula.notation
        names = {*written.parameters, *formula.symbols, *written.draws}
        # Our i and j stand for states, as such a variable does; and a question's n or t is a time.
        ours = {"i", "j", *re.findall(r"\b[nst]\b", question)}
        return names | written.variables.keys() - ours
    if isinstance(view.model, BranchingModel):
        return {*view.model.offspring.symbols, *map(str, view.start or ())}
    return set(view.unconditioned.all_symbols) if view.model.has_matrix and view.is_built else set()


def origin_steps(model: Model) -> Iterator[Step]:
    """Yield the steps from a formula or a graph to the rows of its matrix."""
    if isinstance(model, MatrixModel) and model.edges:
        yield _walk(model)
    if isinstance(model, MatrixModel) and model.formula:
        yield from rule_steps(model.formula)
        if not model.formula.labels:
            yield _rows(model, model.formula)


def rule_steps(formula: Formula) -> Iterator[Step]:
    """Yield a formula's states, draws, transitions and events, as they were written."""
    written = formula.notation
    state = _state([Node("name", name) for name in written.variables])
    lines: list[Equation] = [
        [_name(x.name), "in", *_expression(x.value)] for x in written.variables.values()
    ]
    lines += [[_name(name), "=", number(x)] for name, x in formula.values.items()]
    others = (x for name, x in written.definitions.items() if name not in formula.values)
    lines += [[_name(x.name), "=", *_expression(x.value)] for x in others]
    yield Step("The state is {}.", lines[:_MOST_LINES], [state])
    if written.draws:
        lines = [line for draw in written.draws.values() for line in _law(draw)]
        yield Step(
            "Each step draws {} afresh.", lines, [joined(",", ([_name(x)] for x in written.draws))]
        )
    lines = []
    for each in written.transitions:
        line: list[Piece] = [Name(f"[{each.label}] ")] if each.label else []
        line += [*_state(each.source), "->", *_state(each.target)]
        if each.weight is None:
            line.append("with the remaining probability")
        elif formula.time != "discrete":
            line += ["at the rate", *_expression(each.weight)]
        elif each.weight != Node("number", "1"):
            line += ["with probability", *_expression(each.weight)]
        lines.append(line + _condition(each.guard))
    sentence = "The chain moves by these rules."
    if len(lines) > _MOST_LINES:
        sentence = f"The chain moves by {len(lines)} rules, of which these are the first."
    yield Step(sentence, lines[: _MOST_LINES if len(lines) <= _MOST_LINES else 4])
    if written.events:
        unit = "each step from a state" if formula.time == "discrete" else "each unit of time"
        lines = [
            [
                Name(f"[{x.label}] {x.name}" if x.label else x.name),
                "grows by",
                *_expression(x.amount),
                *_condition(x.guard),
            ]
            for x in written.events
        ]
        yield Step(f"These amounts are for {unit}.", lines[:_MOST_LINES])


def _name(name: str) -> Piece:
    """Return a name as a symbol, or as text if it is a word."""
    is_word = len(name) > 2 and name.isalpha() and name.lower() not in greeks
    return Name(name) if is_word else Value(sympy.Symbol(name))


def _state(parts: Sequence[Node]) -> list[Piece]:
    pieces = joined(",", map(_expression, parts))
    return pieces if len(parts) == 1 else ["(", *pieces, ")"]


def _condition(guard: Node) -> list[Piece]:
    return [] if guard == ALWAYS else ["if", *_expression(guard)]


def _expression(tree: Node) -> list[Piece]:
    """Return an expression, a condition or a set."""
    parts = tree.parts
    if tree.kind == "list":
        return ["{", *joined(",", map(_expression, parts)), "}"]
    if tree.kind == "range":
        return _range(*map(as_sympy, parts))
    if tree.kind == "comparison":
        return [*_expression(parts[0]), tree.text, *_expression(parts[1])]
    if tree.kind == "not":
        return ["not", "(", *_expression(parts[0]), ")"]
    if tree.kind not in EVENT_KINDS:
        return _arithmetic(tree)
    pieces: list[Piece] = []
    for before, part in zip([None, *parts], parts, strict=False):
        own = _expression(part)
        if before and tree.kind == "and" and _is_chained(before, part):
            pieces += own[1:]
        else:
            pieces += [tree.kind, *(["(", *own, ")"] if part.kind in ("and", "or") else own)]
    return pieces[1:]


def _range(first: sympy.Expr, last: sympy.Expr) -> list[Piece]:
    """Return a range as a set, with enough of its values to show how it goes on."""
    values: list[sympy.Expr | None]
    if (last - first).is_Integer and 0 <= last - first < 4:
        values = [first + k for k in range(last - first + 1)]
    elif first.is_infinite and last.is_infinite:
        values = [None, *map(sympy.Integer, (-1, 0, 1)), None]
    elif first.is_infinite:
        values = [None, last - 1, last]
    else:
        values = [first, first + 1, None] if last.is_infinite else [first, None, last]
    parts: list[Equation] = [["..."] if x is None else [Value(x)] for x in values]
    return ["{", *joined(",", parts), "}"]


def _arithmetic(tree: Node) -> list[Piece]:
    """Return arithmetic in the order that it was written, which sympy would change."""
    if tree.kind in ("name", "string") and tree != INFINITY:
        return [_name(tree.text)]
    if not tree.parts or not names_in([tree]):
        return [Value(as_sympy(tree))]
    if tree.kind == "function":
        return [f"{tree.text}(", *joined(",", map(_expression, tree.parts)), ")"]
    first, *others = (_operand(part, tree) for part in tree.parts)
    pieces = ["-", *first] if tree.kind == "negative" else first
    for mark, operand in zip(tree.text, others, strict=True):
        pieces += [Exponent(_expression(tree.parts[1]))] if mark == "^" else [mark, *operand]
    return pieces


def _operand(tree: Node, outer: Node) -> list[Piece]:
    pieces = _expression(tree)
    if isinstance(value := pieces[0], Value) and len(pieces) == 1:
        is_bare = value.value.is_Symbol or (value.value.is_Integer and value.value >= 0)
        is_bare = is_bare or (_precedence(outer) == 1 and value.value > 0)
    else:
        is_bare = _precedence(tree) > _precedence(outer)
    return pieces if is_bare else ["(", *pieces, ")"]


def _precedence(tree: Node) -> int:
    if tree.kind == "operations":
        return _PRECEDENCE[tree.text[0]]
    return {"name": 4, "string": 4, "function": 4, "negative": 1}.get(tree.kind, 0)


def _is_chained(first: Node, second: Node) -> bool:
    """Say whether two comparisons read as one, such as 0 < i < N."""
    are_orders = all(x.kind == "comparison" and x.text in ("<", "<=") for x in (first, second))
    return are_orders and first.parts[1] == second.parts[0]


def _law(draw: Draw) -> list[Equation]:
    name, arguments = _name(draw.name), [*map(_expression, draw.arguments)]
    if draw.law == "binomial":
        return [[name, "~", "Binomial(", *joined(",", arguments), ")"]]
    if draw.law == "uniform":
        return [[name, "is uniform on", *_expression(Node("range", "", draw.arguments))]]
    pairs = zip(arguments[::2], arguments[1::2], strict=True)
    lines: list[Equation] = [
        ["P(", name, "=", *value, ")", "=", *chance] for value, chance in pairs
    ]
    return lines if len(lines) <= _MOST_LINES else [*lines[:3], ["..."]]


def _rows(model: MatrixModel, formula: Formula) -> Step:
    """Return the entries that the rules give, for each state or in a large chain for two."""
    states, letter = model.states, "p" if formula.time == "discrete" else "q"
    is_whole = len(states) <= MOST_STATES
    lines: list[Equation] = []
    for state in states if is_whole else states[:2]:
        by_target: dict[Hashable, list[Term]] = {}
        for term in terms_of(formula, state):
            if letter == "p" or term.target != state:
                by_target.setdefault(term.target, []).append(term)
        entries = [
            _entry(Variable(letter, (text(state), text(target))), by_target[target])
            for target in sorted(by_target, key=model.number)
        ]
        if not entries and letter == "p":
            entries = [[Variable(letter, (text(state), text(state))), "=", "1"]]
        if lines and formula.draws and len(lines) + len(entries) > _MOST_ENTRIES:
            is_whole = False
            break
        if len(entries) > MOST_STATES:
            entries = [*entries[:3], ["..."]]
        is_long = bool(formula.draws) and sum(map(len, entries)) > _MOST_PIECES
        lines += entries if is_long or not entries else [joined(APART, entries)]
    sentence = "Put each state into the rules, and add up what leads to the same state."
    if not is_whole:
        sentence += " The first rows are these, and the others go the same way."
    return Step(sentence, lines)


def _entry(name: Variable, terms: list[Term]) -> Equation:
    """Return an entry as the sum of its terms, each by its draws and by its value."""
    values = [x.probability * x.weight for x in terms]
    if len(terms) > _MOST_TERMS:
        return equal([name], [number(total(values))])
    named: list[Equation] = []
    for term in terms:
        events: list[Equation] = [[_name(k), "=", Name(text(x))] for k, x in term.drawn.items()]
        chance: list[Equation] = [["P(", *joined(",", events), ")"]] if term.drawn else []
        weight = (
            [[number(term.weight, factor=bool(chance))]] if term.weight != 1 or not chance else []
        )
        named.append(joined("*", [*weight, *chance]))
    return equal([name], joined("+", named), added(values), [number(total(values))])


def _walk(model: MatrixModel) -> Step:
    """Return the step that says how a graph gives its walk, with the degrees of a small one."""
    if model.time == "continuous":
        return Step("The chain jumps along each edge of the graph at the rate of its weight.")
    weights: dict[Hashable, list[Scalar]] = {state: [] for state in model.states}
    for a, b, weight in model.edges:
        for end in {a, b}:
            weights[end].append(weight)
    if is_plain := all(weight == 1 for _, _, weight in model.edges):
        sentence = (
            "The walk leaves a vertex $i$ along one of its $d_i$ edges, each with the probability "
            "$1 / d_i$. Every edge has the weight 1, and $d_i$ is the vertex's degree."
        )
    else:
        sentence = (
            "The walk leaves a vertex $i$ along an edge of weight $w$ with the probability "
            "$w / d_i$, where the degree $d_i$ is the sum of the weights at $i$."
        )
    lines = [
        equal([Variable("d", text(state))], [] if is_plain else added(own), [number(total(own))])
        for state, own in weights.items()
        if len(weights) <= MOST_STATES
    ]
    return Step(sentence, lines)
