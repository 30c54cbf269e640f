"""The questions, a file for each topic, and the `Analysis` that asks them."""
