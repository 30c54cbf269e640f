"""Many analyses at once: sweeps, claims and simulations."""
