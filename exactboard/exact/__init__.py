"""Exact numbers, and the algebra that is done with them."""
