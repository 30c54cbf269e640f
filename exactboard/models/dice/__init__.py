"""Dice and decks: their notation, their distributions, and arithmetic on them."""
