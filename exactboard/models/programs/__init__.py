"""Programs: Python functions that play one game with `random`, taken as models.

Nothing here interprets Python. The function is copied, and cut where it may pause: at the passes of
loops that draw, and at choices. A state is the stack of paused calls with their live variables. A
*run* goes from one state to the next, and is repeated for each way in which its draws can fall.

| files | their job |
|---|---|
| `program`, `model` | what users hold; the program as a `Model` |
| `world`, `library`, `variables` | a private copy of all that the function can reach |
| `reading/` | what the source shows, and the rewriting of it |
| `running/` | what the rewritten code calls, and states as hashable keys |
| `machine`, `search` | one run; all of them, breadth first |
| `endings`, `labels`, `size` | what is returned, as rewards; names for states; too many states |
"""
