import argparse, random
JUMP = {}
for i in range(20):
    JUMP[i] = i
def setup():
    global GOAL
    GOAL = 6
setup()
def play():
    pos = n = 0
    while pos < GOAL:
        pos = JUMP[pos + random.randint(1, 6)]; n += 1
    return n
def main():
    ap = argparse.ArgumentParser(); ap.add_argument('trials', type=int)
    print(sum(play() for _ in range(ap.parse_args().trials)))
main()
