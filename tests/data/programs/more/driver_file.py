import random
out = open('results.txt', 'w')
def play(): return random.randint(1, 6)
for _ in range(10): out.write(str(play()))
out.close()
