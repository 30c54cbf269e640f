"""What the source of a program shows, and the rewriting that lets it pause."""
