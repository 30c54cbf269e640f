"""A formula as a student types it or as `ask` prints it, read into sympy. Nothing is executed."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from typing import NoReturn

import sympy

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.numbers.balls import unguarded
from exactboard.numbers.grammar import KEYWORDS, Node, RuleParser, in_keyboard_characters
from exactboard.numbers.scalars import decimal_value, expression
from exactboard.numbers.series import Series
from exactboard.questions.text.arithmetic import calculate
from exactboard.transient.polynomials import RootSum

# What `recurrence` says, case by case.
WORDS = ("transient", "null recurrent", "positive recurrent")
WHICH_KIND = "Say which kind it is: transient, null recurrent or positive recurrent."

_CONSTANTS = {"e": sympy.E, "E": sympy.E, "I": sympy.I, "i": sympy.I, "pi": sympy.pi}
_CONSTANTS |= dict.fromkeys(["oo", "inf", "infinity", "infinite"], sympy.oo)
_CONSTANTS |= {"True": sympy.true, "true": sympy.true, "False": sympy.false, "false": sympy.false}
_CONSTANTS |= {
    "EulerGamma": sympy.EulerGamma,
    **{x.replace(" ", "_"): sympy.Symbol(x) for x in WORDS},
}
_CONDITIONAL = ("if", "for", "when")
_JOINING = (*KEYWORDS, "otherwise")
_REWRITINGS = (
    (r"(?i)\b(null|positive)(?:ly)?[- ]+recurrent\b", lambda x: f"{x[1].lower()}_recurrent"),
    (r"\b(?:even (\w)|(\w) (?:is )?even)\b", r"mod(\1\2, 2) = 0"),
    (r"\b(?:odd (\w)|(\w) (?:is )?odd)\b", r"mod(\1\2, 2) = 1"),
    (r"\b(\w) ?(?:%|mod) ?(\d+)(?= *!?=)", r"mod(\1, \2)"),
    (r"\b(\w) ?= ?(\d+)(?: ?, ?\d+)+ ?, ?\.\.\.(?! ?,)", r"\1 >= \2"),
    (r"\bfor (?:all|every|each|any)\b", "for"),
    (r"\|(?! )([^|]+)(?<! )\|", r" abs(\1)"),
    (r"\|", " or "),
    (r"\bC\((?=[^()]*,)", "binomial("),
    (r"\(([^()]+) choose ([^()]+)\)", r" binomial(\1, \2)"),
    (r"√\s*([\d.]+|\w)", r" sqrt(\1)"),
    ("√", " sqrt"),
    ("∞", " oo "),
)
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁺⁻⁽⁾ⁿⁱᵏᵗᴺ]+")
_MARKS = str.maketrans({"[": "(", "]": ")", "{": "(", "}": ")", "&": " and "})
# Past these, working a formula out at small whole numbers could take any time.
_MOST_WHOLE, _MOST_DEGREE, _MOST_POWER, _MOST_ROOTS = 10_000, 2, 100, 30
_MOST_RADICAND_BITS, _MOST_DEFINITIONS = 3000, 5


def read_formula(
    printed: str, symbols: Collection[str], defined: Mapping[str, sympy.Expr] | None = None
) -> sympy.Basic:
    """Return a formula in symbols, and in names `defined` by them. Cases make a `Piecewise`.

    >>> read_formula("2/3 + 1/3 (1/4)^n", ["n"])
    2/3 + 1/(3*4**n)
    >>> read_formula("i/N if p = q, else 1 - r^i, where q = 1 - p, r = q/p", ["i", "N", "p"])
    Piecewise((i/N, Eq(p, 1 - p)), (1 - ((1 - p)/p)**i, True))
    """
    raised = _SUPERSCRIPTS.sub(lambda x: f"^({unicodedata.normalize('NFKC', x[0])})", printed)
    words = in_keyboard_characters(raised).translate(_MARKS)
    for pattern, replacement in _REWRITINGS:
        words = re.sub(pattern, replacement, words)
    if re.search(r"(?i)\brecurrent\b", words):
        raise ExactboardError(WHICH_KIND)
    words, *clause = re.split(r"(?:[,;]\s*)?\b(?:where|with)\b", words, maxsplit=1)
    names = {**_CONSTANTS, **(defined or {}), **_spellings(symbols)}
    definitions = re.findall(r"(\w+)\s*=(.*?)(?=(?:[,;]|\band\b)\s*\w+\s*=|$)", "".join(clause))
    if clause and not definitions:
        raise ExactboardError("What follows `where` defines nothing. Write where q = 1 - p, say.")
    if own := sorted({name for name, _ in definitions} & set(symbols)):
        raise ExactboardError(f"{own[0]} is a symbol of the answer. For a case, write `if`.")
    formula = _Builder(names, dict(definitions)).read(words)
    if unknown := sorted({x.name for x in formula.free_symbols} - {*symbols, *WORDS}):
        mend = f"Correct it, or add `where {unknown[0]} = ...`."
        raise ExactboardError(
            f"{quoted(printed)} has {quoted(unknown[0])}, which is no symbol of the answer or the "
            f"model. {mend}"
        )
    return formula


def _spellings(symbols: Collection[str]) -> dict[str, sympy.Symbol]:
    """Return each symbol by its name, and a Greek letter both by its sign and spelled out."""
    greek: dict[str, str] = {}
    for letter in "αβγδεζηθικλμνξπρστυφχψω":
        name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        greek |= {letter: name, name: letter}
    found = {greek[x]: sympy.Symbol(x) for x in symbols if x in greek}
    return {"π": sympy.pi, **found, **{x: sympy.Symbol(x) for x in symbols}}


class _Parser(RuleParser):
    """The grammar of a chain's rules, with any function, n!, cases, and products such as 2pq."""

    def __init__(self, text: str, names: Collection[str]) -> None:
        def parted(word: re.Match[str]) -> str:
            if word[0] in (*_JOINING, *names) or _function(word[0]):
                return word[0]
            if not (factors := _factors(word[0], names)) and re.match(r"[^\W\d_]{3}", word[0]):
                raise ExactboardError(
                    f"{quoted(word[0])} is no known unit, function or symbol. Correct it."
                )
            return " ".join(factors or [word[0]])

        super().__init__(re.sub(r"(?!(?<=[\d.])[eE][-+]?\d)[^\W\d]\w*", parted, text))
        self.names = names
        # Whether the last number has a name right after it, as in 2p.
        self.touches = False

    def refuse(self, wanted: str) -> NoReturn:
        # The advice on a chain's rules doesn't apply.
        super(RuleParser, self).refuse(wanted)

    def cases(self) -> Node:
        """Read `a if c, b otherwise`, or `a if c else b`, or just a formula."""
        pairs: list[Node] = []
        while True:
            is_last = bool(pairs and (self.take_word("else") or self.take_word("otherwise")))
            value = self.disjunction()
            if self.remaining[-1].kind == "," and self.is_condition_next():
                self.take(",")
                condition = self.condition()
            elif self.remaining[-1].text in _CONDITIONAL:
                condition = self.condition()
            elif is_last or self.take_word("otherwise") or (pairs and self.take_word("else")):
                return Node("cases", "", (*pairs, Node("tuple", "", (value, Node("name", "True")))))
            elif pairs:
                self.refuse("`if` and a condition, or `otherwise`")
            else:
                return value
            pairs.append(Node("tuple", "", (value, condition)))
            self.take(",", ";")
            if self.remaining[-1].kind in ("end", ")"):
                return Node("cases", "", tuple(pairs))

    def is_condition_next(self) -> bool:
        """Say whether a comma is followed by a condition, as in `2^-n, n >= 1`."""
        ahead = [token.text for token in self.remaining[-2:-4:-1]]
        is_comparison = ahead[-1] in ("=", "!=", "<", "<=", ">", ">=") or ahead[0] == "mod"
        return ahead[0] in _CONDITIONAL or (is_comparison and not self.depth)

    def condition(self) -> Node:
        if self.remaining[-1].text in _CONDITIONAL:
            self.remaining.pop()
        return self.disjunction()

    def has_implied_factor(self) -> bool:
        return super().has_implied_factor() and self.remaining[-1].text != "otherwise"

    def product(self, first: Node | None = None) -> Node:
        operators, parts = "", [first or self.unary()]
        while True:
            before = self.remaining[-1]
            if token := self.take("*", "/"):
                operators += token.kind
            elif self.has_implied_factor() or (
                before.kind == "number" and parts[-1].kind != "number"
            ):
                # A fraction of two numbers is a coefficient, as in 1/3 (1/4)^n.
                is_fraction = all(x.kind == "number" for x in parts[-1:]) and not self.touches
                if operators.endswith("/") and not is_fraction:
                    raise ExactboardError("A form like 1/2p may be p/2 or 1/(2p). Add brackets.")
                if self.touches and parts[-1].text == "^" and self.is_constant(parts[-1].parts[0]):
                    raise ExactboardError("A form like e^-2t has two meanings. Write e^(-2t), say.")
                operators += "*"
            else:
                return Node("operations", operators, tuple(parts)) if operators else parts[0]
            parts.append(self.unary())

    def is_constant(self, base: Node) -> bool:
        return base.kind == "number" or base.text == "e"

    def postfix(self) -> Node:
        first, tree = self.remaining[-1], self.atom()
        after = self.remaining[-1]
        is_adjacent = after.column == first.column + len(first.text)
        self.touches = is_adjacent and (first.kind, after.kind) == ("number", "name")
        if self.take("!"):
            return Node("function", "factorial", (tree,))
        return Node("percent", "", (tree,)) if self.take("%") else tree

    def atom(self) -> Node:
        token = self.remaining[-1]
        if token.kind == "name" and token.text not in self.names and _function(token.text):
            self.remaining.pop()
            self.expect("(", f"'(' after {token.text}")
            parts = self.items(")", self.argument)
            if token.text in ("sum_over", "prod_over"):
                name = "Sum" if token.text == "sum_over" else "Product"
                return Node("function", name, (self.product(), Node("tuple", "", parts)))
            return Node("function", token.text, parts)
        if self.take("("):
            parts = self.items(")", self.argument) or self.refuse("a number or a symbol")
            return parts[0] if len(parts) == 1 else Node("tuple", "", parts)
        if token.text in _JOINING or not self.take("number", "name"):
            self.refuse("a number or a symbol")
        return Node(token.kind, token.text)

    def argument(self) -> Node:
        value = self.cases()
        return Node("function", "Lambda", (value, self.sum())) if self.take("->") else value


