"""Solutions with a small common denominator, which a chain's symmetry often gives.

Lifting would go on to its bound on the denominator, which grows with the chain. Here a few digits
suggest each entry, and putting the entries into the equations is the proof.
"""

from itertools import islice

import numpy as np
from flint import fmpq

from exactboard.exact.linear.lifting import Integers, Lifter, constant
from exactboard.exact.linear.reconstruction import from_digits, nearest_fraction

_MOST_DENOMINATOR = 1 << 48
# Enough to tell such fractions apart, with room for the digits' error.
_BITS = 170


def small_solution(lifter: Lifter, rhs: Integers) -> list[fmpq] | None:
    """Return the solution, if its entries have a small common denominator."""
    bits = lifter.digit_sizes()[-1]
    digits = [digit for digit, _ in islice(lifter.digits(constant(rhs), bits), _BITS // bits + 2)]
    shift = bits * (len(digits) - 1)
    denominator, guesses = 1, []
    for column in np.transpose(digits):
        near = from_digits(column.tolist(), bits)
        guesses.append(nearest_fraction(near, shift, _MOST_DENOMINATOR, hint=denominator))
        denominator *= int((guesses[-1] * denominator).q)
        if denominator > _MOST_DENOMINATOR:
            return None
    numerators = [int(guess * denominator) for guess in guesses]
    return guesses if lifter.is_solution(numerators, denominator, rhs) else None
