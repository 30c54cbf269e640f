"""The explicit formats of the model checker PRISM."""
