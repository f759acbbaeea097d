"""A Game whose rules run in worker processes, reached by one host call for each batch.

A state on the device is the moves so far, with a seed for each. The workers' objects are only a cache of those, so a
state can be copied, saved and resumed like any other.
"""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, final

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import safetensors.numpy
from jax import Array
from jax.experimental.buffer_callback import buffer_callback

from zero.errors import BrokenCode, ZeroError
from zero.games.adapters.python_server import finished_states
from zero.games.game import Game, Opening, State, Symmetries
from zero.runtime.devices import cpu_cores
from zero.runtime.worker import Worker, WorkerFailure, ask_together
from zero.runtime.worker_main import Job, pack

_SERVER = "zero.games.adapters.python_server:GameServer"
_MOST_WORKERS = 16
_START_SECONDS, _DEFAULT_TIMEOUT = 120, 30  # the second is for one move


class Board(NamedTuple):
    moves: Array  # [max_plies] int32
    seeds: Array  # [max_plies + 1] uint32, for the start and for each move; [1] and unused without chance
    lane: Array  # [] uint32. A game stays with one worker, which has its positions.
    observation: Array
    cut_short: Array  # [] bool, by a time limit of the game's own


def python_game(name: str, reference: str, file: Path, options: dict[str, Any]) -> Game:
    job, advice = Job(_SERVER, reference, options, str(file)), "If it needs more, set `timeout`."
    workers = [Worker(job, _START_SECONDS, advice) for _ in range(min(cpu_cores(), _MOST_WORKERS))]
    try:
        game = PythonGame(name, workers, workers[0].start())
    except WorkerFailure as failure:
        raise BrokenCode(f"{name} failed. {failure}", "-") from None
    vars(game).update(game.facts["traits"])
    return game


