"""The grammar of expressions, shared by probabilities, questions and chains by formula.

Text becomes a tree of plain data. Python's own parser never sees it, so `1-p^2` has its
mathematical meaning, `lambda` is a name, and nothing can be executed.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn

from exactboard.errors import ExactboardError, LimitError, quoted
from exactboard.limits import in_force

# Each level takes several of Python's own stack frames, so this can't be raised.
MOST_NESTING = 50
EVENT_KINDS = ("comparison", "and", "or", "not")

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[^\W\d]\w*)
      | (?P<string>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)
      | (?P<mark>\*\*|//|\.\.\.?|->|[<>!=]=|\S)
    )""",
    re.VERBOSE,
)
_SPELLINGS = {"**": "^", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "⁄": "/"}
_SPELLINGS |= {"==": "=", "≠": "!=", "≤": "<=", "≥": ">=", "∈": "in", "→": "->", "...": ".."}
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "in", "∉")
# Between the brackets of these come events and random variables.
_EXPECTATIONS = ("P", "E", "Var")
# The functions of a chain's rules, each with its least and its most arguments.
FUNCTIONS = dict.fromkeys(("abs", "sign", "floor", "ceil", "factorial", "exp", "sqrt"), (1, 1))
FUNCTIONS |= {"binomial": (2, 2), "mod": (2, 2), "min": (2, 100), "max": (2, 100)}
_SYNONYMS = {"ceiling": "ceil", "sgn": "sign", "binom": "binomial", "comb": "binomial"}
_SYNONYMS |= {"choose": "binomial"}
# Before a bracket, these would pass for a symbol in a product.
_OTHER_FUNCTIONS = ("log", "ln", "sin", "cos", "tan", "round", "int", "pow", "sum")
_ADVICE = {
    "|": "Write abs(i) for |i|, and `or` between conditions.",
    "&": "Write `and` between conditions.",
    "±": "Give each direction a line, or draw the step, as in S ~ {-1, 1}.",
    "[": "Use round brackets. For a value that depends on i, write p = i/N, or a line for each i.",
    "!": "Write factorial(i) for i!, and `not` before a condition.",
    "for": "A condition follows `if`. For a target that is picked at random, draw it: J ~ 1..i.",
}
KEYWORDS = ("if", "else", "and", "or", "not", "in", "mod", "for", "when", "where", "with")


class Node(NamedTuple):
    """A piece of an expression.

    | kind | text | parts |
    |---|---|---|
    | number, name, string | as written | |
    | operations | the operators, applied left to right | the operands |
    | negative, percent | | the operand |
    | list, tuple | | the items |
    | mapping | | tuples or pairs of key and value |
    | attribute | its name | the owner |
    | index, call | | the owner, then what is in the brackets |
    | keyword | its name | the value |
    | expectation | P, E or Var | as that call's argument: what it is of, then any condition |
    | comparison | its operator, such as `<=` or `in` | the two sides |
    | and, or, not | | the events |
    | function | one of `FUNCTIONS` | its arguments |
    | range | | its first and its last |
    """

    kind: str
    text: str = ""
    parts: tuple[Node, ...] = ()


_DOTS = Node("dots")


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


def parse_formula(text: str) -> Node:
    """Read arithmetic as it is written on paper, where `2p(1-p)` is a product."""
    return _Parser(text, formula=True).parse()


def parse_question(text: str) -> Node:
    """Read a question, where `f(x)` is a call."""
    return _Parser(text, formula=False).parse()


def parse_equation(text: str) -> Node:
    """Read a question, or two with `=` between them."""
    parser = _Parser(text, formula=False)
    return parser.parse(parser.equation)


def in_keyboard_characters(text: str) -> str:
    """Rewrite Unicode's superscripts, fractions and styled letters.

    >>> in_keyboard_characters("p²")
    'p^(2)'
    """
    if text.isascii():
        return text
    text = re.sub(r"√\s*([0-9.]+)", r" sqrt(\1)", text).replace("√", " sqrt")
    text = re.sub("[⁻⁰¹²³⁴-⁹]+", r"^(\g<0>)", text)
    text = re.sub("[¼-¾⅐-⅞]", r" (\g<0>)", re.sub(r"(\d+)\s*([¼-¾⅐-⅞])", r"(\1+\2)", text))
    return unicodedata.normalize("NFKC", text)


def _tokens(text: str) -> Iterator[_Token]:
    limits = in_force()
    for count, match in enumerate(_TOKEN.finditer(text.rstrip())):
        if count == limits.terms:
            raise limits.refusal("terms", "The expression is too long")
        kind = str(match.lastgroup)
        word = _SPELLINGS.get(match[kind], match[kind])
        yield _Token(word if kind == "mark" else kind, word, match.start(kind) + 1)
    yield _Token("end", "", len(text) + 1)


