"""Random finite models, each with random views and questions."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import pairwise, product
from math import prod

import exactboard as eb
from tests.mixed import plain
from tests.mixed.judging import REFUSAL, Case, attempt
from tests.mixed.plain import NoAnswerError

P = Fraction(7, 19)  # So odd that no formula in p fails at it.


def law(rng, outcomes, most=3):
    chosen = rng.sample(list(outcomes), rng.randint(1, min(most, len(outcomes))))
    weights = [rng.randint(1, 3) for _ in chosen]
    return {x: Fraction(w, sum(weights)) for x, w in zip(chosen, weights, strict=True)}


def written(table):
    return "{" + ", ".join(f"{x}: {p}" for x, p in table.items()) + "}"


def mean(table, of=lambda x: x):
    return sum(p * of(x) for x, p in table.items())


def spread(table, of=lambda x: x):
    return mean(table, lambda x: of(x) ** 2) - mean(table, of) ** 2


def conditional(paths, value, condition):
    if not (chance := mean(paths, condition)):
        raise NoAnswerError
    return mean(paths, lambda path: value(path) * condition(path)) / chance


def on_paths(rng, squares):
    """Return a question about the first three steps, and its answer from a table of paths."""
    a, b = rng.choice(squares), rng.choice(squares)
    i, j, k = sorted(rng.sample(range(4), 3))
    text, value, condition = rng.choice(
        [
            (f"P(X{i} = {a} | X{k} != {b})", lambda x: x[i] == a, lambda x: x[k] != b),
            (f"P(X{j} = X{k} or X{i} > {a})", lambda x: x[j] == x[k] or x[i] > a, bool),
            (f"E(X{i}*X{k} | X{j} <= {a})", lambda x: x[i] * x[k], lambda x: x[j] <= a),
            (f"E(max(X1, X2, X3) - (X{j} = {b}))", lambda x: max(x[1:]) - (x[j] == b), bool),
        ]
    )
    return text, lambda paths: conditional(paths, value, condition)


def questions(rng, chain, squares, *, event=True, endless=True):
    """Return questions that suit the chain, each with a function of a chain for its answer."""
    a, b, n = rng.choice(squares), rng.choice(squares), rng.randint(0, 4)
    t = Fraction(n, 2) if chain.stay else n

    def at(c, table):
        return sum(table[s] for s in c.on({a}))

    asked = {
        "ends": lambda c: c.reaches(c.finished),
        f"reaches({a}, {b})": lambda c: c.reaches(c.on({a, b})),
        f"outcomes[{a}]": lambda c: c.reaches(c.on({a}) & c.finished),
        "length.mean": lambda c: c.time_to(c.finished)[0],
        "length.variance": lambda c: c.time_to(c.finished)[1],
        f"length.at_most({t})": lambda c: c.within(t, c.finished),
        f"time_to({a}).mean": lambda c: c.time_to(c.on({a}))[0],
        f"time_to({a}, {b}).variance": lambda c: c.time_to(c.on({a, b}))[1],
        f"time_to({a}).at_most({t})": lambda c: c.within(t, c.on({a})),
        f"visits[{a}]": lambda c: c.visits(c.on({a})),
        f"after({t})[{a}]": lambda c: at(c, c.after(t)),
        f"Var(X[{t}])": lambda c: spread(c.after(t), c.square),
    }
    if endless:
        asked[f"long_run[{a}]"] = lambda c: at(c, c.long_run())
        asked["long_run.variance"] = lambda c: spread(c.long_run(), c.square)
    if event:
        asked["total('gain')"] = lambda c: c.total(c.amount)
    if event and endless:
        asked["rate('gain')"] = lambda c: c.rate()
    if not chain.stay:
        text, answer = on_paths(rng, squares)
        asked[text] = lambda c: answer(seen_paths(c, 3))
        asked[f"after(n)[{a}]"] = lambda c: at(c, c.after(3))
        asked["length.at_most(n)"] = lambda c: c.within(3, c.finished)
    if event and not chain.stay:
        asked["discounted('gain', 2/3)"] = lambda c: c.discounted(Fraction(2, 3))
    return asked


def seen_paths(chain, steps):
    paths = Counter()
    for path, p in chain.paths(steps).items():
        paths[tuple(map(chain.square, path))] += p
    return paths


def with_views(rng, chains, squares, place=lambda square: square):
    """Return the text of some views, and what they make of each chain."""
    views = []
    if rng.random() < 0.4:
        start = law(rng, squares, 2)
        views.append(f"starting_at({written(start) if len(start) > 1 else min(start)}).")
        chains = [replace(c, start={place(s): p for s, p in start.items()}) for c in chains]
    endings = sorted({chains[0].square(s) for s in chains[0].finished})
    if endings and rng.random() < 0.4:
        some = rng.sample(endings, rng.randint(0, min(2, len(endings))))
        views.append(f"given({', '.join(map(str, some))}).")
        chains = [attempt(c.given, c.on(some or endings) & c.finished) for c in chains]
    if rng.random() < 0.25:
        views.append("approximate().")
    rng.shuffle(views)
    return "".join(views), chains


def cases(rng, model, rules, chains, squares, *, before="", place=lambda s: s, **kinds):
    for _ in range(3):
        views, viewed = with_views(rng, chains, squares, place)
        asked = questions(rng, chains[0], squares, **kinds)
        for text in rng.sample(list(asked), 2):
            right = [c if c is REFUSAL else attempt(asked[text], c) for c in viewed]
            if "(n)" in text and "approximate" in views:
                continue
            yield Case(model, rules, before + views + text, right, {"p": P, "n": 3})


def random_moves(rng, states, label=""):
    """Return the lines and the moves of a chain with an event, of which some read a draw."""
    lines, moves = [], {}
    for s in states:
        gain, kind, (t, u) = rng.randint(0, 2), rng.random(), rng.choices(states, k=2)
        if kind < 0.25:
            lines.append(f"{label}{s} -> {s}")
            moves[s] = [(Fraction(1), s, 0)]
        elif kind < 0.45:
            lines += [f"{label}{s} -> {t}*D + {u}*(1 - D)", f"{label}gain += 2*D if i = {s}"]
            moves[s] = [(P, t, 2), (1 - P, u, 0)]
        else:
            row = law(rng, states)
            lines += [f"{label}{s} -> {t}: {p}" for t, p in {u: 0, **row}.items()]
            lines.append(f"{label}gain += {gain} if i = {s}")
            moves[s] = [(p, t, gain) for t, p in row.items()]
    return [*lines, f"{label}gain += 0"], moves


def random_states(rng, most=5):
    low = rng.choice([0, 0, 1, -2])
    states = list(range(low, low + rng.randint(1, most)))
    start = law(rng, states, rng.choice([1, 1, 2]))
    told = written(start) if len(start) > 1 else min(start)
    return states, start, [f"i in {low}..{states[-1]}", f"start = {told}"]


def formulas(rng):
    """A chain by formula with a draw and an event, and perhaps a symbol or a horizon."""
    states, start, head = random_states(rng)
    lines, moves = random_moves(rng, states)
    text = "; ".join([*head, f"D ~ Bernoulli({rng.choice(['p', P, P])})", *lines])
    chain = plain.discrete(moves, start)
    if rng.random() < 0.6:
        yield from cases(rng, text, {}, [chain], states)
        return
    n = rng.randint(0, 4)
    chain = plain.timed({s: [moves[s]] for s in states}, start, n)
    yield from cases(
        rng, text, {"horizon": n}, [chain], states, place=lambda s: (s, n), endless=False
    )


def rates(rng):
    """A chain by formula in continuous time, or its chain of jumps."""
    states, start, head = random_states(rng, 4)
    table = {s: {t: rng.choice([0, 0, 1, 2, Fraction(1, 2)]) for t in states} for s in states}
    table[rng.choice(states)] = {} if rng.random() < 0.5 else table[states[0]]
    lines = [f"{s} -> {t}: {r}" for s in states for t, r in table[s].items() if s != t]
    text = "; ".join([*head, "time = continuous", "gain += i^2", "i -> i: 0", *lines])
    chain = plain.continuous(table, start, lambda s: s * s)
    if rng.random() < 0.3:
        # A state that is never left has no jumps to earn on.
        moves = chain.moves | {s: [(Fraction(1), s, 0)] for s in chain.finished}
        jumps = replace(chain, moves=moves, stay=None)
        yield from cases(rng, text, {}, [jumps], states, before="jump_chain.")
    else:
        yield from cases(rng, text, {}, [chain], states)


def random_options(rng):
    states, start, head = random_states(rng, 4)
    (lines, first), (more, second) = (random_moves(rng, states, f"[{x}] ") for x in "ab")
    text = "; ".join([*head, f"D ~ Bernoulli({P})", *lines, *more])
    finished = plain.discrete(first, start).finished & plain.discrete(second, start).finished
    finished = {s for s in finished if {x[2] for x in first[s]} == {x[2] for x in second[s]}}
    return text, states, start, {s: [first[s], second[s]] for s in states}, finished


def best_play(rng):
    """Labelled options, against a trial of every strategy."""
    text, states, start, options, finished = random_options(rng)
    a, sense = rng.choice(states), rng.choice([max, min])
    objectives = {
        f"reaches({a})": lambda c: c.reaches({a}),
        f"time_to({a}).mean": lambda c: c.time_to({a})[0],
        "discounted('gain', 1/2)": lambda c: c.discounted(Fraction(1, 2)),
        "rate('gain')": lambda c: c.rate(),
        "length.mean": lambda c: c.time_to(finished)[0],
        "ends": lambda c: c.reaches(finished),
    }
    objective = rng.choice(list(objectives))
    chains = [
        plain.Chain(dict(zip(states, chosen, strict=True)), start, finished)
        for chosen in product(*options.values())
    ]
    values = [[objectives[objective](replace(c, start={s: 1})) for s in states] for c in chains]
    best = [sense(column) for column in zip(*values, strict=True)]
    rules = {f"{sense.__name__}imize": objective}
    yield Case(text, rules, f"by_start({objective!r})[{a}]", [best[states.index(a)]])
    chains = [c for c, value in zip(chains, values, strict=True) if value == best]
    yield from cases(rng, text, rules, chains, states)


def horizons(rng):
    """Labelled options under a horizon, against backward induction."""
    text, states, start, options, _ = random_options(rng)
    a, sign, n = rng.choice(states), rng.choice([1, -1]), rng.randint(1, 4)

    def worth(earned, factor=1):
        return lambda s, moves, later: sum(
            p * (sign * earned(amount) + factor * later[t]) for p, t, amount in moves
        )

    objectives = {
        "total('gain')": [worth(int)],
        "discounted('gain', 1/2)": [worth(int, Fraction(1, 2))],
        "length.mean": [worth(lambda _: 1)],
        f"outcomes[{a}]": [worth(lambda _: 0), lambda s: sign * (s == a)],
        "outcomes.mean": [worth(lambda _: 0), lambda s: sign * s],
    }
    objective = rng.choice(list(objectives))
    chain = plain.timed(options, start, n, *objectives[objective])
    rules = {"maximize" if sign > 0 else "minimize": objective, "horizon": n}
    yield from cases(rng, text, rules, [chain], states, place=lambda s: (s, n), endless=False)


def hidden(rng):
    """A hidden chain under views, against a list of every path with what is seen on it."""
    states, start, head = random_states(rng, 4)
    lines, moves = random_moves(rng, states)
    text = "; ".join([*head, f"D ~ Bernoulli({P})", *lines])
    emits = {s: law(rng, range(2)) for s in states} | {states[0]: {0: P, 1: 1 - P}}
    rules, chain, place = {"emits": emits}, plain.discrete(moves, start), lambda s: s
    if rng.random() < 0.25:
        n = rules["horizon"] = rng.randint(3, 4)
        chain = plain.timed({s: [moves[s]] for s in states}, start, n)
        place = lambda s: (s, n)  # noqa: E731
    views, (chain,) = with_views(rng, [chain], states, place)
    if chain is REFUSAL:
        return
    seen = rng.choices([0, 1, 0, 1, "?"], k=rng.randint(1, 4))
    a, k, paths = rng.choice(states), rng.randint(0, 3), seen_paths(chain, 3)

    def fits(path):
        return prod(emits[s].get(y, 0) for s, y in zip(path, seen, strict=False) if y != "?")

    def likeliest():
        joint = [p * fits(path) for path, p in seen_paths(chain, len(seen) - 1).items()]
        if not max(joint):
            raise NoAnswerError
        return max(joint) / sum(joint)

    told = ", ".join(f"Y{time} = {y}" for time, y in enumerate(seen) if y != "?") or "Y0 >= 0"
    asked = {
        f"evidence({seen})": lambda: mean(paths, fits),
        f"filtered({seen})[{a}]": lambda: conditional(paths, lambda x: x[len(seen) - 1] == a, fits),
        f"smoothed({seen}, {k}).mean": lambda: conditional(paths, lambda x: x[k], fits),
        f"E(X{k}*X1 | {told})": lambda: conditional(paths, lambda x: x[k] * x[1], fits),
        f"E(Y{k} + X2)": lambda: mean(paths, lambda x: emits[x[k]].get(1, 0) + x[2]),
        f"likeliest_path({seen}).probability": likeliest,
    }
    for question, answer in asked.items():
        yield Case(text, rules, views + question, [attempt(answer)])


def lumpings(rng):
    """A chain whose states are split in two at random, and are then lumped again."""
    states, start, (declared, _) = random_states(rng, 4)
    rows = {s: law(rng, states) if rng.random() < 0.7 else {s: Fraction(1)} for s in states}
    lines = [declared, "j in 0..1", f"start = ({min(start)}, 1)"]
    for s, j in product(states, range(2)):
        for t, p in rows[s].items():
            lines += [f"({s}, {j}) -> ({t}, {k}): {p * q}" for k, q in law(rng, range(2)).items()]
    if rng.random() < 0.4:
        lines.append("time = continuous")
        chain = plain.continuous(rows, {min(start): 1}, lambda s: 0)
    else:
        moves = {s: [(p, t, 0) for t, p in rows[s].items()] for s in states}
        chain = plain.discrete(moves, {min(start): 1})
    text = "; ".join(lines)
    yield Case(text, {}, "is_lumpable(i)", [True])
    yield from cases(rng, text, {}, [chain], states, before="lumped(i).", event=False)


def equilibrium(rng, model, rules, chain, states):
    a, before = rng.choice(states), ""
    yield Case(model, rules, f"stationary[{a}]", [attempt(lambda: chain.stationary()[a])])
    if len(chain.start) == 1 and not chain.finished:
        yield Case(model, rules, "return_time.mean", [chain.return_time()])
    if rng.random() < 0.3 and (backward := attempt(chain.reversed)) is not REFUSAL:
        before, chain = "reversed.", backward
    yield from cases(rng, model, rules, [chain], states, before=before, event=False)


def graphs(rng):
    """A walk on a graph, with loops and parallel edges."""
    edges = [(*rng.choices(range(5), k=2), rng.randint(1, 3)) for _ in range(rng.randint(1, 6))]
    states = sorted({s for edge in edges for s in edge[:2]})
    weights = {s: Counter() for s in states}
    for s, t, w in edges:
        weights[s][t] += w
        weights[t][s] += w * (s != t)
    rules = {"start": rng.choice(states)}
    if rng.random() < 0.3:
        rules["time"] = "continuous"
        chain = plain.continuous(weights, {rules["start"]: 1}, lambda s: 0)
    else:
        moves = {
            s: [(Fraction(w, r.total()), t, 0) for t, w in r.items()] for s, r in weights.items()
        }
        chain = plain.discrete(moves, {rules["start"]: 1})
    text = ", ".join(f"{s} -- {t}: {w}" for s, t, w in edges)
    yield from equilibrium(rng, text, rules, chain, states)


def fitted(rng):
    """A chain that is fitted to short sequences."""
    pool = rng.sample(range(-1, 6), rng.randint(1, 4))
    sequences = [rng.choices(pool, k=rng.randint(2, 7)) for _ in range(rng.randint(1, 3))]
    prior = rng.choice([0, 0, 1, Fraction(1, 2)])
    states = sorted({s for each in sequences for s in each})
    counts = Counter(pair for each in sequences for pair in pairwise(each))
    moves = {}
    for s in states:
        row = {t: counts[s, t] + prior for t in states}
        moves[s] = [(Fraction(c, sum(row.values())), t, 0) for t, c in row.items() if c]
        moves[s] = moves[s] or [(Fraction(1), s, 0)]
    chain = plain.discrete(moves, {sequences[0][0]: 1})
    model, path = partial(eb.fit, sequences, prior=prior), rng.choices(states, k=3)
    yield Case(
        model, {}, f"likelihood({path})", [prod(chain.rows[s][t] for s, t in pairwise(path))]
    )
    yield from equilibrium(rng, model, {}, chain, states)