@final
@dataclass(frozen=True, eq=False)
class PythonGame(Game):
    workers: list[Worker]
    facts: dict[str, Any]  # see `GameServer`
    failures: list[BaseException] = field(default_factory=list)

    __eq__, __hash__ = object.__eq__, object.__hash__
    on_host = True

    @property
    def move_names(self) -> tuple[str, ...]:
        return self.facts["move_names"]

    @property
    def max_plies(self) -> int:
        return self.facts["max_plies"]

    @cached_property
    def symmetries(self) -> Symmetries:
        return Symmetries(*self.facts["symmetries"]) if "symmetries" in self.facts else super().symmetries

    @property
    def opening(self) -> Opening:
        return Opening(self.facts["opening_plies"]) if "opening_plies" in self.facts else super().opening

    def init(self, key: Array) -> State:
        return self.init_if(jnp.bool_(True), key)

    def init_if(self, wanted: Array, key: Array) -> State:
        lane, seed = jax.random.bits(key, (2,))
        seeds = jnp.zeros(1 + self.chance * self.max_plies, jnp.uint32).at[0].set(seed if self.chance else 0)
        return self._state(jnp.zeros(self.max_plies, jnp.int32), seeds, lane, jnp.int32(0), wanted)

    def play(self, state: State, move: Array, key: Array) -> State:
        moves, seeds, lane, *_ = state.board
        if self.chance:
            seeds = seeds.at[state.ply + 1].set(jax.random.bits(key))
        live = state.legal[move] & ~state.done
        return self._state(moves.at[state.ply].set(move), seeds, lane, state.ply + 1, live)

    def observe(self, state: State) -> Array:
        return state.board.observation

    def capped(self, state: State) -> Array:
        return state.board.cut_short

    def picture(self, state: State) -> Any:
        return self._view("picture", state)

    def describe(self, state: State, seat: int) -> str | None:
        return self._view("describe", state, seat)

    def why_illegal(self, state: State, move: int) -> str | None:
        return self._view("why_illegal", state, move)

    def ending(self, state: State) -> str:
        return self._view("ending", state) or super().ending(state)

    def summary(self, state: State) -> str:
        return self._view("summary", state) or super().summary(state)

    def _view(self, method: str, state: State, *arguments: int) -> Any:
        """The result of the user's method of that name, or None if the class has no such method."""
        if method not in self.facts["views"]:
            return None
        moves, seeds, lane = state.board.moves[: state.ply], state.board.seeds[: state.ply + 1], state.board.lane
        worker = self.workers[lane % len(self.workers)]
        replies = self._ask("view", {worker: pack((method, arguments, moves, seeds))}, {worker: moves[None]})
        return msgspec.msgpack.decode(replies[worker])

    def _ask(self, method: str, requests: dict[Worker, bytes], lines: dict[Worker, Any]) -> dict[Worker, bytes]:
        """`lines` has the moves of each row of each request, to say where a failure was."""
        try:
            return ask_together(method, requests, self.facts.get("timeout", _DEFAULT_TIMEOUT))
        except WorkerFailure as failure:
            played = lines[failure.worker][failure.row : failure.row + 1, : failure.step].ravel()
            position = " ".join(self.move_names[move] for move in played) or "-"
            raise BrokenCode(f"{self.name} failed. {failure}", position) from None

    def raise_failure(self) -> None:
        if self.failures:
            first = self.failures[0]
            self.failures.clear()
            raise first

    def _state(self, moves: Array, seeds: Array, lane: Array, ply: Array, live: Array) -> State:
        shapes = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype), finished_states(self.facts, ()))
        if jax.default_backend() == "cpu":
            # `pure_callback` has large arguments copied by the very threads that wait for it, and then hangs.
            seen = buffer_callback(self._fill, shapes, vmap_method="broadcast_all")(moves, seeds, lane, ply, live)
        else:
            seen = jax.pure_callback(self._call, shapes, moves, seeds, lane, ply, live, vmap_method="broadcast_all")
        board = Board(moves, seeds, lane, seen["observation"], seen["cut_short"])
        return State(seen["seat"], seen["legal"], seen["rewards"], seen["done"], ply, board)

    def _fill(self, context: Any, outputs: dict[str, Any], *arrays: Any) -> None:
        for name, array in self._call(*arrays).items():
            np.asarray(outputs[name])[...] = array

    def _call(self, *arrays: Any) -> dict[str, np.ndarray]:
        """The host callback. Raising here would leave other devices waiting, so after a failure every game ends, and
        `raise_failure` reports the error."""
        moves, seeds, lanes, plies, live = map(np.asarray, arrays)
        batch, seen = live.shape, finished_states(self.facts, (live.size,))
        moves, seeds, plies = moves.reshape(live.size, -1), seeds.reshape(live.size, -1), plies.ravel()
        width = plies.max()
        lines = np.column_stack([lanes.ravel(), plies, live.ravel(), moves[:, :width], seeds[:, : width + 1]])
        new = np.append(True, (lines[1:] != lines[:-1]).any(axis=1))  # batches are padded with repeats
        lanes, asked = lanes.ravel() % len(self.workers), new & live.ravel()
        shares = {self.workers[n]: np.flatnonzero(asked & (lanes == n)) for n in np.unique(lanes[asked])}
        requests = {
            worker: safetensors.numpy.save(
                {"plies": plies[rows], "moves": moves[rows, :width], "seeds": seeds[rows, : width + 1]}
            )
            for worker, rows in shares.items()
        }
        try:
            played = {worker: moves[rows, :width] for worker, rows in shares.items()}
            for worker, reply in self._ask("states", {} if self.failures else requests, played).items():
                for name, part in safetensors.numpy.load(reply).items():
                    seen[name][shares[worker]] = part
        except (ZeroError, OSError) as error:
            self.failures.append(error)
        originals = slice(None) if new.all() else np.flatnonzero(new)[np.cumsum(new) - 1]
        return {name: whole[originals].reshape(batch + whole.shape[1:]) for name, whole in seen.items()}
