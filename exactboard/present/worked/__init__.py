"""Worked solutions, in the notation of Grinstead and Snell."""
