"""Arithmetic that users type: its grammar, its exact value, or proved bounds on it."""
