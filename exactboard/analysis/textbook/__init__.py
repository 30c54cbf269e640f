"""The questions that courses on Markov chains set, beyond those that games ask."""
