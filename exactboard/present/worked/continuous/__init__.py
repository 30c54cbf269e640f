"""The working for a chain in continuous time."""
