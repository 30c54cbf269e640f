"""Models, and the way from one to a chain.

    Model → Exploration → Settlement → Chain

| files | their job |
|---|---|
| `model` | what every kind of model has: it yields a state space, whole or to a depth |
| `matrix`, `game_model`, `replay` | the kinds: a matrix, a `Game`, and an exported game |
| `dice/`, `game` | what users write games with |
| `programs/`, `formulas/`, `branching` | more kinds: simulations, formulas, offspring laws |
| `horizon`, `induction`, `emissions` | the rules that may lie over any kind |
| `explorer`, `space_builder`, `game_size`, `chance` | the search of a game, and what it refuses |
| `policy`, `choices`, `objective`, `settlement` | who chooses, and the options that are taken |
| `compiled`, `first_steps` | a model with what has been explored of it, whole or cut off |
| `chain`, `names`, `weights`, `origin` | the chain, and what the user's keys stand for in it |
"""
