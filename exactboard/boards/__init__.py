"""The rule sets of board games, and the catalogue of well-known ones."""
