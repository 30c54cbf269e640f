"""How long play takes: for one player, on a condition, or in a race."""
