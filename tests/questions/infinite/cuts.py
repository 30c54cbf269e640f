"""A plain second method: an infinite chain, cut off far out and solved in mpmath."""

import mpmath

DIGITS = 40


class Cut:
    """The states of some levels. A move past them is lost, or in equilibrium doesn't happen."""

    def __init__(self, analysis, states):
        model = analysis._view.model
        self.states, self.is_continuous = list(states), model.time == "continuous"
        with mpmath.workdps(DIGITS):
            self.rows = {
                x: {
                    to: mpmath.mpf(int(r.p)) / int(r.q) for to, r in model.row(x).items() if to != x
                }
                for x in self.states
            }
        self.finished = [x for x, row in self.rows.items() if not row]

    def solved(self, stops, ending=lambda _: 0, earning=lambda _: 0, *, is_closed=False):
        """Return u with u = ending on the stops, and Σ rate·(u(to) − u) = −earning elsewhere."""
        with mpmath.workdps(DIGITS):
            rows, sides = {}, {}
            for x, row in self.rows.items():
                if x in stops or not row:
                    rows[x], sides[x] = (
                        {x: mpmath.mpf(1)},
                        mpmath.mpf(ending(x) if x in stops else 0),
                    )
                    continue
                kept = {to: -r for to, r in row.items() if to in self.rows}
                rows[x] = kept | {x: -sum(kept.values()) if is_closed else sum(row.values())}
                sides[x] = mpmath.mpf(earning(x))
            # Gauss's elimination, from the far end.
            order = self.states[::-1]
            for place, x in enumerate(order):
                for other in [y for y in order[place + 1 :] if x in rows[y]]:
                    scale = rows[other].pop(x) / rows[x][x]
                    sides[other] -= scale * sides[x]
                    for to in rows[x].keys() - {x}:
                        rows[other][to] = rows[other].get(to, 0) - scale * rows[x][to]
            values = {}
            for x in self.states:
                known = sum(r * values[to] for to, r in rows[x].items() if to != x)
                values[x] = (sides[x] - known) / rows[x][x]
            return values

    def reaches(self, targets):
        return self.solved(targets, ending=lambda _: 1)

    def time_to(self, targets):
        return self.solved(targets, earning=lambda _: 1, is_closed=True)

    def time_given(self, targets):
        h = self.reaches(targets)
        return {x: y / h[x] for x, y in self.solved(targets, earning=h.get).items() if h[x]}

    def visits(self, state):
        return self.solved([], earning=lambda x: x == state)

    def average(self, amount, home):
        """Return a stationary mean: the reward of a cycle from home, over the cycle's length."""

        def cycle(earning):
            later = self.solved([home], earning=earning, is_closed=True)
            return earning(home) + sum(r * later[to] for to, r in self.rows[home].items())

        return cycle(amount) / cycle(lambda _: 1)


def is_close(answer, expected):
    return abs(float(answer) - float(expected)) <= 1e-7 * max(abs(float(expected)), 1e-6)
