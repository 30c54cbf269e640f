"""Answers to parsed questions, which reach the public attributes of results, and nothing else."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import sympy

from exactboard.errors import ExactboardError, note, quoted, suggestion
from exactboard.numbers.enclosure import Enclosure
from exactboard.numbers.scalars import expression, symbols_in
from exactboard.questions.arguments import N, Z, whole_number
from exactboard.questions.front.base import note_no_transient_state
from exactboard.questions.infinite.base import Entries, InfiniteQuestions
from exactboard.questions.structure import FundamentalEntries, state_names_of
from exactboard.questions.text.arithmetic import FUNCTIONS, calculate, matrix_exponent
from exactboard.questions.text.calls import (
    OF_QUESTIONS,
    Arithmetic,
    Call,
    Constant,
    Expression,
    Items,
    chain_of,
    parts_of,
)
from exactboard.questions.text.events import emitted, named_values
from exactboard.questions.text.synonyms import advice_on_attribute, advice_on_name
from exactboard.results.display import Record
from exactboard.results.matrix import (
    MatrixEntries,
    NamedMatrix,
    names_of,
    places_in,
    plain,
    power_entries,
)
from exactboard.results.table import Table
from exactboard.transient.eigenvalues import Spectrum

if TYPE_CHECKING:
    from exactboard.questions.analysis import Analysis
    from exactboard.questions.view import ModelView

_MATRICES = "fundamental", "ergodic_fundamental", "mean_passage_times"
_OF_STATES = "starting_at", "reaches", "time_to", "at_least", "at_most"
_CONSTANTS = {"true": True, "false": False}
# Besides n, textbooks count steps with these.
_TIMES = "k", "m"
_BUILT_IN = {
    **FUNCTIONS,
    **_CONSTANTS,
    "True": True,
    "False": False,
    "oo": sympy.oo,
    "n": N,
    "z": Z,
}
# As a model's symbol, one of these names is refused. Over any other name, the symbol wins.
_AMBIGUOUS = frozenset(
    """absorbing by_roll classes dice ends fundamental graph is_absorbing is_irreducible
    is_reversible length long_run matrix notes outcomes period return_time rolls_per_turn
    shortest_wins states stationary transient traps visits""".split()  # noqa: SIM905
)


class Interpreter:
    """Works out expressions, whose names are an analysis's questions and its model's symbols.

    Names in `values` stand for those numbers.
    """

    def __init__(
        self, analysis: Analysis | InfiniteQuestions, values: Mapping[str, sympy.Expr] | None = None
    ) -> None:
        self.analysis, self.values = cast("Analysis", analysis), values or {}
        self._is_in_argument = False

    def value(self, asked: Expression) -> Any:
        """Return the answer that an expression stands for."""
        if not isinstance(asked, Call):
            return _combined(asked, self.value)
        if general := self.in_general(asked):
            return general.value(asked)
        if asked.is_key:
            owner, key = self._indexed(asked), asked.arguments[0]
            if isinstance(owner, Table) and isinstance(key, Call) and key.is_bare:
                self._named(key.name, may_be_symbol=True, is_key=True)
            return _item(owner, self.argument(key))
        if asked.is_expectation:
            return self._expectation(asked)
        if asked.is_bare and asked.name in self.values:
            return self.values[asked.name]
        if asked.of is None:
            member = self._named(asked.name, may_be_symbol=asked.is_bare)
        elif asked.name:
            member = _attribute(self.owner(asked), asked.name)
        else:
            member = self.value(asked.of)
        return self._called(member, asked)

    def argument(self, asked: Expression) -> Any:
        """Return an argument or a key as questions take it. Numbers and text need no chain."""
        before, self._is_in_argument = self._is_in_argument, True
        try:
            return _key(self.value(asked))
        finally:
            self._is_in_argument = before

    def owner(self, call: Call) -> Any:
        """Return what a call is asked of. A name before a dot or a bracket is never a symbol."""
        if call.of is None:
            return self.analysis
        if isinstance(call.of, Call) and call.of.is_bare:
            found = self._named(call.of.name, may_be_symbol=False)
            if not inspect.isroutine(found):
                return found
        return self.value(call.of)

    def bind(self, function: Callable[..., object], call: Call) -> inspect.BoundArguments:
        """Return the values of a call's arguments, as the function takes them."""
        if call.name in OF_QUESTIONS:
            values = [*call.arguments[:1], *map(constant, call.arguments[1:])]
        else:
            values = [*map(self.argument, call.arguments)]
        unnamed = len(values) - len(call.keywords)
        named = dict(zip(call.keywords, values[unnamed:], strict=True))
        try:
            return inspect.signature(function).bind(*values[:unnamed], **named)
        except TypeError:
            usage = _usage(call.name, function)
            raise ExactboardError(f"Those arguments don't fit. Write {usage}.") from None

    def viewed(self, views: Iterable[Call]) -> Analysis:
        """Return the analysis that some views lead to."""
        analysis = self.analysis
        for view in views:
            analysis = self._called(getattr(analysis, view.name), view)
        return analysis

    def symbols(self) -> Mapping[str, sympy.Symbol]:
        """Return the model's symbols, by name."""
        if isinstance(self.analysis, InfiniteQuestions):
            return self.analysis._symbols  # noqa: SLF001
        view = self.analysis._view
        return symbols_in(emitted(view.model)) | view.unconditioned.all_symbols

    def in_general(self, asked: Expression) -> Interpreter | None:
        """Return what answers in formulas, if a finite formula's variable is given as a state."""
        view = self.analysis._view
        formula = getattr(view.model, "formula", None)
        if formula is None or not view.model.has_matrix:
            return None
        calls = [x for x in chain_of(asked) if x.name in _OF_STATES or x.is_key]
        names = {name for call in calls for x in call.arguments for name in _bare_names(x)}
        if names.isdisjoint(x.name for x in formula.variables if not x.members):
            return None
        from exactboard.questions.infinite.analysis import in_general

        return Interpreter(in_general(view, formula))

    def _named(self, name: str, *, may_be_symbol: bool, is_key: bool = False) -> object:
        """Return the symbol, question, function or constant that a first name stands for."""
        view, questions = self.analysis._view, question_names(self.analysis)
        may_be_symbol &= name not in ("True", "False")  # Looking for symbols explores the model.
        if may_be_symbol and name not in _AMBIGUOUS and name in named_values(view.model):
            return expression(view.model.values[name])
        has_matrix = not isinstance(self.analysis, InfiniteQuestions)
        if may_be_symbol and name not in questions and has_matrix and not view.is_built:
            # A symbol that the first steps show needs no more exploring.
            early = view.up_to(0, with_squares=False).unconditioned.all_symbols
            if name in early and name not in _AMBIGUOUS:
                return early[name]
        if may_be_symbol and name in self.symbols():
            if name in _AMBIGUOUS:
                raise ExactboardError(
                    f"{name} is both a question and a symbol of the model. Rename the symbol, "
                    f"as with --set values.{name}={name}1."
                )
            return self.symbols()[name]
        if name in questions:
            return getattr(self.analysis, name)
        if name in view.model.time_symbols or (name in _TIMES and not is_key):
            return sympy.Symbol(name)
        if name in _BUILT_IN:
            return _BUILT_IN[name]
        if may_be_symbol and self._is_in_argument and not has_matrix and len(name) == 1:
            return sympy.Symbol(name)  # Any letter may stand for a state of such a chain.
        raise self._unknown(name, is_key=is_key)

    def _unknown(self, name: str, *, is_key: bool) -> ExactboardError:
        """Return the refusal of a name that stands for nothing."""
        analysis, questions = self.analysis, question_names(self.analysis)
        chain = None if isinstance(analysis, InfiniteQuestions) else analysis._view.unconditioned
        if isinstance(analysis, InfiniteQuestions) and not is_key:
            analysis._require_known(name)  # noqa: SLF001
        # Between a table's brackets, a name is meant as a state, however like a question it is.
        known = [*self.symbols()] if is_key else [*questions, *FUNCTIONS, *self.symbols()]
        advice = advice_on_name(name, known, chain)
        return ExactboardError(f"There is no question or symbol {quoted(name)}. {advice}")

    def _called(self, member: object, call: Call) -> Any:
        """Return a function's result, or any other member itself, if the brackets suit it."""
        if not inspect.isroutine(member):
            if call.brackets:
                raise _no_brackets(member, call)
            return member
        if not call.brackets:
            raise ExactboardError(f"{call.name} needs brackets. Write {_usage(call.name, member)}.")
        bound = self.bind(member, call)
        return member(*bound.args, **bound.kwargs)

    def _indexed(self, key: Call) -> object:
        """Return what stands before `[ ]`. One entry of a matrix costs far less than all of it."""
        match key.of:
            case Call(name=name) as call if name in _MATRICES and not call.brackets:
                if name in question_names(analysis := self.owner(call)):
                    return _entries(analysis._view, name)
            case Arithmetic(marks, (first, second)) if [*marks] == ["^"]:
                base, exponent = self.value(first), self.value(second)
                if isinstance(base, NamedMatrix):
                    return power_entries(base, matrix_exponent(base, exponent))
                return calculate(base, "^", exponent)
        return self.owner(key)

    def _expectation(self, call: Call) -> object:
        from exactboard.questions.text.probabilities import Conditional

        analysis = self.owner(call)
        if not hasattr(analysis, "ask"):
            raise ExactboardError(f"{call.name} can follow only a view, such as starting_at(1).")
        if isinstance(analysis, InfiniteQuestions):
            return analysis._expectation(call, self.argument)  # noqa: SLF001
        question = Conditional.read(analysis._view, call, self.argument)
        return question.variance() if call.name == "Var" else question.mean()


