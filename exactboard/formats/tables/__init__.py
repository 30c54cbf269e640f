"""Matrices and lists of edges as people save them, whose layout must be inferred."""
