from .analysis.analysis import Analysis as Analysis
from .analysis.analysis import analyze as analyze
from .analysis.lengths.length import Length as Length
from .errors import ExactboardError as ExactboardError
from .errors import ExactboardWarning as ExactboardWarning
from .errors import LimitError as LimitError
from .expressions.enclosure import Enclosure as Enclosure
from .games.choices.choice import Choice as Choice
from .games.deck import Deck as Deck
from .games.dice import dice as dice
from .games.distribution import Distribution as Distribution
from .games.game import Game as Game
from .games.loop.loop import Loop as Loop
from .games.move import Move as Move
from .games.track.track import Track as Track
from .limits import Limits as Limits
from .notation.numbers import text as text
from .notation.table import Table as Table
from .present.export import export as export
from .present.pictures.plot import plot as plot
from .present.reports.report import report as report
from .present.worked.derive import derive as derive
from .storable import restore as restore
from .studies.claims.check import check as check
from .studies.simulation.simulate import simulate as simulate
from .studies.sweeps.sweep import sweep as sweep

__version__: str
