"""Transient analysis: where a chain is after n steps or at a time t, and how long it takes.

Throughout, a is the initial distribution as a row vector, P a transition matrix and Q a generator.

| quantity | modules |
|---|---|
| a·Pⁿ, step by step | `steppers`, with the other back ends that it lists |
| a·Pⁿ and a·exp(tQ) as answers | `exact_powers`, `proved_powers`, `uniformization` |
| the same as formulas in n or t | `closed_form`, over `polynomials` |
| the time until absorption | `phase_type`, `quantiles` |
| a sum of amounts, where no state is met twice | `path_sums` |
| the least of several such times | `race_exact`; `race_bounds`, over `race_rounds` |
| the first time that a level is reached | `search`, for quantiles and for `mixing` |
"""
