"""The plain second method for programs: play every run, one after another, under Python itself."""

import math
import sys
from collections import Counter
from fractions import Fraction
from unittest import mock

QUARTERS = (0.125, 0.375, 0.625, 0.875)


class TooManyRunsError(Exception):
    pass


class Replay:
    """Stands for `random`. It follows a path of options, and takes the first one beyond its end.

    A uniform number is the middle of a quarter, so a program may only ask which quarter it is in.
    """

    def __init__(self):
        self.path = []
        self.used = 0

    def choice(self, options):
        if self.used == len(self.path):
            self.path.append([0, len(options)])
        self.used += 1
        return options[self.path[self.used - 1][0]]

    def advance(self):
        """Turn to the next run, if there is one."""
        self.used = 0
        while self.path and self.path[-1][0] + 1 == self.path[-1][1]:
            self.path.pop()
        if self.path:
            self.path[-1][0] += 1
        return bool(self.path)

    def randrange(self, *bounds):
        return self.choice(range(*bounds))

    def randint(self, low, high):
        return self.randrange(low, high + 1)

    def getrandbits(self, bits):
        return self.randrange(2**bits)

    def random(self):
        return self.choice(QUARTERS)

    def uniform(self, low, high):
        return low + (high - low) * self.random()

    def choices(self, options, weights=None, k=1):
        if weights:
            options = [x for x, weight in zip(options, weights, strict=True) for _ in range(weight)]
        return [self.choice(options) for _ in range(k)]

    def sample(self, options, k):
        left = list(options)
        if k > len(left):
            raise ValueError("Sample larger than population")
        return [left.pop(self.randrange(len(left))) for _ in range(k)]

    def shuffle(self, cards):
        cards[:] = self.sample(cards, len(cards))


def enumerated(source, most=1000):
    """Give the chance of each value that `play()` returns, with the module loaded for each run."""
    code, replay, chances = compile(source, "<program>", "exec"), Replay(), Counter()
    module = {}
    with mock.patch.dict(sys.modules, random=replay):
        for _ in range(most):
            module.clear()
            module.update(__name__="program", print=lambda *_, **__: None)
            exec(code, module)
            result = module["play"]()
            chances[result] += Fraction(1, math.prod(count for _, count in replay.path))
            if not replay.advance():
                return dict(chances)
    raise TooManyRunsError
