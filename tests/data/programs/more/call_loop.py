import random
class D:
    def __call__(self):
        while (r := random.randint(1, 6)) == 6: pass
        return r
def play(): return D()()
