"""Questions about chains that have no finite matrix: infinite ones, and those for a general N."""
