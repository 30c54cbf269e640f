from __future__ import annotations
from dataclasses import dataclass, field
import random
@dataclass
class Fighter:
    name: str
    hp: int = 2
    accuracy: float = 0.5
    log: list[str] = field(default_factory=list)
    @property
    def alive(self) -> bool:
        return self.hp > 0
    def attack(self, other: Fighter) -> None:
        if random.random() < self.accuracy:
            other.hp -= 1
            self.log.append(f"{self.name} hits {other.name}")
        else:
            self.log.append("miss")
def battle() -> str:
    a, b = Fighter("Knight", accuracy=0.6), Fighter("Troll")
    while a.alive and b.alive:
        a.attack(b)
        a, b = b, a
    return a.name if a.alive else b.name
