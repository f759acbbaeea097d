"""A user's bot as a Player. Its code runs in worker processes, where `bot_server` calls it."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import final

import msgspec
import numpy as np
import safetensors.numpy

from zero.errors import BrokenCode, Damaged, UsageError, ZeroError
from zero.games.batch import History, observe_states
from zero.games.game import Game, State
from zero.players.digests import bot_digest
from zero.players.loading import load_weights
from zero.players.player import MOST_PROCESSES, Choice, Player
from zero.players.spec import BotSpec, CheckpointSpec
from zero.recipes.encoded import encode, standard_view
from zero.registry import Registry
from zero.runtime import usercode
from zero.runtime.devices import cpu_cores
from zero.runtime.worker import Worker, WorkerFailure, ask_together
from zero.runtime.worker_main import Job

_SERVER = "zero.players.bot_server:BotServer"
_LEAST_START_SECONDS = 30  # it may import a large library


@final
class BotPlayer(Player):
    batch_size = 1

    def __init__(self, spec: BotSpec, name: str | None = None) -> None:
        """Starts one process at once, so that a class that cannot be made is refused before any game."""
        self._spec, self._name, self._workers = spec, name or spec.name, list[Worker]()
        self._add_worker()

    def act(self, game: Game, states: State, histories: Sequence[History], rng: np.random.Generator) -> Choice:
        if any(history.fen for history in histories):
            raise UsageError(f"{self._name} is told only the moves from the usual start, so it cannot play from a FEN.")
        while len(self._workers) < min(len(histories), cpu_cores(), MOST_PROCESSES):
            self._add_worker()
        seen = encode(game, self._encoder) if self._encoder else standard_view(game)
        observations, seeds = observe_states(seen, states), rng.integers(2**63, size=len(histories))
        parts = np.array_split(np.arange(len(histories)), min(len(histories), len(self._workers)))
        shares = dict(zip(self._workers, parts, strict=False))

        def request(rows: np.ndarray) -> bytes:
            names = game.move_names
            positions = [
                {
                    "legal": [names[move] for move in np.flatnonzero(states.legal[row])],
                    "moves": None if game.hidden_information else [names[move] for move in histories[row].moves],
                    "seat": int(states.seat[row]),
                    "seed": [int(seeds[row]), len(histories[row].moves)],
                }
                for row in rows
            ]
            return msgspec.msgpack.encode((positions, safetensors.numpy.save({"observations": observations[rows]})))

        try:
            requests = {worker: request(rows) for worker, rows in shares.items()}
            replies = ask_together("moves", requests, self._spec.timeout)
        except WorkerFailure as failure:
            rows = shares[failure.worker]
            position = histories[rows[min(failure.row, len(rows) - 1)]].text(game)
            raise BrokenCode(f"{self._name} failed. {failure}", position) from None
        names = (name for reply in replies.values() for name in msgspec.msgpack.decode(reply))
        return Choice.of_moves(game, np.array([game.move_numbers[name] for name in names], np.int32))

    def close(self) -> None:
        """Stops the bot's processes. The next move starts them again."""
        while self._workers:
            self._workers.pop().stop()

    def _add_worker(self) -> None:
        spec = self._spec
        job = Job(_SERVER, spec.reference, spec.options, str(spec.file))
        worker = Worker(job, max(spec.timeout, _LEAST_START_SECONDS), "If it needs longer, raise --engine-timeout.")
        self._workers.append(worker)
        try:
            facts = worker.start()
            self.stochastic, self._encoder = facts["stochastic"], facts["encoder"]
        except WorkerFailure as failure:
            raise BrokenCode(f"{self._name} could not start. {failure}") from None
        if bot_digest(spec.file, {}) != spec.source_digest:  # or its games would count for the wrong player
            self.close()
            raise ZeroError(f"{self._name} was changed while it played. Run the command again.")


def tracked_player(registry: Registry, spec: CheckpointSpec) -> BotPlayer:
    """A tracked run's checkpoint plays as a bot: the user's class, made with a copy of the checkpoint's file."""
    info = spec.checkpoint.run.info
    code = usercode.split(reference := registry.sources.own_code(info).reference)
    if code is None:
        raise Damaged(f"{spec.name} is damaged: its player {reference!r} is no class.")
    ((name, data),) = load_weights(registry, spec.checkpoint)[1].items()
    folder, source = Path(tempfile.mkdtemp(prefix="zero-")), usercode.find_file(code.place)
    try:
        (folder / name).write_bytes(data.tobytes())
        digest = bot_digest(source, {})
        bot = BotSpec(reference, source, {"file": str(folder / name)}, digest, digest, spec.timeout)
        player = BotPlayer(bot, spec.name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(player, shutil.rmtree, folder, ignore_errors=True)
    return player
