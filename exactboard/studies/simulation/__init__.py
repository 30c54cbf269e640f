"""Random play, and how far it may stray from the exact values."""
