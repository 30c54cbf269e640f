"""Chains with no finite matrix: infinite ones, and those on 0..N for a general N.

A state has a **level**, which is the variable whose range is infinite or ends in a symbol, and a
**phase**, which is the tuple of any other variables. The levels are cut at a few **corners**, so
that one formula holds on each **stretch** between them. A stretch says in closed form where it is
left and how long that takes. The chain that is watched only on its corners is then finite.

| file | its job |
|---|---|
| `facts.py`, `cases.py` | what is known of the symbols; an answer for each case, as a `Piecewise` |
| `forms.py`, `atoms.py` | a normal form of formulas |
| `sums.py`, `growth.py` | sums and products; whether a series converges |
| `rule.py`, `layout.py` | the moves from a state; the corners and stretches |
| `stretches.py` | steps of 1, by any formula |
| `tails.py`, `roots.py` | constant steps of any bounded size; their characteristic roots |
| `censored.py`, `walk.py` | the finite chain on the corners; the answers that come of it |
| `reversibility.py`, `steps.py` | Kolmogorov's test; the first steps, where states are formulas |
"""
