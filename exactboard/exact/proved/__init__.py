"""Proved bounds, for answers whose fractions are too long: floats guess, and integers check."""
