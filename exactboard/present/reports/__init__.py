"""Reports: what a person wants to know about each kind of model."""
