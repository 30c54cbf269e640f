"""A grammar of small simulations. `<name>` stands for one of the texts listed under that name."""

import re
import textwrap

# What a program may use, by the name that shows that it does: lines for the module, and for `play`.
SUPPLIES = {
    "poke": ("", "def poke(k):\n    nonlocal a\n    a = (a + k) % 3\n    return <small>"),
    "peek": ("", "peek = lambda: b + len(xs)"),
    "twin": ("", "twin = <alias>"),
    "push": ("def push(items, x):\n    items.append(x)\n    return <pushed>", ""),
    "roll": (
        "def roll(low=0):\n    x = <draw>\n    if x > low:\n        return x\n    return 0",
        "",
    ),
    "tries": ("def tries(k):\n    if k == 0 or <coin>:\n        return k\n    return <again>", ""),
    "stream": ("def stream(k):\n    for _ in range(k):\n        yield <draw>", ""),
    "spend": ("def spend():\n    global bank\n    bank = (bank + 1) % 3\n    return <draw>", ""),
    "bank": ("bank = 1", "global bank"),
    "LOG": ("LOG = [1]", ""),
    "move": (
        "URNS = [0], [1]\n"
        "def move(k):\n    if URNS[k]:\n        URNS[1 - k].append(URNS[k].pop())\n"
        "    return len(URNS[0])",
        "",
    ),
    "risky": (
        "def risky():\n    for _ in range(2):\n        if <coin>:\n            raise KeyError\n"
        "    return 1",
        "",
    ),
    "turns": ("import itertools", "turns = itertools.cycle([0, 2])"),
    "text": ("", "text = <word>"),
    "pair": ("", "first, second = (0, 1), (2, 1)\npair = first"),
    "other": ("", "other = <other>"),
    "box": (
        "class Box:\n"
        "    def __init__(self):\n        self.v = 0\n        self.hits = 0\n"
        "    def hit(self, k):\n        self.hits += 1\n        self.v = (self.v + k) % 3\n"
        "        return self.v",
        "box = Box()",
    ),
    "deck": ("", "deck = <pack>\nrandom.shuffle(deck)"),
    "u": ("", "u = random.random()"),
    "d": ("", "d = {0: 0, 1: 1}"),
    "seen": ("", "seen = set()"),
    "ys": ("", "ys = []"),
    "xs": ("", "xs = <start>"),
    "n": ("", "n = 0"),
    "m": ("", "m = 0"),
    "a": ("", "a = <small>"),
    "b": ("", "b = <small>"),
}


def words(text):
    return [word.strip() for word in re.split(r" \| |\n", text.strip())]