def _joined(kind: str, parts: list[Node]) -> Node:
    return Node(kind, "", tuple(parts)) if len(parts) > 1 else parts[0]


class _Parser:
    """Recursive descent, with a method for each level of precedence."""

    def __init__(self, text: str, *, formula: bool) -> None:
        self.remaining = list(_tokens(text))[::-1]
        self.formula = formula
        self.depth = 0
        self.in_event = False

    def parse(self, whole: Callable[[], Node] | None = None) -> Node:
        tree = (whole or self.sum)()
        self.expect("end", "an operator or the end")
        return tree

    def take(self, *kinds: str) -> _Token | None:
        return self.remaining.pop() if self.remaining[-1].kind in kinds else None

    def take_word(self, word: str) -> _Token | None:
        return self.remaining.pop() if self.remaining[-1].text == word else None

    def expect(self, kind: str, wanted: str) -> _Token:
        return self.take(kind) or self.refuse(wanted)

    def refuse(self, wanted: str) -> NoReturn:
        token = self.remaining[-1]
        if token.kind == "end":
            raise ExactboardError(f"The text stops early. Add {wanted}.")
        if token.kind in ("'", '"'):
            raise ExactboardError(f"The quote at character {token.column} is open. Close it.")
        mend = f"Put {wanted} there."
        if not self.formula and token.kind in ("name", "number"):
            mend += " A product needs *, and a name with spaces goes in quotes."
        elif not self.formula and not self.in_event and token.kind in _COMPARISONS:
            mend += " For the chance of an event, ask P(X3 = 2) or length.at_most(5)."
        raise ExactboardError(
            f"{quoted(token.text)} at character {token.column} is out of place. {mend}"
        )

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MOST_NESTING:
            raise LimitError(f"The expression is nested over {MOST_NESTING} deep. Simplify it.")

    def expectation(self, name: str, closing_bracket: str) -> Node:
        outer, self.in_event = self.in_event, True
        parts = [self.events()]
        if self.take("|"):
            parts.append(self.events())
        self.expect(closing_bracket, f"'{closing_bracket}'")
        self.in_event = outer
        return Node("expectation", name, tuple(parts))

    def events(self) -> Node:
        return self.separated(",", "and", self.disjunction)

    def disjunction(self) -> Node:
        return self.separated("or", "or", self.conjunction)

    def conjunction(self) -> Node:
        return self.separated("and", "and", self.comparison)

    def separated(self, separator: str, kind: str, item: Callable[[], Node]) -> Node:
        parts = [item()]
        while self.take_word(separator):
            parts.append(item())
        return _joined(kind, parts)

    def comparison(self) -> Node:
        """Read a comparison, perhaps negated. A run such as `1 < X3 < 5` is one of each pair."""
        is_negated = False
        while self.take_word("not"):
            is_negated = not is_negated
        left, pairs = self.sum(), []
        while mark := self.comparison_mark():
            right = self.sum()
            pair = Node("comparison", "in" if mark == "∉" else mark, (left, right))
            pairs.append(Node("not", "", (pair,)) if mark == "∉" else pair)
            left = right
        tree = _joined("and", pairs or [left])
        return Node("not", "", (tree,)) if is_negated else tree

    def comparison_mark(self) -> str | None:
        if self.take_word("not"):
            return "∉" if self.take_word("in") else self.refuse("'in'")
        token = self.take(*_COMPARISONS) or self.take_word("in")
        return token.text if token else None

    def sum(self) -> Node:
        operators, parts = "", [self.product()]
        while token := self.take("+", "-"):
            operators += token.kind
            parts.append(self.product())
        return Node("operations", operators, tuple(parts)) if operators else parts[0]

    def has_implied_factor(self) -> bool:
        return self.formula and self.remaining[-1].kind in ("name", "(")

    def is_multiple(self, last: Node) -> bool:
        """Say whether an event has a number and then a letter, as in X[2n]."""
        token = self.remaining[-1]
        return self.in_event and (last.kind, token.kind, len(token.text)) == ("number", "name", 1)

    def product(self, first: Node | None = None) -> Node:
        operators, parts = "", [first or self.unary()]
        while True:
            if token := self.take("*", "/"):
                operators += token.kind
            elif self.has_implied_factor() or self.is_multiple(parts[-1]):
                if operators.endswith("/"):
                    raise ExactboardError("A form like 1/2p may be p/2 or 1/(2p). Add brackets.")
                if [token.kind for token in self.remaining[-3:]] == [")", "number", "("]:
                    raise ExactboardError(
                        "A lone number in brackets may be a factor, an index or a repeating digit. "
                        "Write 2*p, p2 or 1/3."
                    )
                operators += "*"
            else:
                return Node("operations", operators, tuple(parts)) if operators else parts[0]
            parts.append(self.unary())

    def unary(self) -> Node:
        outer = self.depth
        self.descend()
        if sign := self.take("+", "-"):
            tree = self.unary()
            tree = Node("negative", "", (tree,)) if sign.kind == "-" else tree
        else:
            tree = self.postfix()
            tree = Node("operations", "^", (tree, self.unary())) if self.take("^") else tree
        self.depth = outer
        return tree

    def postfix(self) -> Node:
        tree = self.atom()
        while token := self.take("%") if self.formula else self.take("%", ".", "(", "["):
            self.descend()
            if token.kind == "%":
                tree = Node("percent", "", (tree,))
            elif token.kind == ".":
                tree = Node("attribute", self.expect("name", "a name").text, (tree,))
            elif tree.kind in ("name", "attribute") and tree.text in _EXPECTATIONS:
                inside = self.expectation(tree.text, ")" if token.kind == "(" else "]")
                tree = Node("call", "", (tree, inside))
            elif token.kind == "(" and tree.text == "solve":
                equation = self.equation()
                if self.remaining[-1].kind != ")":
                    self.expect(",", "',' and the unknown")
                tree = Node("call", "", (tree, equation, *self.items(")", self.argument)))
            elif token.kind == "(":
                tree = Node("call", "", (tree, *self.items(")", self.argument)))
            else:
                tree = Node("index", "", (tree, self.grouped("]")))
        return tree

    def atom(self) -> Node:
        if token := self.take("number", "name"):
            return self.word(token)
        if self.take("("):
            if not self.formula:
                return self.grouped(")")
            tree = self.sum()
            self.expect(")", "')'")
            return tree
        if self.formula:
            self.refuse("a number or a symbol")
        if self.take("∞"):
            return Node("name", "oo")
        if self.take("["):
            return Node("list", "", self.items("]", self.sum))
        if self.take("{"):
            if self.in_event:
                return Node("list", "", self.items("}", self.sum))
            return Node("mapping", "", self.items("}", self.pair))
        return Node("string", self.expect("string", "a name or a value").text[1:-1])

    def word(self, token: _Token) -> Node:
        """Read a number or a name, with any brackets that belong to it."""
        if self.in_event and token.text == "X_" and self.take("{"):
            return Node("index", "", (Node("name", "X"), self.grouped("}")))
        if self.formula and token.text.lower() in ("exp", "sqrt") and self.take("("):
            argument = self.sum()
            self.expect(")", "')'")
            return Node("function", token.text.lower(), (argument,))
        return Node(token.kind, token.text)

    def grouped(self, closing_bracket: str) -> Node:
        """Read one item in brackets, or a tuple if there is a comma."""
        if self.take(closing_bracket):
            return Node("tuple")
        item = self.disjunction if self.in_event else self.sum
        first = item()
        if self.take(","):
            kind = "and" if first.kind in EVENT_KINDS else "tuple"
            return Node(kind, "", (first, *self.items(closing_bracket, item)))
        self.expect(closing_bracket, f"'{closing_bracket}'")
        return first

    def items(self, closing_bracket: str, item: Callable[[], Node]) -> tuple[Node, ...]:
        found = []
        while not self.take(closing_bracket):
            found.append(item())
            if not self.take(","):
                self.expect(closing_bracket, f"'{closing_bracket}'")
                break
        return tuple(found)

    def pair(self) -> Node:
        key = self.sum()
        self.expect(":", "':'")
        return Node("tuple", "", (key, self.sum()))

    def equation(self) -> Node:
        left = self.sum()
        mark = self.take(*_COMPARISONS)
        return Node("comparison", mark.text, (left, self.sum())) if mark else left

    def argument(self) -> Node:
        value = self.sum()
        if value.kind == "name" and self.take("="):
            return Node("keyword", value.text, (self.sum(),))
        return value


