"""Games, their graphs and their chains. Nothing here knows a board."""
