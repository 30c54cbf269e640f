from functools import reduce, partial
import operator, random
d6 = partial(random.randint, 1, 6)
def play():
    return reduce(operator.mul, map(lambda _: d6(), range(3)), 1)
