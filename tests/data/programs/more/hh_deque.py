from collections import deque
from itertools import count
import random
def play():
    last = deque(maxlen=3)
    for n in count(1):
        last.append(random.getrandbits(1))
        if sum(last) == 3:
            return n
