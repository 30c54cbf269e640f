"""Questions about what a program returns."""
