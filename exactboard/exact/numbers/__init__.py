"""Rationals and rational functions, and their conversion to and from sympy."""