def _factors(word: str, names: Collection[str]) -> list[str]:
    """Return the names that are run together in a word such as `pq` or `te`, or else nothing."""
    known = sorted((x for x in (*names, "exp", "sqrt") if x in word), key=len, reverse=True)
    parts = re.findall("|".join(map(re.escape, known)), word) if known else []
    return parts if "".join(parts) == word else []


class _Builder:
    """Turns a tree into sympy's formula, within the limits on powers."""

    def __init__(self, names: Mapping[str, sympy.Basic], definitions: Mapping[str, str]) -> None:
        self.names = {name: x for name, x in names.items() if name not in definitions}
        self.definitions, self.pending = definitions, list[str]()

    def named(self, name: str) -> sympy.Basic:
        if name in self.pending or len(self.pending) > _MOST_DEFINITIONS:
            raise ExactboardError(f"{name} is defined by itself, or too deeply. Write it out.")
        if name not in self.names and name in self.definitions:
            self.pending.append(name)
            self.names[name] = self.read(self.definitions[name])
            self.pending.pop()
        return self.names.get(name, sympy.Symbol(name))

    def read(self, words: str) -> sympy.Basic:
        parser = _Parser(words, {*self.names, *self.definitions})
        tree = parser.cases()
        parser.expect("end", "an operator or the end")
        return self.value(tree)

    def value(self, node: Node) -> sympy.Basic:
        if node.kind == "number":
            return expression(decimal_value(node.text))
        if node.kind == "name":
            return self.named(node.text)
        if node.kind == "function" and node.text in ("Sum", "Product") and len(node.parts) == 2:
            # Its index may be i, which is then no imaginary unit.
            index = "".join(x.text for x in node.parts[1].parts[:1])
            outer, self.names = self.names, {**self.names, index: sympy.Symbol(index)}
            parts = [*map(self.value, node.parts)]
            self.names = outer
        else:
            parts = [*map(self.value, node.parts)]
        try:
            return _combined(node, parts)
        except (TypeError, ValueError, AttributeError, IndexError, sympy.PolynomialError):
            what = f"The arguments of {node.text}" if node.kind == "function" else "Its parts"
            raise ExactboardError(f"{what} don't fit. Correct the formula.") from None


