"""The same questions under every combination of rules."""
