"""Working for classes, stationary distributions and what follows from them."""