def constant(asked: Expression) -> object:
    """Return an argument where there is no chain to ask yet, so that any name is a symbol."""

    def value(part: Expression) -> object:
        if not isinstance(part, Call):
            return _combined(part, value)
        if not part.is_bare:
            raise ExactboardError("An argument here can't be another question. Give its value.")
        return _CONSTANTS.get(part.name.lower(), sympy.Symbol(part.name))

    return _key(value(asked))


def question_names(result: object) -> Sequence[str]:
    """Return what can be asked of a result."""
    if isinstance(result, Table):
        statistics = "mean", "variance", "stdev", "median", "quantile", "at_most", "at_least"
        return ["top", "by_group", *statistics]
    if isinstance(result, Enclosure):
        return ["lower", "upper", "narrow"]
    if isinstance(result, Record):
        kind: type = type(result)
        return _public_names(kind)
    # The fields of a state such as LoopState.
    return list(getattr(type(result), "_fields", ())) if isinstance(result, tuple) else []


@cache
def _public_names(record: type) -> tuple[str, ...]:
    return tuple(name for name in dir(record) if not name.startswith("_") and name != "ask")


def _bare_names(asked: Expression) -> list[str]:
    if isinstance(asked, Call):
        return [asked.name] if asked.is_bare else []
    return [name for part in parts_of(asked) for name in _bare_names(part)]


