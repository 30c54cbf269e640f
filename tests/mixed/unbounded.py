"""Random chains with no last state or a general N, branching processes, and equations in p."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import comb, inf

import mpmath

from tests.mixed import plain
from tests.mixed.finite import conditional, law, mean, on_paths, seen_paths, spread, written
from tests.mixed.judging import REFUSAL, Case, Near, attempt

CUTS = (20, 40, 80)
HALF = Fraction(1, 2)
BEYOND = 10**6


def limit(values):
    """Return what the answers on ever larger cuts tend to, or None if they don't show it."""
    if REFUSAL in values or inf in values:
        return values[-1] if len(set(values)) == 1 else None
    first, second = abs(values[1] - values[0]), abs(values[2] - values[1])
    if second > 1.5 * first > 1:
        return inf
    return Near(values[2], 3 * float(second) + 1e-13) if second <= min(0.6 * first, 0.05) else None


def cut(row, states, start, earned, *, timed, trap):
    """Return the chain on `states`, where a step out of them is trapped or else stops short."""
    rows = {BEYOND: {BEYOND: 1}} if trap else {}
    for s in states:
        rows[s] = Counter()
        for t, p in row(s):
            nearest = min(max(t, states[0]), states[-1])
            rows[s][BEYOND if trap and t != nearest else nearest] += p
    if timed:
        chain = plain.continuous(rows, start, earned)
    else:
        moves = {s: [(p, t, earned(s)) for t, p in r.items()] for s, r in rows.items()}
        chain = plain.discrete(moves, start)
    finished = {s for s in states if all(t == s or not p for t, p in row(s))}
    return replace(chain, finished=finished)


def random_steps(rng, timed):
    """Return the weight of each step from i, as text and as a function of i and p."""
    u, v = rng.randint(1, 3), rng.randint(1, 3)
    some = [
        (f"{u}", lambda i, p: u),
        (f"{v}", lambda i, p: v),
        ("4*p", lambda i, p: 4 * p),
        ("4*(1 - p)", lambda i, p: 4 * (1 - p)),
        (f"(i + {u})", lambda i, p: i + u),
        (f"min(i + 1, {v + 1})", lambda i, p: min(i + 1, v + 1)),
        (f"({v}/(i + 1))", lambda i, p: Fraction(v, i + 1)),
        (f"(1 + {u}*(i < 3))", lambda i, p: 1 + u * (i < 3)),
    ]
    steps = rng.choice(
        [[1, -1], [1, -1], [1, -1], [1, "reset"], [2, -1], [1, -2], [1, -1, "reset"]]
    )
    constant = steps not in ([1, -1], [1, "reset"]) or rng.random() < 0.3
    return {
        step: rng.choice(some[:4] if constant else some)
        for step in steps + [0] * (not timed and u == 1)
    }


def random_rule(rng, timed, top):
    """Return the lines of a chain on 0..top, and a function that lists a state's moves."""
    steps, absorbs = random_steps(rng, timed), rng.random() < 0.5
    stops = top == "N" and rng.random() < 0.6
    if top == "N":
        steps = {
            {2: 1, -2: -1}.get(step, step): weight
            for step, weight in steps.items()
            if step != "reset"
        }
    total = "1" if timed else " + ".join(text for text, _ in steps.values())
    where = " and ".join(["i > 0" if absorbs else "i >= 0"] + ["i < N"] * stops)
    lines = [f"i in 0..{top}"] + ["time = continuous"] * timed
    for step, (text, _) in steps.items():
        target = "0" if step == "reset" else f"max(i + {step}, 0)" if step < 0 else f"i + {step}"
        target = "min(i + 1, N)" if top == "N" and step == 1 else target.replace("+ -", "- ")
        lines.append(f"i -> {target}: {text}/({total}) if {where}")
    lines.append(f"gain += i if {where}")

    def row(s, p, last=None):
        if (absorbs and s == 0) or (stops and s == last):
            return [(s, Fraction(1))]
        whole = 1 if timed else sum(weight(s, p) for _, weight in steps.values())
        return [
            (0 if step == "reset" else max(s + step, 0), Fraction(weight(s, p)) / whole)
            for step, (_, weight) in steps.items()
        ]

    return "; ".join(lines), row


