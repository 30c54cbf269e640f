"""Matrices pasted from source code, LaTeX or a program's output."""
