"""Games in which players choose: finding their decisions, and settling them into a chain."""
