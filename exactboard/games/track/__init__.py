"""Races to a last square, as in Chutes and Ladders."""
