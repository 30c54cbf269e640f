import functools, random
def advantage(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs):
        return max(f(*args, **kwargs), f(*args, **kwargs))
    return wrapper
@advantage
def play(sides=6):
    return random.randint(1, sides)
