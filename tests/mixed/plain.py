"""Markov chains a second time, in fractions and mpmath, sharing no code with the package.

A chain has for each state its moves, as (probability, target, amount), and the mean time of a stay.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import inf

import mpmath


class NoAnswerError(Exception):
    """The question has no answer, so the package must refuse it."""


def solve(rows, right):
    """Return x with x[s] = right[s] + Σ rows[s][t]·x[t], where x is 0 outside `rows`."""
    rows = {s: Counter({t: p for t, p in row.items() if t in rows}) for s, row in rows.items()}
    right = {s: Fraction(right.get(s, 0)) for s in rows}
    order = list(rows)
    for place, s in enumerate(order):
        leaving = 1 - rows[s].pop(s, 0)
        right[s] /= leaving
        rows[s] = Counter({t: p / leaving for t, p in rows[s].items()})
        for later in order[place + 1 :]:
            if weight := rows[later].pop(s, 0):
                right[later] += weight * right[s]
                rows[later].update({t: weight * p for t, p in rows[s].items()})
    for s in reversed(order):
        right[s] += sum(p * right[t] for t, p in rows[s].items())
    return right


def closure(first, neighbours):
    found, waiting = set(first), list(first)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def real(number):
    return mpmath.mpf(number.numerator) / number.denominator


@dataclass
class Chain:
    moves: dict
    start: dict
    finished: set
    stay: dict | None = None  # Only in continuous time.
    square: object = field(default=lambda state: state)

    def __post_init__(self):
        self.rows = {s: Counter() for s in self.moves}
        self.sources = {s: set() for s in self.moves}
        for s, moves in self.moves.items():
            for p, t, _ in moves:
                if p:
                    self.rows[s][t] += p
                    self.sources[t].add(s)

    def time(self, s):
        return self.stay[s] if self.stay else 1

    def amount(self, s):
        return sum(p * amount for p, _, amount in self.moves[s])

    def on(self, squares):
        return {s for s in self.moves if self.square(s) in squares}

    def reach(self, first, stop=()):
        return closure(first, lambda s: () if s in stop else self.rows[s])

    def average(self, values):
        return sum(p * values.get(s, 0) for s, p in self.start.items())

    def sums(self, states, earned, factor=1):
        rows = {s: row for s, row in self.rows.items() if s in states}
        rows = {s: {t: p * factor for t, p in row.items()} for s, row in rows.items()}
        return solve(rows, {s: earned(s) for s in rows})

    def hitting(self, targets):
        others = closure(targets, lambda t: self.sources.get(t, ())) - targets
        entering = self.sums(others, lambda s: sum(self.rows[s][t] for t in targets))
        return entering | dict.fromkeys(targets, Fraction(1))

    def reaches(self, targets):
        return self.average(self.hitting(targets))

    def time_to(self, targets):
        """Return the mean and the variance."""
        if self.reaches(targets) < 1:
            return inf, inf
        before = self.reach(self.start, targets) - targets
        mean = self.sums(before, self.time)
        if self.stay:
            second = self.sums(before, lambda s: 2 * self.stay[s] * mean[s])
        else:
            second = self.sums(before, lambda s: 2 * mean[s] - 1)
        return self.average(mean), self.average(second) - self.average(mean) ** 2

    def return_time(self):
        (s,) = self.start
        return self.time(s) + replace(self, start=dict(self.rows[s])).time_to({s})[0]

    def closed_classes(self, within):
        classes, open_ = [], set(within)
        while open_:
            s = open_.pop()
            ahead, behind = self.reach([s]), closure([s], self.sources.get)
            if ahead <= behind:
                classes.append(ahead)
            open_ -= behind
        return classes

    def total(self, earned):
        """Return the mean sum until play ends, of amounts that aren't negative."""
        live = self.reach(self.start, self.finished) - self.finished
        for closed in self.closed_classes(live):
            if closed <= live and any(map(earned, closed)):
                return inf
            live -= closed
        return self.average(self.sums(live, earned))

    def visits(self, states):
        return self.total(lambda s: self.time(s) * (s in states))

    def discounted(self, factor):
        return self.average(self.sums(self.moves, self.amount, factor))

    def shares(self, closed):
        """Return a closed class's equilibrium, from the visits between returns to one state."""
        first, *others = (s for s in self.moves if s in closed)
        rows = {t: {s: self.rows[s][t] for s in self.sources[t]} for t in others}
        visits = solve(rows, self.rows[first]) | {first: Fraction(1)}
        cycle = sum(v * self.time(s) for s, v in visits.items())
        return {s: v * self.time(s) / cycle for s, v in visits.items()}

    def stationary(self):
        classes = self.closed_classes(self.moves)
        if len(classes) > 1:
            raise NoAnswerError
        return Counter(self.shares(classes[0]))

    def long_run(self):
        shares = Counter()
        for closed in self.closed_classes(self.reach(self.start)):
            weight = self.reaches(closed)
            shares.update({s: weight * p for s, p in self.shares(closed).items()})
        return shares

    def rate(self):
        return sum(p * self.amount(s) / self.time(s) for s, p in self.long_run().items())

    def given(self, endings):
        h = self.hitting(endings)
        if not (chance := self.average(h)):
            raise NoAnswerError
        moves = {
            s: [(p * h[t] / h[s], t, amount) for p, t, amount in moves if t in h]
            for s, moves in self.moves.items()
            if s in h
        }
        start = {s: p * h[s] / chance for s, p in self.start.items() if s in h}
        return replace(self, moves=moves, start=start, finished=endings)

    def reversed(self):
        pi = {s: p / self.time(s) for s, p in self.stationary().items()}
        if len(pi) < len(self.moves):
            raise NoAnswerError
        moves = {t: [(pi[s] * self.rows[s][t] / pi[t], s, 0) for s in pi] for t in pi}
        return replace(self, moves=moves)

    def paths(self, steps):
        """Return every path of so many steps, with its probability."""
        paths = {(s,): p for s, p in self.start.items()}
        for _ in range(steps):
            paths = {
                (*path, t): p * q
                for path, p in paths.items()
                for t, q in self.rows[path[-1]].items()
            }
        return paths

    def after(self, time, stop=()):
        if self.stay:
            return self.flow(time, stop)
        now = Counter(self.start)
        for _ in range(time):
            now, before = Counter(), now
            for s, p in before.items():
                now.update({s: p} if s in stop else {t: p * q for t, q in self.rows[s].items()})
        return now

    def flow(self, time, stop):
        """Sum the series of start·exp(Q·time)."""
        total, term, n = Counter(), self.start, 0
        while n < 5 or any(abs(p) > 1e-25 for p in term.values()):
            total.update(term)
            term, before, n = Counter(), term, n + 1
            for s in before.keys() - set(stop):
                out = before[s] * Fraction(time) / self.stay[s] / n
                term.update({t: out * q for t, q in self.rows[s].items()})
                term[s] -= out
        return Counter({s: real(Fraction(p)) for s, p in total.items()})

    def within(self, time, targets):
        there = self.after(time, targets)
        return sum(there[s] for s in targets)

    def accumulated(self, most):
        """Return the probability that play ends with a sum of whole amounts of at most `most`."""
        moves = {
            (s, k): [(p, (t, min(k + amount, most + 1)), 0) for p, t, amount in moves]
            for s, moves in self.moves.items()
            for k in range(most + 2)
        }
        counted = Chain(moves, {(s, 0): p for s, p in self.start.items()}, set())
        return counted.reaches({(s, k) for s in self.finished for k in range(most + 1)})


