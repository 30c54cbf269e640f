"""Sparse matrices of exact numbers, and the solvers of x = Qx + b."""