LEAVES = {
    "small": words("0 | 1 | 2"),
    "word": words("'' | 'HTHTHT'"),
    "var": words("a | b"),
    "count": words("n | n | m | box.hits"),
    "list": words("xs | xs | xs | twin"),
    "log": words("ys | ys | ys | LOG"),
    "alias": words("xs | xs | xs[:]"),
    "other": words("box | Box()"),
    "pushed": words("x | len(items) % 2 | items[0]"),
    "again": words("tries(k - 1) | 1 + tries(k - 1)"),
    "pack": words("[0, 1, 2] | [0, 0, 1] | [1, 0, 1, 0]"),
    "start": words("""
        [2, 0, 1] | [1, 0] | [<draw> for _ in range(2)] | random.choices([1, 0], k=3)
        random.sample([2, 0, 1], 2) | [<draw>, 1]"""),
    "coin": words("random.random() < 0.5 | random.getrandbits(1) | random.uniform(0, 4) > 3"),
    "draw": words("""
        random.randint(0, 1) | random.randint(0, 2) | random.randrange(2) | random.choice([2, 0])
        random.choices([0, 1], [1, 2])[0] | int(random.random() * 2)"""),
    "int": words("<var> | <small> | <draw>"),
    "test": words("<var> == <small> | <coin>"),
    "statement": words("<var> = <draw> | <count> += 1 | <log>.append(<draw>)"),
}
RULES = {
    "int": [
        *LEAVES["int"] * 6,
        *words("""
        (<int> + <int>) % 3 | (<int> - <int>) % 2 | max(<int>, <int>) | (<int> or <int>)
        (<int> if <test> else <int>) | int(<test>) | poke(<int>) | roll() | roll(low=<int>)
        tries(2) | sum(stream(2)) | spend() | bank | box.v | other.v | box.hit(<int>) | peek() % 3
        <count> % 2 | <count> % 3 | len(<log>) % 2 | d[<int> % 2] | d.get(<int>, 2) | len(seen)
        <list>[0] | <list>[-1] | max(<list>) | sum(<list>) % 3 | <list>.count(<int>)
        sorted(<list>)[0] | len(set(<list>)) | <list>.index(max(xs)) | random.choice(<list>)
        max(<list>, key=lambda x: x % 2) | next(iter(<list>)) | list(dict.fromkeys(xs))[0]
        (<log>[-1] if <log> else 0) | (ys[0] if ys else 1) | max(<log>, default=0)
        sum(x for x in <list> if <test>) % 3 | sum(<draw> for _ in range(2)) | int(u * 4)
        (deck.pop() if deck else 0) | (deck.pop(0) if deck else 0) | (deck[0] if deck else 0)
        sum(deck[:2]) | len(deck) | max(deck, default=0) | (b := <int>)
        move(<int> % 2) | next(turns) | len(text) % 2 | pair[0] | min(<log>, default=1)
        len(set(ys)) % 3 | sum(<log>) % 2 | (<count> // 2) % 2 | int(random.randint(1, 9) > 3)"""),
    ],
    "test": [
        *LEAVES["test"] * 3,
        *words("""
        <int> < <int> | <int> == <int> | <int> <= <int> < <int> | (<test> and <test>)
        (<test> or <test>) | (not <test>) | <int> in seen | <int> in <list> | <int> in deck
        u < 0.25 | u * 2 >= 1 | 0.25 < 1 - u < 0.75 | any(<coin> for _ in range(2))
        all(x > <int> for x in <list>) | xs == sorted(xs) | ys[-2:] == [0, 1] | xs[0] < xs[-1]
        (twin is xs) | <count> % 2 == 0 | text.endswith("HT") | "HH" in text | (pair is first)
        <int> in <log> | <count> > <int>"""),
    ],
    "statement": [
        *LEAVES["statement"] * 4,
        *words("""
        <var> = <int> | <var> = <int> | a, b = b, <int> | <count> += <int> | <log>.append(<int>)
        <count> += <test> | a ^= poke(<int>) | box.v ^= box.hit(1) | bank ^= spend()
        other.v = <int> | d[<int> % 2] ^= <int> | seen.add(<int>) | seen.discard(<int>)
        <list>[<int> % 2] = <int> | <list>.sort() | <list>.reverse() | random.shuffle(<list>)
        xs = [x if x else <draw> for x in xs] | xs = xs[1:] + [<int>] | xs = sorted(xs)
        <list>.append(xs.pop(0)) | u = random.random() | random.shuffle(deck) | deck.sort()
        deck.reverse() | print(<int>, <count>) | print(f"{<int>} {ys}") | a, b = xs[:2]
        box, other = other, box | twin = <alias> | <count> = 0 | ys.clear() | move(<int> % 2)
        text += "HT"[<int> % 2] | pair = second if pair is first else first"""),
        "if <test>:\n<block>",
        "if <test>:\n<block>",
        "if <test>:\n<block>\nelse:\n<block>",
        "if <test>:\n    return <result>",
        "for _ in range(2):\n<block>",
        "for b in xs[:2]:\n<block>",
        "for x in <list>[:]:\n    a = (2 * a + x) % 3",
        "for x in xs:\n    <count> += x",
        "for x in xs:\n    if x > <int>:\n        a = x\n        break",
        "for a in stream(2):\n    if <test>:\n        <jump>\n<block>\nelse:\n<block>",
        "for i, x in enumerate(xs):\n    if x == <small>:\n        xs[i] = <draw>",
        "k = 0\nwhile k < 2 and <test>:\n    k += 1\n    <count> += 1",
        "try:\n<block>\n    a = risky()\nexcept KeyError:\n<block>\nelse:\n<block>",
        "try:\n<block>\nfinally:\n    <count> += 1",
        "match <int>:\n case 0:\n<block>\n case _:\n<block>",
        "try:\n    a = 2 // <int>\n<block>\nexcept ZeroDivisionError:\n<block>",
    ],
    "jump": words("break | continue"),
    "pass": ["passes = min(passes + 1, 3)"],
    "part": words("<int> | <int> | a | b | <count> | <count> | len(<log>) | sum(<log>) | <test>"),
    "result": words("<part> | <part> | <part>, <part>"),
}
# These would make the states of an endless loop endless too.
BOUNDED_ONLY = {
    "int": words("""
        <count> | len(<log>) | push(<log>, <int>) | <log>.count(1) | <count> // 2 | (n - m) % 3
        sum(ys[1:]) | sum(ys[::2])"""),
    "test": words("n == m | len(<log>) < 2 | sum(ys) > 1"),
    "statement": words("""
        <count> -= <int> | m = n | m += n | n *= 2 | a += poke(1) | n, m = m, n | ys += [<int>]
        deck.append(<int>) | deck.insert(0, <int>) | ys = ys[-1:] | ys.sort() | xs.extend(ys)
        n += len(ys) | ys.append(n) | d[<int>] = <count> | LOG.append(push(ys, <int>))"""),
    "part": words("tuple(xs) | tuple(ys) | tuple(d) | tuple(deck) | 2 * n + m | n * m | str(n)"),
}
BOUNDED = [
    "<statements>\nreturn <result>",
    "for _ in range(3):\n<block>\nreturn <result>",
    "<statement>\nfor _ in range(2):\n<block>\n<statement>\nreturn <result>",
    "t = 0\nwhile t < 3:\n    t += random.randint(1, 2)\n<block>\nreturn <result>",
]
# `passes` is returned first, so a run that is cut after some passes can't give a result of fewer.
ENDLESS = [
    "passes = 0\nwhile True:\n    <pass>\n<block>\n    if <coin>:\n        return <result>",
    "passes = 0\nwhile random.randrange(2):\n    <pass>\n<block>\nreturn <result>",
]


