"""Reads a printed solution back, and checks each equation against one value for each unknown."""

import re
from collections import Counter

import sympy

# Equations in symbols are checked at these values.
AT = {"p": "2/7", "q": "3/5", "a": "1/3", "b": "1/5", "z": "1/2", "n": "3"}
AT = {sympy.Symbol(name): sympy.Rational(value) for name, value in AT.items()}
DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉₋", "0123456789-")
# After a sentence with these words, these letters stand for something new.
FRESH = {
    "Let T be the first time": "hksgPEVs",
    "Write out π": "πxS",
    "Try detailed balance": "πD",
    "class is one state": "π",
    "chain starts in": "λvPEVsγrw",  # noqa: RUF001
    "From here on": "λ",
}
NAME = re.compile(r"(?<![\w.])([^\W\d₀-₉]+?)([₀-₉₋]+|\[[^\]]*\])?(\([\dn+]+\))?(?![\w(])")
EVENT = re.compile(r"\b(?:P|E|Var|sd)(?:[₀-₉]+|\[[^\]]*\](?=[(\[]))?[(\[]")
FUNCTIONS = {
    "gcd": lambda *times: sympy.gcd_list(times),
    "sum": lambda *terms: sympy.Add(*terms),
    "min": sympy.Min,
    "max": sympy.Max,
}


def printed_equations(text):
    """Yield each sentence, and each equation on one line with its matrices as Matrix(...)."""
    for block in text.split("\n\n")[1:]:
        lines = block.split("\n")
        if not block.startswith("     "):
            yield "sentence", " ".join(block.split())
        elif "[ " in block and sum("=" in line for line in lines) < 2:
            yield "equation", with_matrices(lines)
        else:
            for line in lines:
                yield from (("equation", x) for x in with_matrices([line]).split(" ⇒ "))


def with_matrices(lines):
    main = next((line for line in lines if "=" in line), lines[-1])
    for found in reversed(list(re.finditer(r"\[ .*? \]", main))):
        rows = [line[found.start() : found.end()].replace("|", " ") for line in lines]
        cells = [re.split(r"\s{2,}", row[1:-1].strip()) for row in rows if row.startswith("[ ")]
        matrix = "Matrix([" + ",".join(f"[ {','.join(row)} ]" for row in cells) + "])"
        # A row's name may stand between the sign and the matrix.
        before = re.sub(r"(^|[=*]) +[^=*\]]* $", r"\1 ", main[: found.start()])
        main = before + matrix + main[found.end() :]
    return main.strip()


def closing(text, start):
    depth = 0
    for place in range(start, len(text)):
        depth += (text[place] in "([") - (text[place] in ")]")
        if not depth:
            return place + 1
    raise AssertionError(text)


class Reader:
    def __init__(self, states):
        self.states, self.versions = states, Counter()
        self.known, self.claims, self.matrices = {}, [], {}

    def read(self, kind, line):
        if kind == "sentence":
            for words, letters in FRESH.items():
                self.versions.update(set(letters) if words in line else ())
            if found := re.search(r"To invert (.*?),", line):
                self.inverting = self.matrices[found[1]]
        elif "->" not in line:
            self.equation(line)

    def equation(self, line):
        names = []
        while found := EVENT.search(line):
            end = closing(line, found.end() - 1)
            names.append(self.event(line[found.start() : end]))
            line = f"{line[: found.start()]}NAMED{len(names) - 1}{line[end:]}"
        sides = line.partition("≈")[0].replace("∞", "oo").replace("Σ(", "sum(").split(" = ")
        if len(sides) == 1 and "Matrix" in line and hasattr(self, "inverting"):
            both = self.value(line, names)
            if both.cols == 2 * both.rows == 2 * self.inverting.rows:
                self.claims.append((both[:, : both.rows], both[:, both.rows :] * self.inverting))
            return
        if "Matrix" in line and re.fullmatch(r"[A-Zλ]|[IW] - .*|[λva]\(\d+\)", sides[0]):
            last = self.value(sides[-1], names)
            self.matrices[sides[0]] = last
            if sides[0] in "PQRMλ" or len(sides[0]) == 1 == len(sides) - 1:
                return
        values = [self.value(side, names) for side in sides if side != "N * b"]
        result = (
            values[-1].xreplace(self.known) if isinstance(values[-1], sympy.Symbol) else values[-1]
        )
        for value in values[:-1]:
            if isinstance(value, sympy.Symbol) and not result.free_symbols - AT.keys():
                self.known.setdefault(value, result)
        self.claims += [(values[-1], other) for other in values[:-1]]

    def event(self, words):
        return sympy.Symbol(f"{words} {self.versions[words[0]]}")

    def value(self, side, events):
        scope = {f"NAMED{k}": event for k, event in enumerate(events)} | FUNCTIONS
        if found := re.fullmatch(r"det\((\w+) I - (\w)\)", side):
            return self.matrices[found[2]].charpoly("x").as_expr().subs("x", sympy.Rational(7, 3))
        if found := re.match(r"\(?I - ([PQ])", side):
            scope["I"] = sympy.eye(self.matrices[found[1]].rows)

        def named(found):
            if found[0] in ("I", "pi", "oo", "e") or found[1] in ("sqrt", "gcd", "acos", "Matrix"):
                return found[0]
            scope[key := f"NAMED{len(scope)}"] = self.name(*found.groups(""))
            return key

        side = NAME.sub(named, re.sub(r"(?<=\d)e(?=-?\d)", "*10**", side.strip()))
        return sympy.sympify(side, locals=scope, rational=True)

    def name(self, letter, state, step):
        if letter + state + step in self.matrices:
            return self.matrices[letter + state + step]
        keys = state[1:-1].split(",") if "[" in state else list(state.translate(DIGITS))
        if letter == "p" and state:
            power = sympy.S(step.replace("n", "*3").replace("(*", "(") or 1)
            return (self.matrices["P"] ** power)[tuple(map(self.states.index, keys))]
        if letter == "λ" and state and (row := self.matrices.get(letter + step)):
            return row[self.states.index("".join(keys))]
        if not state + step and (letter == "x" or sympy.Symbol(letter) in AT):
            return sympy.Rational(7, 3) if letter == "x" else sympy.Symbol(letter)
        return sympy.Symbol(f"{letter}{state}{step} {self.versions[letter]}")


def assert_the_working_holds(text, states):
    """Return how many equations were checked, and how many have an unknown with no value."""
    reader, counts = Reader([*map(str, states)]), Counter()
    for kind, line in printed_equations(text):
        reader.read(kind, line)
    for left, right in reader.claims:
        left, right = (x.xreplace(reader.known).xreplace(AT) for x in (left, right))
        if not (is_open := bool(left.free_symbols | right.free_symbols)) and left != right:
            gaps = sympy.Matrix([(left - right).doit()])
            assert all(abs(sympy.N(gap, 30)) < 1e-25 for gap in gaps), (left, right)
        counts[is_open] += 1
    return counts[False], counts[True]
