"""What a question was probably meant to be, where it has a name that isn't ours."""

import re
from collections.abc import Sequence

from exactboard.errors import suggestion
from exactboard.models.chain import Chain
from exactboard.results.table import Table

_EVENTS = "P(X3 = 2 | X0 = 1) or E(X3), say"
# What textbooks and other tools call our questions. The first that fits is taken.
_SYNONYMS = {
    "(?-i:^P$)": f"matrix, as in matrix^2 or matrix[0, 1]; or for {_EVENTS}",
    "(?-i:^[AM]$)|^transition|^generator$": "matrix, as in matrix^2 or matrix[0, 1]",
    "(?-i:^Q$)": "matrix, which in continuous time is the generator; or for fundamental",
    "(?-i:^N$)": "fundamental, the matrix (I − Q)⁻¹; or for after(n), with a small n",
    "(?-i:^Z$)": "ergodic_fundamental",
    "(?-i:^T$)": "length.mean or length.at_most(5), if T is the time until the end; or for matrix",
    "hitting.?time|passage": "time_to(square).mean",
    "hitting|absorption.?prob": "reaches(square) or outcomes",
    "absorption|duration|^(turns|steps|time)$": "length.mean",
    "recurrence": "starting_at(square).return_time.mean",
    "recurrent|communicating": "classes, where the closed ones are recurrent",
    "steady|equilibrium|invariant|limiting|^(pi|π)$": "stationary or long_run",
    "ergodic$|regular|periodic": "is_regular, or is_irreducible and period",
    "^(eig|eigs|eigvals|eigenvals|spectrum|lambda|det|trace)$": "eigenvalues",
    "^X_?[0-9₀-₉]*$|^(P|Pr|prob|E)$": _EVENTS,
    "^[kmt]$": "after(n), say: n is the symbol for a number of steps",
}
# The same after a dot. Of two, the first that the answer has is ours.
_STATISTIC_SYNONYMS = {
    "^(pmf|pdf|density)$": ("density", "exactly"),
    "^cdf$": ("at_most",),
    "^(expect|average|avg)": ("mean",),
    "^var$": ("variance",),
    "^(sd$|std|standard)": ("stdev",),
    "^(percentile|ppf)$": ("quantile",),
}
_STATISTICS = (
    *("mean", "variance", "stdev", "median", "mode", "quantile", "moment", "skewness", "kurtosis"),
    *("exactly", "at_most", "at_least", "shortest", "longest", "generating_function"),
)


def advice_on_name(name: str, known: Sequence[str], chain: Chain | None) -> str:
    """Return what to write for a name that is no question, function or symbol."""
    if chain is not None and (name in chain.places or name in chain.events):
        noun = chain.layout.noun if name in chain.places else "event"
        return f"For the {noun} of that name, put it in quotes: {name!r}."
    if ours := [ours for theirs, ours in _SYNONYMS.items() if re.search(theirs, name, re.I)]:
        return f"Ask for {ours[0]}."
    if statistic := _statistic(name, _STATISTICS):
        return f"It follows a dot: ask for length.{statistic}, say."
    quotes = "See `exactboard ask --help`. The name of a square or an event goes in quotes."
    return suggestion(name, known, quotes)


def advice_on_attribute(owner: object, name: str, known: Sequence[str]) -> str:
    """Return what to write for a name after a dot that an answer doesn't have."""
    if isinstance(owner, Table) and name in owner:
        return f"For that entry, write [{name!r}] in place of .{name}."
    if statistic := _statistic(name, known):
        return f"Ask for {statistic}."
    return suggestion(name, known) if known else "Nothing can follow it after a dot."


def _statistic(name: str, known: Sequence[str]) -> str | None:
    """Return the known statistic that a name is, or is another word for."""
    meant = (ours for theirs, ours in _STATISTIC_SYNONYMS.items() if re.search(theirs, name, re.I))
    return next((each for each in next(meant, (name,)) if each in known), None)
