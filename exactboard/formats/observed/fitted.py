"""The chain that some counts give by maximum likelihood: each row over its sum."""

import operator
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from exactboard.errors import ExactboardError, listed, located, quoted
from exactboard.formats.matrix.check import listed_states
from exactboard.formats.matrix.to_model import checked_model
from exactboard.formats.overlays import emitted_values
from exactboard.formats.transitions import Transitions
from exactboard.limits import allowance, past_allowance
from exactboard.linalg.arrays import Categorical, sum_groups
from exactboard.linalg.graph import NodeSet
from exactboard.linalg.matrix import SparseMatrix, sympy_matrix
from exactboard.models.horizon import without_clock
from exactboard.models.matrix import MatrixModel
from exactboard.models.model import Model
from exactboard.numbers.reading import require_symbols, scalar, symbol_values
from exactboard.numbers.scalars import ONE, Scalar, sign, substituted, symbols_in
from exactboard.results.matrix import NamedMatrix
from exactboard.results.numbers import text


@dataclass(frozen=True, kw_only=True)
class FittedModel(MatrixModel):
    """A matrix with the `counts` that it was fitted to, and the `prior` that was added to each."""

    counts: SparseMatrix
    prior: Scalar


def fitted_model(observed: Transitions, rules: Mapping[str, Any]) -> FittedModel:
    """Return the model of some counts."""
    with located("states"):
        observed = _with_states(observed, rules.get("states"))
    states, prior = observed.states, _prior(rules)
    nodes = NodeSet(np.arange(len(states)))
    arrays = observed.sources, observed.targets, observed.probabilities
    weights = counts = SparseMatrix.from_entries(nodes, *arrays)
    if prior:
        if len(states) ** 2 > allowance("moves"):
            raise past_allowance(
                "moves", "prior: It joins every pair of states, which are too many"
            )
        sources, targets = np.divmod(np.arange(len(states) ** 2), len(states))
        added = observed.probabilities.concatenate(Categorical.constant(prior, len(sources)))
        ends = np.append(observed.sources, sources), np.append(observed.targets, targets)
        weights = SparseMatrix.from_entries(nodes, *ends, added)
    notes = observed.notes
    if len(unseen := np.setdiff1d(nodes.indices, weights.sources)):
        weights = weights.plus_diagonal(unseen, Categorical.constant(ONE, len(unseen)))
        names = listed(states[k] for k in unseen.tolist())
        notes += (f"A state with no observed step from it is taken to be absorbing: {names}.",)
    totals = sum_groups(weights.sources, weights.entries)[1][weights.sources]
    chain = replace(
        observed,
        sources=weights.sources,
        targets=weights.targets,
        probabilities=weights.entries.combine(totals, operator.truediv),
        rewards=Categorical.constant((), len(totals)),
        rules={**observed.rules, "time": "discrete"},
        notes=notes,
    )
    model = checked_model(chain, {"name": "Fitted chain", **rules})
    own = {each.name: getattr(model, each.name) for each in fields(model)}
    return FittedModel(**own, counts=counts, prior=prior)


def counts_of(model: Model) -> NamedMatrix:
    """Return the matrix of a fitted model's counts."""
    model = without_clock(model)
    if not isinstance(model, FittedModel):
        raise ExactboardError(
            "Only a chain that was fitted to observed sequences has counts. Give a file of "
            "them, or use eb.fit; or for the probabilities, ask for matrix."
        )
    order = list(range(len(model.states)))
    return NamedMatrix.of(sympy_matrix(model.counts, order), [*map(text, model.states)])


def _prior(rules: Mapping[str, Any]) -> Scalar:
    values = symbol_values(rules.get("values", {}))
    with located("prior"):
        written = scalar(rules.get("prior", 0))
        if sign(prior := substituted(written, values)) not in (0, 1):
            raise ExactboardError(f"{quoted(rules['prior'])} may be negative. Give 0 or more.")
    require_symbols(values, symbols_in([written, *values.values(), *emitted_values(rules)]))
    return prior


def _with_states(observed: Transitions, given: object) -> Transitions:
    """Return the counts under the rule `states`, which may add some that were never seen."""
    if given is None:
        return observed
    states: Sequence[Hashable] = listed_states(given)
    place = {str(state): k for k, state in enumerate(states)}
    if missing := [x for x in observed.states if str(x) not in place]:
        raise ExactboardError(f"It lacks {listed(missing, 6)}. List every state that was observed.")
    number = np.array([place[str(state)] for state in observed.states])
    return replace(
        observed,
        states=states,
        sources=number[observed.sources],
        targets=number[observed.targets],
        rules={"start": states[place[str(observed.rules["start"])]]},
    )
