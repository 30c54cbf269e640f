"""The word that a pickle has for each class that is stored as its fields.

The words, and the names of the fields, are a file format. A class may move or be renamed, and may
gain a field that has a default. To rename or drop a field, migrate the kind in `migrations.py`.
"""

from pkgutil import resolve_name

# Analyses, questions and frozen tables are stored with this number from format 3 on.
FORMAT = 3

CLASSES = {
    "model": "formats.spec:ModelSpec",
    "transitions": "formats.transitions:Transitions",
    "actions": "formats.transitions:Actions",
    "origin": "models.origin:Origin",
    "column": "linalg.arrays:Categorical",
    "track state": "boards.token_states:TrackState",
    "deck state": "boards.token_states:DeckState",
    "pig state": "boards.catalogue.pig:Turn",
    "orchard state": "boards.catalogue.orchard:Orchard",
    "timed state": "models.horizon:Timed",
    "decision": "questions.choices:Decision",
    "loop state": "boards.token_states:LoopState",
    "rolls": "questions.sequences:Played",
    "repeated rolls": "questions.sequences:Repeated",
    "verdict": "studies.claims.results:Verdict",
    "verdicts": "studies.claims.results:Verdicts",
    "explanation": "studies.claims.explanations:Explanation",
    "finding": "studies.claims.findings:Finding",
    "printed figure": "studies.claims.printed:Printed",
    "sampling spread": "studies.simulation.sampling:Spread",
    "observation": "studies.simulation.results:Observation",
    "simulation": "studies.simulation.results:Simulation",
    "deferred answer": "studies.deferred:Deferred",
    "row": "studies.sweeps.sweep:Row",
    "sweep": "studies.sweeps.sweep:Sweep",
    "report": "present.reports.report:Report",
    "section": "present.reports.document:Section",
    "rows": "present.reports.document:Rows",
    "figure": "present.reports.document:Number",
    "worked solution": "worked.derive:Working",
}


def class_of(kind: str) -> type:
    """Return the class that is stored under a word."""
    cls: type = resolve_name(f"exactboard.{CLASSES[kind]}")
    return cls
