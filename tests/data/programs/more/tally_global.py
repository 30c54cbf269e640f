import random
from collections import defaultdict
faces = defaultdict(int)
results = []
def play():
    n = 0
    while True:
        r = random.randint(1, 6)
        faces[r] += 1
        n += 1
        if r == 6:
            results.append(n)
            return n
for _ in range(1000): play()
print(faces)
