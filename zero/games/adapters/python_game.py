"""A Game whose rules run in worker processes, reached by one host call for each batch.

A state on the device is the moves so far, with a seed for each. The workers' objects are only a cache of those, so a
state can be copied, saved and resumed like any other.
"""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, final

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jax import Array, lax

from zero.errors import BrokenCode, UsageError, ZeroError
from zero.games.adapters.python_protocol import CUT_SHORT, FEN_WORD, GOING, record_fields, record_size
from zero.games.game import Game, Opening, State, Symmetries
from zero.runtime.devices import AXIS, cpu_cores
from zero.runtime.host_call import HostCall, raise_interruption
from zero.runtime.worker import Worker, WorkerFailure, ask_together
from zero.runtime.worker_main import Job, pack

_SERVER = "zero.games.adapters.python_server:GameServer"
_MOST_WORKERS = 16
_NO_LINE = 2**32 - 1  # in place of a line's length: the workers are not asked, and the game is over
_START_SECONDS, _DEFAULT_TIMEOUT = 120, 30  # the second is for one move


class Board(NamedTuple):
    moves: Array  # [max_plies] int32
    seeds: Array  # [max_plies + 1] uint32, for the start and for each move; [1] and unused without chance
    lane: Array  # [] uint32. A game stays with one worker, which has its positions.
    observation: Array
    cut_short: Array  # [] bool, by a time limit of the game's own
    information_state: Any = None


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
    _anew = False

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
        if AXIS in jax.sharding.get_abstract_mesh().manual_axes:  # so that no device waits for another's workers
            lane += lax.axis_index(AXIS).astype(lane.dtype) - lane % lax.axis_size(AXIS)
        seeds = jnp.zeros(1 + self.chance * self.max_plies, jnp.uint32).at[0].set(seed if self.chance else 0)
        return self._state(jnp.zeros(self.max_plies, jnp.int32), seeds, lane, jnp.int32(0), wanted)

    def play(self, state: State, move: Array, key: Array) -> State:
        moves, seeds, lane, *_ = state.board
        if self.chance:
            seeds = seeds.at[state.ply + 1].set(jax.random.bits(key))
        live = state.legal[move] & ~state.done
        return self._state(moves.at[state.ply].set(move), seeds, lane, state.ply + 1, live)

    def at_fen(self, start: State, fen: str) -> State:
        """The FEN is part of the line, so that any worker can get back to the state."""
        words = [FEN_WORD + int.from_bytes(fen[n : n + 3].encode(), "little") for n in range(0, len(fen) + 3, 3)]
        if len(words) >= self.max_plies:
            raise UsageError(f"With so low a max_plies, {self.name} cannot start from a FEN.")
        line = np.pad(np.array(words, np.int32), (0, self.max_plies - len(words)))
        return self._state_at(line, start.board.seeds, start.board.lane, np.int32(len(words)), True)

    @cached_property
    def _state_at(self) -> Any:
        return jax.jit(self._state)

    def observe(self, state: State) -> Array:
        return state.board.observation

    def information_state(self, state: State) -> Array:
        return state.board.information_state

    def without_recall(self) -> Game:
        vars(twin := copy.copy(self))["has_information_state"] = False
        vars(twin).pop("_host_call", None)
        return twin

    def capped(self, state: State) -> Array:
        return state.board.cut_short

    def picture(self, state: State) -> Any:
        return self._view("picture", state)

    def piece_kinds(self, state: State) -> Any:
        return self._view("piece_kinds", state)

    def caption(self, state: State) -> str | None:
        return self._view("caption", state)

    def final_view(self, state: State) -> tuple[int, np.ndarray] | None:
        seat, seen = self._view("final_view", state)
        return seat, np.frombuffer(seen, self.facts["observation_dtype"])

    def name_move(self, state: State, move: int) -> str | None:
        return self._view("name_move", state, int(move))

    def describe(self, state: State, seat: int) -> str | None:
        return self._view("describe", state, seat)

    def describe_move(self, state: State, before: State, move: int, seat: int) -> str | None:
        return self._view("describe_move", state, move, seat)

    def why_illegal(self, state: State, move: int) -> str | None:
        return self._view("why_illegal", state, move)

    def ending(self, state: State) -> str:
        return self._view("ending", state) or super().ending(state)

    def summary(self, state: State) -> str:
        return self._view("summary", state) or super().summary(state)

    def time_methods(self) -> dict[str, float]:
        worker = self.workers[0]
        return msgspec.msgpack.decode(self._ask("timings", {worker: b""}, {worker: np.zeros((0, 0))})[worker])

    def _view(self, method: str, state: State, *arguments: int) -> Any:
        """The result of the user's method of that name, or None if the class has no such method."""
        if method not in self.facts["views"]:
            return None
        row = self._row(np, state.board.moves, state.board.seeds, state.board.lane, state.ply, True)
        worker, line = self.workers[row[0] % len(self.workers)], row[2 : 2 + row[1]].tobytes()
        return msgspec.msgpack.decode(
            self._ask("view", {worker: pack((method, arguments, line))}, {worker: row[None]})[worker]
        )

    def _ask(self, method: str, requests: dict[Worker, bytes], rows: dict[Worker, Any]) -> dict[Worker, bytes]:
        """`rows` are those of each request, to say where a failure was."""
        try:
            return ask_together(method, requests, self.facts.get("timeout", _DEFAULT_TIMEOUT))
        except WorkerFailure as failure:
            played = rows[failure.worker][failure.row : failure.row + 1, 2 + self.chance :: 1 + self.chance]
            moves = (move for move in played.ravel()[: failure.step] if move < FEN_WORD)
            position = " ".join(self.move_names[move] for move in moves) or "-"
            raise BrokenCode(f"{self.name} failed. {failure}", position) from None

    def raise_failure(self) -> None:
        raise_interruption()
        if self.failures:
            first = self.failures[0]
            self.failures.clear()
            raise first

    @contextmanager
    def playing_anew(self) -> Iterator[None]:
        vars(self)["_anew"] = True
        try:
            yield
        finally:
            vars(self)["_anew"] = False

    def _row(self, numpy: Any, moves: Any, seeds: Any, lane: Any, ply: Any, live: Any) -> Any:
        """A request's row, made with NumPy or with JAX."""
        line, length = moves.astype(np.uint32), numpy.asarray(ply, np.uint32)
        if self.chance:
            line, length = numpy.append(seeds[:1], numpy.stack([line, seeds[1:]], axis=1)), 2 * length + 1
        return numpy.append(numpy.stack([lane, numpy.where(live, length, np.uint32(_NO_LINE))]), line)

    def _state(self, moves: Array, seeds: Array, lane: Array, ply: Array, live: Array) -> State:
        row, shape = self._row(jnp, moves, seeds, lane, ply, live), jax.ShapeDtypeStruct((self._record_size,), np.uint8)
        if jax.default_backend() == "cpu":
            # `pure_callback` has large arguments copied by the very threads that wait for it, and then hangs.
            record = self._host_call(row)
        else:
            record = jax.pure_callback(self._call, shape, row, vmap_method="broadcast_all")
        status, seat, rewards, observation, legal, earlier = _unpacked(record, self.facts)
        earlier = earlier if self.has_information_state else None
        board = Board(moves, seeds, lane, observation, status == CUT_SHORT, earlier)
        return State(seat.astype(jnp.int32), legal, rewards, status != GOING, ply, board)

    @cached_property
    def _record_size(self) -> int:
        return record_size(self.facts)

    @cached_property
    def _host_call(self) -> HostCall:
        return HostCall(self._fill, self._record_size)

    def _call(self, rows: Any) -> np.ndarray:
        self._fill(records := np.zeros((*rows.shape[:-1], self._record_size), np.uint8), np.asarray(rows))
        return records

    def _fill(self, output: np.ndarray, batch: np.ndarray) -> None:
        """The host callback. Raising here would leave other devices waiting, so after a failure every game ends, and
        `raise_failure` reports the error."""
        records, rows = output.reshape(-1, self._record_size), batch.reshape(-1, batch.shape[-1])
        if self.failures or not len(asked := np.flatnonzero(rows[:, 1] != _NO_LINE)):
            return
        lanes, width = rows[asked, 0] % len(self.workers), 2 + int(rows[asked, 1].max())
        shares = {self.workers[n]: asked[lanes == n] for n in sorted(set(lanes.tolist()))}
        tables = {worker: rows[share, :width] for worker, share in shares.items()}
        header = np.array([width, self._anew], np.uint32).tobytes()
        try:
            replies = self._ask(
                "states", {worker: header + table.tobytes() for worker, table in tables.items()}, tables
            )
        except (ZeroError, OSError) as error:
            self.failures.append(error)
            return
        for worker, reply in replies.items():
            records[shares[worker]] = np.frombuffer(reply, np.uint8).reshape(-1, self._record_size)


def _unpacked(record: Array, facts: dict[str, Any]) -> Iterator[Any]:
    for dtype, shape in record_fields(facts).values():
        part, record = jnp.split(record, [dtype.itemsize * math.prod(shape)])
        yield (part != 0 if dtype.kind == "b" else part.view(dtype)).reshape(shape)
