"""Observed sequences of states, and the chain that they give by maximum likelihood.

`tables` finds the states, subjects and times in a table, `times` says which rows are one step
apart, `counting` counts those steps, and `fitted` makes the model of the counts.
"""
