"""The explicit format of the model checker Storm."""
