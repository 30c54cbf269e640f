"""Worked solutions for infinite chains, and for chains on 0..N with a general N."""
