"""What a rewritten program calls as it runs, and its states as hashable keys."""
