import random
faces = [1, 2]
same = faces
for x in [3]:
    same.append(x)
    print(x)
def play():
    return random.choice(faces)
