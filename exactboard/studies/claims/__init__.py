"""Published figures, judged against exact answers."""
