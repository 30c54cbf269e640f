"""Games of chance: their dice and rules, and the chains that they make."""
