"""The device's part of a search whose tree is on the host: it makes a batch of moves, and evaluates what follows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.batch import raise_failure, step_batch, take
from zero.games.game import State, select
from zero.games.not_finite import explain_not_finite
from zero.networks.muzero import MuZeroNetwork
from zero.networks.network import Network, Prediction, evaluate
from zero.recipes.encoded import EncodedGame
from zero.runtime.devices import in_full_precision
from zero.search.gumbel import evaluate_leaves
from zero.search.muzero import in_model, learned_rules

_STAY = -1  # in place of a move, to evaluate a root


class Leaf(NamedTuple):
    position: bytes  # a state and its logits, which `Evaluator` can read. A million small arrays would be slow.
    seat: int
    rewards: list[float]  # by seat, of the move that led here
    values: list[float]  # by seat
    is_terminal: bool  # its values are exact, so search goes no deeper


class Evaluator:
    """One compiled program for a game and a shape of network, whatever the search's length."""

    def __init__(self, game: EncodedGame, network: Network, batch_size: int, rng: np.random.Generator) -> None:
        self.game, self.batch_size, self._network, self._rng = game, batch_size, network, rng

    def root(self, state: State) -> Leaf:
        """Evaluates the root. Call this first: it fixes the layout in which states are packed."""
        start = jax.device_get(_start(self.game, self._network, take(state, None)))
        arrays, self._structure = jax.tree.flatten(start)
        fields = [(str(n), array.dtype, array.shape[1:]) for n, array in enumerate(arrays)]
        self._layout = np.dtype([*fields, ("logits", np.float32, (self.game.num_moves,))])
        return self.expand(self._packed(start, np.zeros((1, self.game.num_moves))), [_STAY])[0]

    def expand(self, parents: Sequence[bytes], moves: Sequence[int]) -> list[Leaf]:
        """Plays and evaluates one move from each parent, at most `batch_size` at a time."""
        spare = self.batch_size - len(moves)
        states, padded = self._states([*parents, *[parents[-1]] * spare]), np.array([*moves, *[moves[-1]] * spare])
        key = self._rng.integers(2**32, size=2, dtype=np.uint32)
        found = _expand(self.game, self._network, states, padded.astype(np.int32), key)
        states, logits, values, is_terminal = jax.tree.map(np.asarray, found)
        raise_failure(self.game)
        if not (np.isfinite(values).all() and np.isfinite(states.rewards).all()):
            raise explain_not_finite(self.game)
        columns = (each[: len(moves)].tolist() for each in (states.seat, states.rewards, values, is_terminal))
        return list(map(Leaf, self._packed(states, logits), *columns))

    def logits(self, position: bytes) -> np.ndarray:
        """The logits packed in a position. Moves that are not candidates have MASKED."""
        return np.frombuffer(position, np.float32, offset=len(position) - 4 * self.game.num_moves)

    def are_alike(self, one: bytes, other: bytes) -> bool:
        """Whether two positions have the same seat and board. Legal moves are left out: only a root's are exact."""
        states = self._states([one, other])
        return all((array[0] == array[1]).all() for array in jax.tree.leaves((states.seat, states.board)))

    def _packed(self, states: State, logits: np.ndarray) -> list[bytes]:
        rows = np.empty(len(logits), self._layout)
        for name, array in zip(rows.dtype.names or (), [*jax.tree.leaves(states), logits], strict=True):
            rows[name] = array
        return rows.view(f"V{rows.itemsize}").tolist()

    def _states(self, positions: Sequence[bytes]) -> State:
        rows = np.frombuffer(b"".join(positions), self._layout)
        return jax.tree.unflatten(self._structure, [rows[name].copy() for name in (rows.dtype.names or ())[:-1]])


@partial(jax.jit, static_argnums=0)
@in_full_precision
def _start(game: EncodedGame, network: Network, states: State) -> State:
    if isinstance(network, MuZeroNetwork):
        return in_model(game, network, states)
    return jax.vmap(game.for_search)(states)


@partial(jax.jit, static_argnums=0)
@in_full_precision
def _expand(game: EncodedGame, network: Network, parents: State, moves: Array, key: Array) -> tuple[Any, ...]:
    predict: Callable[[State], Prediction] = partial(evaluate, game, network)
    if isinstance(network, MuZeroNetwork):
        game, predict = learned_rules(game, network)
    stepped = step_batch(game, parents, moves.clip(min=0), jax.random.wrap_key_data(key))
    states = jax.vmap(select)(moves == _STAY, parents, stepped)
    logits, values, is_terminal = evaluate_leaves(game, predict, states)
    return states, logits, jax.vmap(jnp.roll)(values, states.seat), is_terminal
