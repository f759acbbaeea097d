"""The largest game that zero takes. This imports nothing, so that `zero ls` can read it and still start at once."""

MAX_MOVES = 2**16  # distinct moves of one game
MAX_PLIES = 30_000  # in one game
MAX_SEATS = 12
MAX_PLAYOUTS = 100_000  # of a `rollout:N` anchor
