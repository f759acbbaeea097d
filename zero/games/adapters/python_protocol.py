"""What passes between a `PythonGame` and its workers, for each batch of positions.

A request is a table of uint32, after one number for its width and one that says whether to play anew. Each row is a
game's lane, the length of its line, and then that *line*: the moves so far. In a game of chance, a line starts with a
seed, and one follows each move. The reply has a *record* of fixed size for each row.
"""

import math
from typing import Any

import numpy as np

OVER, GOING, CUT_SHORT = range(3)  # a record's status
FEN_WORD = 1 << 24  # a line can start with a FEN: each three bytes of it, plus this, and last this alone


def record_fields(facts: dict[str, Any]) -> dict[str, tuple[np.dtype, tuple[int, ...]]]:
    """The type and the shape of each part of a record, in their order. `facts` are a `GameServer`'s."""
    return {
        "status": (np.dtype(np.uint8), ()),
        "seat": (np.dtype(np.uint8), ()),
        "rewards": (np.dtype(np.float32), (facts["traits"].get("seats", 2),)),
        "observation": (np.dtype(facts["observation_dtype"]), tuple(facts["observation_shape"])),
        "legal": (np.dtype(bool), (len(facts["move_names"]),)),
        "information_state": (np.dtype(np.float32), (facts["information_state_size"],)),
    }


def record_size(facts: dict[str, Any]) -> int:
    return sum(dtype.itemsize * math.prod(shape) for dtype, shape in record_fields(facts).values())