def _usage(name: str, function: Callable[..., object]) -> str:
    parameters = inspect.signature(function).parameters.values()
    names = (f"{x.name}..." if x.kind is x.VAR_POSITIONAL else x.name for x in parameters)
    return f"{name}({', '.join(names)})"


def _no_brackets(member: object, call: Call) -> ExactboardError:
    """Return the refusal of round brackets after something that is no function."""
    name = call.name or (call.of.text if isinstance(call.of, Constant) else "")
    mend = "Use [ ] to look something up" if isinstance(member, Table) else "Drop them"
    if call.arguments and "exactly" in question_names(member):
        mend = f"Write {name}.at_most(3), say"
    if call.arguments and name == "return_time":
        mend = "Write starting_at(square).return_time"
    return ExactboardError(f"{name or 'That'} takes no round brackets. {mend}.")


def _combined(asked: Expression, value: Callable[[Expression], object]) -> object:
    """Return the value of anything but a call, given the `value` of its parts."""
    match asked:
        case Constant():
            return asked.value
        case Arithmetic(mark, (operand,)):
            return calculate(value(operand), "/", -1 if mark == "-" else 100)
        case Arithmetic(marks, (first, *others)):
            result = value(first)
            for mark, operand in zip(marks, others, strict=True):
                result = calculate(result, mark, value(operand))
            return result
        case Items("mapping", pairs):
            return _mapping([*map(value, pairs)])
        case Items(kind, items):
            return [*map(value, items)] if kind == "list" else tuple(map(value, items))
    raise ExactboardError("An event can't stand there. Give a number or a state.")


