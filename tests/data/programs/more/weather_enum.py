from enum import Enum, auto
import random
class Sky(Enum):
    SUN = auto()
    CLOUD = auto()
    RAIN = auto()
NEXT = {Sky.SUN: {Sky.SUN: .75, Sky.CLOUD: .25}, Sky.CLOUD: {Sky.SUN: .25, Sky.CLOUD: .25, Sky.RAIN: .5}}
def play():
    today, days = Sky.SUN, 0
    while today is not Sky.RAIN:
        row = NEXT[today]
        today = random.choices(list(row), weights=list(row.values()), k=1)[0]
        days += 1
    return days