def far_questions(rng, top, *, timed, ends):
    """Return questions, each with whether a cut traps, and a function of the cut for its answer."""
    a, b = rng.randint(0, top), rng.randint(0, top)
    asked = {
        f"reaches({a})": (True, lambda c: c.reaches({a})),
        f"reaches({a}, {b})": (True, lambda c: c.reaches({a, b})),
        f"visits[{a}]": (True, lambda c: c.visits({a})),
        f"time_to({a}).mean": (False, lambda c: c.time_to({a})[0]),
        f"time_to({a}, {b}).variance": (False, lambda c: c.time_to({a, b})[1]),
    }
    if ends:
        asked["ends"] = (True, lambda c: c.reaches(c.finished))
        asked["length.mean"] = (False, lambda c: c.time_to(c.finished)[0])
        asked["length.variance"] = (False, lambda c: c.time_to(c.finished)[1])
        asked["total('gain')"] = (False, lambda c: c.total(c.amount))
    else:
        asked[f"long_run[{a}]"] = (False, lambda c: c.long_run()[a])
        asked["stationary.mean"] = (False, lambda c: mean(c.stationary()))
        asked["stationary.variance"] = (False, lambda c: spread(c.stationary()))
        asked["rate('gain')"] = (False, lambda c: c.rate())
        asked["return_time.mean"] = (False, lambda c: c.return_time())
    if not timed:
        text, answer = on_paths(rng, range(top + 1))
        asked[text] = (True, lambda c: answer(seen_paths(c, 3)))
        asked[f"time_to({a}).at_most(3)"] = (True, lambda c: c.within(3, {a}))
    return asked


def far_views(rng, s, *, timed, ends, symbolic):
    views = [
        rng.choice([f"starting_at({s}).", "starting_at(i)." if symbolic else f"starting_at({s})."])
    ]
    views += ["given(0)."] * (ends and rng.random() < 0.35)
    views += ["jump_chain."] * (timed and rng.random() < 0.25)
    rng.shuffle(views)
    return "".join(views)


def viewed(chain, views, answer):
    chain = replace(chain, stay=None) if "jump_chain" in views else chain
    return answer(chain.given({0}) if "given" in views else chain)


def is_far(question):
    return not question.startswith(("P(", "E(")) and "at_most" not in question


def escapes(chain):
    """Say whether a cut's last states have a share that an equilibrium wouldn't give them."""
    return mean(chain.long_run(), lambda s: s > CUTS[1]) > 1e-3


def infinite(rng):
    """A chain on 0..oo, against the limit of its cuts."""
    timed, p = (
        rng.random() < 0.4,
        rng.choice([HALF, Fraction(1, 4), Fraction(3, 4), Fraction(2, 3)]),
    )
    text, row = random_rule(rng, timed, "oo")
    ends = row(0, p) == [(0, 1)]
    rules = {"start": 1} | ({"values": {"p": p}} if "p" in text and rng.random() < 0.6 else {})
    numeric = "p" not in text or "values" in rules
    asked = far_questions(rng, 4, timed=timed, ends=ends)
    for question in rng.sample(list(asked), 4):
        s, (trap, answer) = rng.randint(0, 4), asked[question]
        views = far_views(rng, s, timed=timed, ends=ends, symbolic=is_far(question))
        views += "approximate()." * (numeric and "(i)" not in views and rng.random() < 0.3)
        kinds = {"timed": timed, "trap": trap or "given" in views}
        cuts = [cut(lambda i: row(i, p), range(n), {s: 1}, lambda i: i, **kinds) for n in CUTS]
        right = limit([attempt(viewed, chain, views, answer) for chain in cuts])
        if right is not None:
            lost = question.startswith(("stationary", "rate")) and escapes(cuts[-1])
            yield Case(text, rules, views + question, [right] + [REFUSAL] * lost, {"p": p, "i": s})


def general_n(rng):
    """A chain on 0..N, whose formulas must hold for each N, p and start."""
    timed = rng.random() < 0.3
    text, row = random_rule(rng, timed, "N")
    for _ in range(3):
        n, p = rng.randint(1, 5), rng.choice([HALF, Fraction(1, 4), Fraction(3, 4)])
        s = rng.choice([0, 1, n, rng.randint(0, n)])
        chain = cut(
            lambda i, p=p, n=n: row(i, p, n),
            range(n + 1),
            {s: 1},
            lambda i: i,
            timed=timed,
            trap=False,
        )
        if all(t == n for chance, t, _ in chain.moves[n] if chance):
            chain = replace(chain, finished=chain.finished | {n})
        ends = bool(chain.finished)
        asked = far_questions(rng, 1, timed=timed, ends=ends)
        asked["reaches(N)"] = (True, lambda c, n=n: c.reaches({n}))
        asked["time_to(0, N).mean"] = (True, lambda c, n=n: c.time_to({0, n})[0])
        asked["visits[N - 1]"] = (True, lambda c, n=n: c.visits({n - 1}))
        question = rng.choice([each for each in asked if is_far(each)])
        start = {0: 0, 1: 1, n: "N"}.get(s, "i")
        views = far_views(rng, start, timed=timed, ends=0 in chain.finished, symbolic=True)
        right = attempt(viewed, chain, views, asked[question][1])
        yield Case(text, {"start": 1}, views + question, [right], {"p": p, "i": s, "N": n})


