"""Solutions in short fractions, which a chain's symmetry often makes.

Lifting would go on to its bound on the denominator, which grows with the chain. Here a few digits
suggest each entry, and putting the entries into the equations is the proof.
"""

from itertools import islice

import numpy as np
from flint import fmpq

from exactboard.exact.linear.lifting import Lifter, Whole, constant
from exactboard.exact.linear.reconstruction import from_digits, nearest_fraction

_MOST_DENOMINATOR = 1 << 48
# Enough to tell such fractions apart, with room for the digits' error.
_BITS = 170


def short_solution(lifter: Lifter, side: Whole) -> list[fmpq] | None:
    """Return the solution for a side of whole numbers, if its entries share a short denominator."""
    bits = lifter.paces()[-1]
    digits = [digit for digit, _ in islice(lifter.digits(constant(side), bits), _BITS // bits + 2)]
    shift = bits * (len(digits) - 1)
    bottom, guesses = 1, []
    for column in np.transpose(digits):
        near = from_digits(column.tolist(), bits)
        guesses.append(nearest_fraction(near, shift, _MOST_DENOMINATOR, hint=bottom))
        bottom *= int((guesses[-1] * bottom).q)
        if bottom > _MOST_DENOMINATOR:
            return None
    tops = [int(guess * bottom) for guess in guesses]
    return guesses if lifter.solves(tops, bottom, side) else None
