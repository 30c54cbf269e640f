import numpy
def play():
    seats = numpy.arange(4)
    numpy.random.shuffle(seats)
    return seats[0] == 3