def queues(rng):
    """The catalogue's queue, with some of its rules left as symbols."""
    at = {
        "a": rng.randint(1, 4),
        "b": rng.randint(1, 3),
        "c": rng.randint(1, 3),
        "K": rng.randint(1, 5),
    }
    a, b, c, most = at.values()
    names = {"arrival": "a", "service": "b", "servers": "c", "capacity": "K"}
    rules = {rule: rng.choice([at[name], at[name], name]) for rule, name in names.items()}
    sizes = [most + 1] * 3
    if rng.random() < 0.5:
        rules["capacity"], sizes = "oo", CUTS
    if rng.random() < 0.2:
        rules["servers"], c = "oo", BEYOND
    if sizes is CUTS and a >= b * c:
        word = "transient" if a > b * c else "null recurrent"
        yield Case("queue", rules, "recurrence", [word], at)
        return

    def row(k):
        return [(k + 1, a), (k - 1, b * min(k, c))]

    cuts = [
        cut(row, range(n), {0: 1}, lambda k: max(k - c, 0), timed=True, trap=False) for n in sizes
    ]
    asked = {
        "stationary[1]": lambda q: q.stationary()[1],
        "stationary.mean": lambda q: mean(q.stationary()),
        "stationary.at_least(2)": lambda q: mean(q.stationary(), lambda k: k >= 2),
        "rate('waiting')": lambda q: q.rate(),
        "rate('busy')": lambda q: mean(q.stationary(), lambda k: min(k, c)),
        "starting_at(1).time_to(0).mean": lambda q: replace(q, start={1: 1}).time_to({0})[0],
        "return_time.mean": lambda q: q.return_time(),
        "jump_chain.stationary[0]": lambda q: replace(q, stay=None).stationary()[0],
    }
    for question in rng.sample(list(asked), 3):
        if (right := limit([asked[question](each) for each in cuts])) is not None:
            yield Case("queue", rules, question, [right], at)


def add(first, second):
    total = Counter()
    for (x, p), (y, q) in product(first.items(), second.items()):
        total[x + y] += p * q
    return total


def branching(rng):
    """A branching process, against the chain of its generations and the iterates of G."""
    p, start = rng.choice([HALF, Fraction(1, 4), Fraction(2, 3)]), rng.randint(1, 2)
    children = law(rng, range(3))
    told = written(children)
    if rng.random() < 0.4:
        children = {k: comb(2, k) * p**k * (1 - p) ** (2 - k) for k in range(3)}
        told = "Binomial(2, p)"
    rows = [{0: Fraction(1)}]
    while len(rows) <= 16:
        rows.append(add(rows[-1], children))
    moves = {s: [(q, min(t, 16), 0) for t, q in row.items()] for s, row in enumerate(rows)}
    chain, m, a = plain.discrete(moves, {start: 1}), mean(children), rng.randint(0, 3)
    # G(s) = s is a quadratic with the root 1, so the other root is p₀/p₂.
    dies = min(Fraction(children.get(0, 0)) / children.get(2, Fraction(1, BEYOND)), 1)
    text, answer = on_paths(rng, range(4))
    asked = {
        "ends": lambda: dies**start,
        f"after(3)[{a}]": lambda: chain.after(3)[a],
        f"after(2).at_least({a})": lambda: mean(chain.after(2), lambda k: k >= a),
        "Var(X[n])": lambda: spread(chain.after(3)),
        "length.exactly(2)": lambda: chain.after(2)[0] - chain.after(1)[0],
        "total('individuals')": lambda: start / (1 - m) if m < 1 else inf,
        f"E(X3 | X1 > {a})": lambda: conditional(
            chain.paths(3), lambda x: x[3], lambda x: x[1] > a
        ),
    }
    if "max" not in text and "X1 = X" not in text and " or " not in text:
        asked[text] = lambda: answer(chain.paths(3))
    if m < 1:
        asked["length.mean"] = lambda: mean_life(children, start)
    for question in rng.sample(list(asked), 4):
        rules = {"offspring": told}
        views = rng.choice([f"starting_at({start}).", ""])
        rules |= {} if views else {"start": start}
        if "p" in told and (question == "length.mean" or rng.random() < 0.5):
            rules["values"] = {"p": p}
        if ("p" not in told or "values" in rules) and "[n]" not in question and rng.random() < 0.3:
            views += "approximate()."
        yield Case(
            "branching", rules, views + question, [attempt(asked[question])], {"p": p, "n": 3}
        )


def mean_life(children, start):
    total, extinct = 0, mpmath.mpf(0)
    for _ in range(400):
        total += 1 - extinct**start
        extinct = sum(plain.real(p) * extinct**k for k, p in children.items())
    return Near(total, 1e-11)