def _mapping(pairs: list[Any]) -> dict[object, object]:
    try:
        mapping = {_key(key): value for key, value in pairs}
    except TypeError:
        raise ExactboardError("A key in { } is a square. Give a number or a name.") from None
    if len(mapping) < len(pairs):
        raise ExactboardError("A key stands twice in { }. Keep one of them.")
    return mapping


def _key(value: object) -> object:
    """Return whole numbers as Python's own, which is what a game's states and rolls are."""
    if type(value) is list:
        return [*map(_key, value)]
    if type(value) is tuple:
        return tuple(map(_key, value))
    return int(value) if isinstance(value, sympy.Integer) else value


def _attribute(owner: object, name: str) -> object:
    names = question_names(owner)
    if name not in names:
        advice = advice_on_attribute(owner, name, names)
        raise ExactboardError(f"There is no {quoted(name)} to ask of that answer. {advice}")
    return getattr(owner, name)


def _entries(view: ModelView, name: str) -> FundamentalEntries | MatrixEntries:
    if name == "fundamental":
        note_no_transient_state(view.chain)
        return view.fundamental_entries
    from exactboard.questions.entries import entries_of

    return entries_of(view, name)


def _entry(matrix: NamedMatrix | FundamentalEntries | MatrixEntries, key: object) -> object:
    if type(key) is not tuple or len(key) != 2:
        raise ExactboardError("A matrix needs a row and a column. Write [0, 1], say.")
    if isinstance(matrix, MatrixEntries):
        size = len(matrix.names)
        return matrix.entry(*(_place(x, size) % size for x in places_in(matrix.names, key)))
    names = names_of(matrix) if isinstance(matrix, NamedMatrix) else state_names_of(matrix)
    row, column = places_in(names, key)
    entries = plain(matrix) if isinstance(matrix, NamedMatrix) else matrix
    return entries[_place(row, matrix.shape[0]), _place(column, matrix.shape[1])]


def _item(owner: object, key: object) -> object:
    if isinstance(owner, Table | Entries):
        return owner[key]
    if isinstance(owner, NamedMatrix | FundamentalEntries | MatrixEntries):
        return _entry(owner, key)
    if isinstance(owner, dict):
        if isinstance(key, list | dict) or key not in list(owner):
            raise ExactboardError(f"There is no {quoted(key)} in it. {suggestion(key, owner)}")
        if isinstance(owner, Spectrum) and type(key) is int:
            note(f"That is the multiplicity of the eigenvalue {key}; eigenvalues have no places.")
        return owner[key]
    if isinstance(owner, list | tuple):
        return owner[_place(key, len(owner))]
    if isinstance(owner, Record) and isinstance(owner, Iterable):
        place = _place(key, len(owner)) if isinstance(owner, Sized) else key
        return owner[place]  # type: ignore[index]
    if type(key) is tuple:
        raise ExactboardError("That is no matrix. An entry of a power is (matrix^2)[0, 1].")
    mend = (
        "Ask for .exactly(3), say"
        if "exactly" in question_names(owner)
        else "Drop the [ ] after it"
    )
    raise ExactboardError(f"That answer is no table or list. {mend}.")


def _place(key: object, size: int) -> int:
    index = whole_number(key, "A place in a list")
    if not size:
        raise ExactboardError("That answer is empty. Drop the [ ] after it.")
    if not -size <= index < size:
        raise ExactboardError(f"There are {size} places, so none is {quoted(index)}. Count from 0.")
    return index
