import random
faces = [1, 2, 9]
print("burnt", faces.pop())
def play():
    return random.choice(faces)
