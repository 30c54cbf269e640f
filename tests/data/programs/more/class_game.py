import abc, logging, random, time
log = logging.getLogger(__name__)
class Spinner(abc.ABC):
    @abc.abstractmethod
    def spin(self): ...
class FourWay(Spinner):
    def spin(self):
        return random.randint(1, 4)
class Piece:
    __slots__ = ('square',)
    def __init__(self):
        self.square = 0
class BaseGame:
    def __init__(self):
        self.turns = 0
    def run(self):
        while not self.over():
            self.turn()
        return self.turns
    def turn(self):
        self.turns += 1
class Ladders(BaseGame):
    JUMPS = {3: 8, 10: 2}
    def __init__(self, spinner):
        super().__init__()
        self.spinner, self.piece = spinner, Piece()
    @classmethod
    def standard(cls):
        return cls(FourWay())
    def over(self):
        return self.piece.square >= 12
    def turn(self):
        super().turn()
        to = self.piece.square + self.spinner.spin()
        self.piece.square = self.JUMPS.get(to, to)
        log.debug("turn %d: on %d", self.turns, self.piece.square)
        time.sleep(0.01)
def play():
    return Ladders.standard().run()
