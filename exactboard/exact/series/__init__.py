"""Powers of a matrix, their generating functions and their closed forms."""
