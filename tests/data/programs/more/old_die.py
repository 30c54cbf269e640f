from random import *
from math import *
def play():
    return int(random() * 6) + 1 + ceil(6 * random()) + floor(uniform(1, 7))
