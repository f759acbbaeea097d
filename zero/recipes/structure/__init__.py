"""A board game's structure: its pieces, the cells of its moves, its symmetries and the mover's view.

`finding` gets it from seeded random games, a step in each other file here. `tables` reads a stored one.
"""
