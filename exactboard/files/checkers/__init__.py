"""The explicit formats of the model checkers PRISM and Storm."""
