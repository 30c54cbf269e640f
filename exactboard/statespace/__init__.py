"""States, choices, transitions, labels and rewards, as arrays."""
