"""Phase-type distributions: the time until a chain is absorbed, alone or in a race."""
