"""What pickles hold: public names and plain data now, and what version 0.1.0 wrote."""
