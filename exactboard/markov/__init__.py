"""Markov chains on numbered nodes. Nothing here knows of a game."""
