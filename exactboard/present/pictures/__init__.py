"""Pictures. Importing `plot` loads no matplotlib: that waits until one is drawn."""
