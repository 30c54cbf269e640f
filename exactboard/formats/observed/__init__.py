"""Observed sequences of states, and the chain that they give by maximum likelihood.

`tables` finds a table's layout, and `log` its columns of states, subjects and times; `bulk` is a
quicker way to those for a long text. `times` says which rows are one step apart, `counting` counts
those steps, and `fitted` makes the model of the counts.
"""
