"""Pictures. Only `plot`, `geometry` and `shading` may be imported without loading matplotlib."""
