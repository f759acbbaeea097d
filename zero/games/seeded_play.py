"""Identifies a game's rules by playing them. Two versions of a file have the same rules if they play alike."""

import hashlib
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from zero.errors import UsageError
from zero.games.batch import GameBatch, observe_states, take
from zero.games.game import Game
from zero.games.positions import parse_position, set_up

# Stored digests follow from these, and from `RandomState`, whose numbers NumPy never changes.
_GAMES, _MOST_PLIES, _SMALLEST_REWARD = 32, 1000, 1e-6
_FEW_AT_ONCE = 4  # a worker keeps this many objects of a game that cannot be copied
_TOLERANCE = 1e-4


class SeededPlay(NamedTuple):
    digest: str  # of the seats, legal moves and rewards
    observation_checksum: float  # a number and no hash, since floats differ a little between machines


class Recorded(NamedTuple):
    """A stored game."""

    position: str
    returns: Sequence[float] | None  # None if it was not played to its end


@cache
def seeded_play(game: Game) -> SeededPlay:
    """The digest and the checksum of some random games, which are the same each time."""
    groups = np.arange(_GAMES).reshape(-1, _GAMES if game.copyable else _FEW_AT_ONCE)
    lines, checksums = zip(*(each for seeds in groups for each in _play(game, seeds)), strict=True)
    return SeededPlay(hashlib.sha256(repr((game.move_names, lines)).encode()).hexdigest()[:8], sum(checksums))


def _play(game: Game, seeds: np.ndarray) -> list[tuple[str, float]]:
    batch, draws = GameBatch(game, len(seeds), seeds), [np.random.RandomState(seed) for seed in seeds]
    weights = np.random.RandomState(0).standard_normal(game.observation_spec.size)
    hashes, checksums = [hashlib.sha256() for _ in seeds], np.zeros(len(seeds))
    for _ in range(_MOST_PLIES):
        if not len(live := np.flatnonzero(~batch.states.done & batch.states.legal.any(axis=1))):
            break
        before = take(batch.states, live)
        seen = observe_states(game, before).reshape(len(live), -1)
        checksums[live] += np.nan_to_num(seen, posinf=0, neginf=0) @ weights
        batch.play(live, [draws[row].choice(np.flatnonzero(batch.states.legal[row])) for row in live])
        for number, (row, rewards) in enumerate(zip(live, batch.states.rewards[live], strict=True)):
            signs = (np.sign(rewards) * (np.abs(rewards) > _SMALLEST_REWARD)).astype(np.int8)
            hashes[row].update(bytes([before.seat[number] % 256]) + before.legal[number].tobytes() + signs.tobytes())
    returns = (" ".join(f"{round(each, 4):z.3g}" for each in row) for row in batch.returns.tolist())
    return [(f"{a.hexdigest()} {b}", float(c)) for a, b, c in zip(hashes, returns, checksums, strict=True)]


def sees_alike(one: float | None, other: float | None) -> bool:
    """Whether two checksums of observations agree. An unknown checksum agrees with any."""
    return one is None or other is None or bool(np.isclose(one, other, rtol=1e-5, atol=1e-2))


def plays_as_recorded(game: Game, games: Sequence[Recorded]) -> bool:
    """Whether the moves of stored games are all still legal, and lead to the same results."""
    records = iter(games)
    try:
        for batch in set_up(game, [parse_position(game, each.position or "-") for each in games]):
            for done, returns, record in zip(batch.states.done, batch.returns, records, strict=False):
                if record.returns is not None and not (done and _agree(returns, record.returns)):
                    return False
    except UsageError:
        return False
    return True


def _agree(returns: np.ndarray, recorded: Sequence[float]) -> bool:
    return len(returns) == len(recorded) and np.allclose(returns, recorded, _TOLERANCE, _TOLERANCE)
