"""Chains by formula, such as `i in 0..N; i -> i + 1: p if i < N; i -> i: rest`.

`notation.py` reads the lines, and `formula.py` puts values in for their names. `rows.py` then
evaluates them exactly at many states at once, and `symbolic.py` gives them in sympy.
"""