def discrete(moves, start):
    """Return the chain in which a state that stays put is finished."""
    return Chain(moves, start, {s for s in moves if all(t == s for p, t, _ in moves[s] if p)})


def continuous(rates, start, earned):
    out = {s: Fraction(sum(r for t, r in row.items() if t != s)) for s, row in rates.items()}
    moves = {
        s: [(r / out[s], t, earned(s) / out[s]) for t, r in row.items() if t != s and r]
        or [(Fraction(1), s, earned(s))]
        for s, row in rates.items()
    }
    stay = {s: 1 / (out[s] or Fraction(1)) for s in rates}
    return Chain(moves, start, {s for s in rates if not out[s]}, stay)


def timed(options, start, horizon, worth=lambda *_: 0, last=lambda s: 0):
    """Return the chain of (state, steps left) under backward induction.

    `worth(state, moves, values)` ranks an option, the first of a tie wins, and `last(state)` is
    the value of ending there.
    """
    finished = {s for s in options if all(x[1:] == (s, 0) for each in options[s] for x in each)}
    values = {s: last(s) for s in options}
    moves = {(s, 0): [(Fraction(1), (s, 0), 0)] for s in options}
    for left in range(1, horizon + 1):
        later = dict(values)
        for s, offered in options.items():
            if s in finished:
                moves[s, left] = [(Fraction(1), (s, left), 0)]
                continue
            worths = [worth(s, each, later) for each in offered]
            values[s] = max(worths)
            best = offered[worths.index(values[s])]
            moves[s, left] = [(p, (t, left - 1), amount) for p, t, amount in best]
    over = {(s, left) for s, left in moves if s in finished or not left}
    start = {(s, horizon): p for s, p in start.items()}
    return Chain(moves, start, over, square=lambda state: state[0])
