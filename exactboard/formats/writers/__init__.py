"""Writers of a chain, a file for each format. All write the matrix of whole steps, exactly."""
