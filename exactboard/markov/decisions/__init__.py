"""Best play: Markov decision processes, and zero-sum games in which two players take turns."""
