"""Hidden chains: `pairs` answers P and E about what is seen, and `trellis` a whole list of it."""