def program(pick, endless=False):
    """Write a module with a function `play`. `pick` chooses one item of a list."""

    def expanded(text, depth):
        return re.sub(r"<([a-z]+)>", lambda found: part(found[1], depth), text)

    def part(name, depth):
        if name == "block":
            return textwrap.indent(part("statements", depth), "    ")
        if name == "statements":
            count = pick([1, 2, 3, 4] if depth == 0 else [1, 1, 2])
            return "\n".join(part("statement", depth) for _ in range(count))
        if name == "result" and endless:
            return "passes, " + part("part", depth)
        if name in LEAVES and (depth > 2 or name not in RULES):
            return expanded(pick(LEAVES[name]), depth + 1)
        options = RULES[name] + ([] if endless else BOUNDED_ONLY.get(name, []))
        return expanded(pick(options), depth + (name not in ("result", "part")))

    module, body = "", expanded(pick(ENDLESS if endless else BOUNDED), 0)
    for name, (outside, inside) in SUPPLIES.items():
        if re.search(rf"\b{name}\b", f"{module} {body}", re.IGNORECASE):
            module = f"{expanded(outside, 0)}\n{module}".strip()
            body = f"{expanded(inside, 0)}\n{body}".strip()
    return f"import random\n{module}\ndef play():\n{textwrap.indent(body, '    ')}\n"
