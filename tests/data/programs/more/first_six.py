import random
def rollUntilSix():
    count = 0
    done = False
    while done == False:
        x = random.randint(1,6)
        count = count + 1
        print("You rolled a " + str(x) + " on try " + str(count))
        if x == 6:
            done = True
    return count

n = int(input("How many trials? "))
total = 0
for i in range(n):
    total = total + rollUntilSix()
print("Average:", total/n)
