"""From what workers deliver, in any order, to one move for each slot of a replay buffer.

A slot of the buffer must see a game's moves in a row. So moves wait until their game has ended, and each slot is then
dealt one whole game after another.
"""

from collections import defaultdict, deque

import numpy as np

from zero.games.game import Game

_FRAGMENT = 128  # moves. One player's long episode is sent on in parts, each truncated as if by a time limit.


class EpisodeQueue:
    """Moves are records: see `messages.as_records`."""

    def __init__(self, game: Game, slots: int) -> None:
        self._may_cut = game.seats == 1
        self._unfinished = defaultdict[tuple[int, int], list[np.ndarray]](list)  # by actor and its slot
        self._finished = deque[np.ndarray]()
        self._dealt = [np.zeros(0)] * slots  # what each slot has left of its game
        self._taken: list[np.ndarray] = []  # moves of all slots, while there are too few for a step
        self.waiting = 0  # positions of the finished games that have not been dealt

    def add(self, actor: int, moves: np.ndarray) -> None:
        """`moves` are [moves, the actor's slots]."""
        for slot, line in enumerate(moves.T):
            parts, ends = self._unfinished[actor, slot], (np.flatnonzero(line["done"]) + 1).tolist()
            for start, end in zip([0, *ends], ends, strict=False):
                parts.append(line[start:end])
                self._finish(parts)
            if len(rest := line[ends[-1] if ends else 0 :]):
                parts.append(rest)
            if self._may_cut and sum(map(len, parts)) >= _FRAGMENT:
                last = self._finish(parts)[-1]
                last["done"] = last["capped"] = last["bootstrap"] = True

    def take(self, moves: int) -> np.ndarray | None:
        """[moves, slots], or None while a slot has no game."""
        while len(self._taken) < moves:
            if (row := self._next_moves()) is None:
                return None
            self._taken.append(row)
        taken, self._taken = _joined(self._taken), []
        return taken.reshape(moves, -1)

    def _next_moves(self) -> np.ndarray | None:
        for slot, rest in enumerate(self._dealt):
            if not len(rest):
                if not self._finished:
                    return None
                self._dealt[slot] = self._finished.popleft()
                self.waiting -= len(self._dealt[slot])
        moves, self._dealt = _joined([rest[:1] for rest in self._dealt]), [rest[1:] for rest in self._dealt]
        return moves

    def _finish(self, parts: list[np.ndarray]) -> np.ndarray:
        self._finished.append(episode := _joined(parts))
        self.waiting += len(episode)
        parts.clear()
        return episode


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """As bytes: `np.concatenate` spends far longer on comparing the parts' fields."""
    whole = np.dtype((np.void, parts[0].itemsize))
    return np.concatenate([part.view(whole) for part in parts]).view(parts[0].dtype)
