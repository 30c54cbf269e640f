from collections import Counter, namedtuple
import random
Series = namedtuple('Series', 'winner games')
def play():
    wins = Counter()
    while max(wins.values(), default=0) < 4:
        wins[random.choice(['AL', 'NL'])] += 1
    return Series(wins.most_common(1)[0][0], sum(wins.values()))