def _combined(node: Node, parts: list[sympy.Basic]) -> sympy.Basic:
    """Return a node's value, given those of its parts. Sympy raises if they don't fit."""
    if node.kind == "function":
        return (_function(node.text) or sympy.Function)(*parts)
    if node.kind == "comparison":
        return _comparison(node.text, *parts)
    if node.kind in _CONNECTIVES:
        return _CONNECTIVES[node.kind](*parts)
    if not all(isinstance(x, sympy.Expr) for x in parts):
        raise TypeError
    if node.kind in ("negative", "percent"):
        return parts[0] / (-1 if node.kind == "negative" else 100)
    if node.kind != "operations":
        raise TypeError
    if node.text == "^":
        return _power(*parts)
    pairs = list(zip(node.text, parts[1:], strict=True))
    if node.text[0] in "+-":
        return sympy.Add(parts[0], *(x if mark == "+" else -x for mark, x in pairs))
    return sympy.Mul(
        parts[0], *(x if mark == "*" else _power(x, -sympy.S.One) for mark, x in pairs)
    )


def _power(base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
    if base is sympy.E:
        return sympy.exp(exponent)
    if exponent.free_symbols:
        _require_slow_growth(exponent)
        return sympy.KroneckerDelta(0, exponent) if base == 0 else base**exponent
    if base.free_symbols and exponent.is_Integer and abs(exponent) <= _MOST_POWER:
        return base**exponent
    if (
        base.is_Rational
        and not exponent.is_Integer
        and (base.p * base.q).bit_length() > _MOST_RADICAND_BITS
    ):
        raise LimitError("A number under a root is too long. Give the root's decimal.")
    return unguarded(calculate(base, "^", exponent))


def _comparison(mark: str, left: sympy.Expr, right: sympy.Expr) -> sympy.Basic:
    if any(abs(x) > _MOST_WHOLE for x in (left - right).atoms(sympy.Rational)):
        raise LimitError(f"A condition may have numbers up to {_MOST_WHOLE:,}. Use smaller ones.")
    return sympy.Rel(left, right, "==" if mark == "=" else mark, evaluate=False)


def _cases(*pairs: sympy.Tuple) -> sympy.Expr:
    return sympy.Piecewise(*map(tuple, pairs), evaluate=False)


def _of_small(function: Callable[..., sympy.Expr]) -> Callable[..., sympy.Expr]:
    """Return a function that refuses arguments at which sympy's would take too long."""

    def limited(*arguments: sympy.Expr) -> sympy.Expr:
        for each in arguments:
            _require_slow_growth(each)
        return function(*arguments)

    return limited


def _require_slow_growth(argument: sympy.Expr) -> None:
    is_steep = any(
        not (x.exp.is_Rational and abs(x.exp) <= _MOST_DEGREE) for x in argument.atoms(sympy.Pow)
    )
    is_large = any(abs(x) > _MOST_WHOLE for x in argument.atoms(sympy.Rational))
    if is_steep or is_large or argument.has(sympy.factorial, sympy.gamma, sympy.exp):
        raise LimitError(
            f"{quoted(argument)} is too large for an exponent or a factorial. Write it more simply."
        )


def _over_roots(kind: type) -> Callable[[sympy.Expr, sympy.Basic], sympy.Expr]:
    def build(polynomial: sympy.Expr, second: sympy.Basic) -> sympy.Expr:
        variables = getattr(second, "variables", ())
        if sympy.Poly(polynomial, *variables).degree() > _MOST_ROOTS:
            raise LimitError(f"A polynomial may have {_MOST_ROOTS} roots. Give decimals instead.")
        return kind(polynomial, second, *variables)

    return build


_CONNECTIVES: dict[str, Callable[..., sympy.Basic]] = {
    "and": sympy.And,
    "or": sympy.Or,
    "not": sympy.Not,
    "tuple": sympy.Tuple,
    "cases": _cases,
}
_AS_SYMPY = "exp log sin cos atan acos asin Abs Min Max Mod floor ceiling LambertW KroneckerDelta"
_OF_SMALL = "factorial binomial gamma harmonic polygamma zeta"
_FUNCTIONS: dict[str, Callable[..., sympy.Basic]] = {
    **{x.lower(): getattr(sympy, x) for x in f"{_AS_SYMPY} Lambda Product".split()},
    **{x: _of_small(getattr(sympy, x)) for x in _OF_SMALL.split()},
    **{f"arc{x}": getattr(sympy, f"a{x}") for x in ("tan", "cos", "sin")},
    **dict.fromkeys(["sum", "sum_over", "prod_over"], Series),
    "ln": sympy.log,
    "ceil": sympy.ceiling,
    "sqrt": lambda x: (
        sympy.I * _power(-x, sympy.S.Half) if x.is_negative else _power(x, sympy.S.Half)
    ),
    "tan": lambda x: sympy.sin(x) / sympy.cos(x),
    "sinh": lambda x: (sympy.exp(x) - sympy.exp(-x)) / 2,
    "cosh": lambda x: (sympy.exp(x) + sympy.exp(-x)) / 2,
    "eq": lambda left, right: _comparison("=", left, right),
    "ne": lambda left, right: _comparison("!=", left, right),
    "piecewise": _cases,
    "rootsum": _over_roots(RootSum),
    "crootof": _over_roots(sympy.CRootOf),
}


def _function(name: str) -> Callable[..., sympy.Basic] | None:
    return _FUNCTIONS.get(name.lower())