class RuleParser(_Parser):
    """Reads the expressions in a line of a chain by formula, one after another.

    They are formulas that may also hold `FUNCTIONS`, `//`, `%` for a remainder, tuples, words in
    quotes, and conditions.
    """

    def __init__(self, text: str) -> None:
        super().__init__(text, formula=True)

    def refuse(self, wanted: str) -> NoReturn:
        token = self.remaining[-1]
        if advice := _ADVICE.get(token.text):
            raise ExactboardError(
                f"{quoted(token.text)} at character {token.column} is out of place. {advice}"
            )
        super().refuse(wanted)

    def has_implied_factor(self) -> bool:
        return super().has_implied_factor() and self.remaining[-1].text not in KEYWORDS

    def product(self, first: Node | None = None) -> Node:
        outer, tree = self.depth, super().product(first)
        while token := self.take("//", "%") or self.take_word("mod"):
            self.descend()
            operands = tree, self.unary()
            if self.has_implied_factor():
                raise ExactboardError("A form like i//2k has two meanings. Add brackets.")
            quotient = Node("function", "floor", (Node("operations", "/", operands),))
            tree = quotient if token.kind == "//" else Node("function", "mod", operands)
            tree = super().product(tree)
        self.depth = outer
        return tree

    def postfix(self) -> Node:
        before, tree = self.remaining[-1], self.atom()
        if before.kind != "number" or self.remaining[-1].kind != "%":
            return tree
        mark, after = self.remaining[-1], self.remaining[-2]
        # The sign is a remainder's in `7 % k` and `7%k`, and for per cent in `7% k`.
        is_even = (mark.column == before.column + len(before.text)) == (
            after.column == mark.column + 1
        )
        if is_even and after.kind in ("name", "number", "(") and after.text not in KEYWORDS:
            return tree
        self.take("%")
        return Node("percent", "", (tree,))

    def atom(self) -> Node:
        token = self.remaining[-1]
        if token.kind == "name" and self.remaining[-2].kind == "(":
            name = _SYNONYMS.get(token.text.lower(), token.text.lower())
            if name in FUNCTIONS:
                return self.function(name)
            if name in _OTHER_FUNCTIONS:
                raise ExactboardError(
                    f"There is no function {token.text}. Use one of {', '.join(FUNCTIONS)}; or "
                    "put a symbol or a fraction in its place."
                )
            if token.text not in KEYWORDS and self.is_lone_bracket():
                raise ExactboardError(
                    f"{token.text}(...) is no function. For a product, write {token.text}*...; "
                    f"or use one of {', '.join(FUNCTIONS)}."
                )
        if token.text in KEYWORDS:
            self.refuse("a number or a symbol")
        if self.take("∞"):
            return Node("name", "oo")
        if self.take("string"):
            return Node("string", token.text[1:-1])
        if self.take("("):
            parts = self.items(")", self.disjunction) or self.refuse("a number or a symbol")
            return _joined("tuple", list(parts))
        if self.take("{"):
            return self.braces()
        return super().atom()

    def is_lone_bracket(self) -> bool:
        """Say whether the next name is followed by one name or number in brackets, as in p(i)."""
        return [token.kind for token in self.remaining[-4:-3]] in ([")"], [","])

    def function(self, name: str) -> Node:
        del self.remaining[-2:]
        parts, (least, most) = self.items(")", self.disjunction), FUNCTIONS[name]
        if not least <= len(parts) <= most:
            count = str(least) if least == most else f"{least} to {most}"
            raise ExactboardError(f"{name} has {len(parts)} arguments. Give it {count}.")
        return Node("function", name, parts)

    def sum(self) -> Node:
        first = super().sum()
        return Node("range", "", (first, super().sum())) if self.take("..") else first

    def braces(self) -> Node:
        """Read `{a, b}`, `{0: p, 1: 1 - p}` or `{0, 1, ..., N}`, after its first brace."""
        items = self.items("}", self.member) or self.refuse("a value")
        if len(items) == 1 and items[0].kind == "range":
            return items[0]
        if _DOTS not in items:
            kinds = {item.kind == "pair" for item in items}
            if len(kinds) > 1:
                raise ExactboardError("Only some values have a probability. Give each one.")
            return Node("mapping" if kinds.pop() else "list", "", items)
        *shown, dots, last = (*items, Node("name", "oo")) if items[-1] == _DOTS else items
        texts = [item.text for item in shown]
        if len(texts) > 1 and texts[0] in ("0", "1", "2"):
            counts = texts == [str(int(texts[0]) + k) for k in range(len(texts))]
        else:
            counts = len(shown) == 1 and shown != [_DOTS]
        if not counts or dots != _DOTS:
            raise ExactboardError("The dots are unclear. Write a range such as 0..N, or 0..oo.")
        return Node("range", "", (shown[0], last))

    def member(self) -> Node:
        if self.take(".."):
            return _DOTS
        key = self.sum()
        return Node("pair", "", (key, self.sum())) if self.take(":") else key
