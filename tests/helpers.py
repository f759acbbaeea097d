import contextlib
import io
import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jax
import numpy as np
import psutil
import pytest
from hypothesis import strategies as st

from zero.arena.ladders.conditions import conditions_of
from zero.cli.app import main
from zero.games.batch import GameBatch, take
from zero.games.catalog import ADAPTER_VERSION, make_game
from zero.games.positions import parse_position
from zero.recipes.encoded import standard_view
from zero.registry.identities import PlayerIdentity
from zero.registry.records import Rating, RatingListKey
from zero.storage.checkpoints import save_checkpoint
from zero.storage.ladder import Ladder, Rung
from zero.storage.manifest import Budget, Cost, Manifest, NetworkSpec, RunInfo, Segment
from zero.storage.recipe import SEARCH_VERSION
from zero.storage.weights import digest
from zero.trainer.algorithms import LEARNERS
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import resolve
from zero.trainer.runner.spec import LearnerSpec

ROOT = Path(__file__).parents[1]
FIXTURES, EXAMPLES = ROOT / "tests" / "fixtures", ROOT / "examples"
ZERO = [sys.executable, "-m", "zero"]
GNUGO = shutil.which("gnugo") or shutil.which("/usr/games/gnugo")
needs_gnugo = pytest.mark.skipif(not GNUGO, reason="needs GNU Go (apt-get install gnugo)")

# Every test that can uses these settings, so that they share compiled code.
TINY = {"channels": 16, "sims": 4, "parallel_games": 16, "batch_size": 32, "replay_size": 2048}


def tiny(algorithm):
    """Likewise, for any learner."""
    wanted = TINY | {"moves_per_iteration": 16, "rollout_moves": 8, "unroll": 2}
    return {key: value for key, value in wanted.items() if key in LEARNERS[algorithm].Settings.__struct_fields__}


# Of go7. Black has the five columns on the left, where White's B4 is dead. That is B+13.5, and as it stands White wins.
DEAD_STONE = "E1 F1 E2 F2 E3 F3 E4 F4 E5 F5 E6 F6 E7 F7 C4 B4 B3 pass B5 pass"


def flags(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


TINY_FLAGS = flags(TINY)


def request(name="run", **changes):
    return Request(**{"game": "tictactoe", "name": name, "settings": TINY, "rate": False} | changes)


def flip_a_bit(path, at=0.75):
    data = bytearray(path.read_bytes())
    data[int(len(data) * at)] ^= 1
    path.write_bytes(data)


def harm_weights(checkpoint_folder):
    largest = max((checkpoint_folder / "weights").rglob("d/*"), key=lambda path: path.stat().st_size)
    flip_a_bit(largest, at=0.25)  # the arrays come first, and then an index that Orbax never reads


def shared_file(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"needs the outside data in ../shared/data/{name}")
    return path


def encoded(name):
    """The game as an agent with its usual recipe sees it."""
    return standard_view(make_game(name))


def preset(name, devices, algorithm="alphazero", seconds=60, **given):
    return resolve(algorithm, make_game(name), devices, Budget(seconds), {}, given)


def compiled_learner(algorithm, name, devices, seconds=60, **changes):
    settings = preset(name, devices, algorithm, seconds) | changes
    return LearnerSpec(name, ADAPTER_VERSION, algorithm, settings, SEARCH_VERSION, 0, ()).compile(devices)


def choices(games, plies):
    """A strategy for [games, plies] numbers, each of which picks one of the legal moves: see `chosen_moves`."""
    size = games * plies
    return st.binary(min_size=size, max_size=size).map(lambda data: np.frombuffer(data, np.uint8).reshape(games, -1))


def chosen_moves(states, rows, drawn):
    legal = states.legal[rows]
    places = drawn[rows, states.ply[rows]] % legal.sum(axis=1)
    return np.argmax(legal.cumsum(axis=1) > places[:, None], axis=1)


def played(game, *positions):
    """GameBatch at these positions, each as far as it is legal."""
    batch = GameBatch(game, len(positions))
    batch.replay([parse_position(game, position).moves for position in positions])
    return batch


def state_after(game, position):
    batch = played(game, position)
    assert len(batch.moves[0]) == len(parse_position(game, position).moves), "the test's own moves are illegal"
    return take(batch.states, 0)


def names(game, mask):
    return {game.move_names[move] for move in np.flatnonzero(mask)}


def random_legal(states, rows, rng):
    return np.argmax(states.legal[rows] * (1 + rng.random(states.legal[rows].shape)), axis=1)


def add_run(
    registry, name, game="connect4", iterations=(1, 2, 4), status="finished", config=None, weights=None, seed=0
):
    """A run in the database alone, unless it is given `weights`. An iteration takes ten seconds on two cores."""
    origin = RunInfo(name, name, game, 1, 1, "alphazero", config or {"sims": 8}, seed, "0.1.0", "0.7.2")
    run = registry.runs.create(name, origin, status, Budget(60))
    costs = (Cost(n, 100 * n, 2000 * n, (Segment("cpu", "cpu", 2, 1, 10.0 * n),)) for n in iterations)
    sha256 = digest(weights) if weights else ""
    checkpoints = [
        registry.runs.add_checkpoint(run, cost, run.checkpoint_folder(cost.iteration), sha256) for cost in costs
    ]
    for each in checkpoints if weights else ():
        manifest = Manifest(1, origin, each.cost, sha256, earlier_network=NetworkSpec("dense", 0, 1))
        save_checkpoint(registry.home / each.path, manifest, weights)
    return checkpoints


def add_rated_run(registry, name, elos, seed=0, ladder=None, **config):
    """Of connect4, with no games. `elos` are by iteration, each within ±50."""
    checkpoints = add_run(registry, name, iterations=elos, config=config, seed=seed)
    list_id = registry.results.open_list(RatingListKey("connect4", 1, "none"))
    identities = [
        PlayerIdentity(None, None, "random", 1),
        *(PlayerIdentity(each.id, 32, None, 1) for each in checkpoints),
    ]
    ratings = [Rating(0, 0, 0, 20), *(Rating(elo, elo - 50, elo + 50, 20) for elo in elos.values())]
    registry.results.save_ratings(dict(zip(registry.results.enter(list_id, identities), ratings, strict=True)), ladder)
    return checkpoints[0].run


def made_up_ladder(elos, landmarks=()):
    """For connect4, with no weights."""
    rungs = (Rung(int(elo), 20, network=f"{number:064x}") if number else Rung() for number, elo in enumerate(elos))
    return Ladder(1, "test", 1, "connect4", conditions_of(make_game("connect4")), tuple(rungs), 0, "", landmarks)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def zero(*words, typed=""):
    """The command line, in this process."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", ["zero", *map(str, words)]),
        mock.patch("sys.stdin", io.StringIO(typed)),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stopped,
    ):
        main()
    return Result(stopped.value.code or 0, out.getvalue(), err.getvalue())


def assert_plays_as(name, positions, views, tolerance=1e-4):
    Path("positions.txt").write_text("\n".join(positions))
    for sims, recorded in views.items():
        found = zero("analyze", name, "--positions", "positions.txt", "--sims", sims, "--json").json
        for new, old in zip(found, recorded, strict=True):
            # On a symmetric board, rounding decides between moves that are each other's image, and search then
            # spends its visits on the one or the other.
            shares, old_shares = (
                sorted(each["policy"].values()) if int(sims) else each["policy"] for each in (new, old)
            )
            assert shares == pytest.approx(old_shares, abs=tolerance)
            assert new["value"] == pytest.approx(old["value"], abs=tolerance)
            assert new["policy"][new["move"]] == pytest.approx(old["policy"][old["move"]], abs=tolerance)


def operations(exported):
    """Its MLIR without the source locations, which name whatever function first traced a part of it."""
    return "\n".join(line for line in exported.mlir_module().splitlines() if not line.startswith("#loc"))


def part_of(new, old):
    """`new` without the fields that were added since `old`."""
    if isinstance(old, list):
        return [part_of(a, b) for a, b in zip(new, old, strict=True)]
    return {key: part_of(new[key], value) for key, value in old.items()} if isinstance(old, dict) else new


def as_listed_now(row):
    """A row of `zero ls` that an earlier release printed. It had a forecast's fields, and a mean return under `elo`."""
    row = {key: value for key, value in row.items() if not key.startswith(("forecast", "outlook"))}
    for key in [key for key in row if "elo" in key and row["scale"] == "return"]:
        row[key.replace("elo", "mean_return")], row[key] = row[key], None
    return row


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def stored_games(registry):
    return [game for pool in registry.results.rating_lists() for game in registry.results.games(pool)]


def survivors():
    """Those of the processes in the file `pids` that still run."""
    alive = []
    for pid in map(int, Path("pids").read_text().split()):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            psutil.wait_procs([process], timeout=0.2)  # a killed grandchild may take a moment
            alive += [pid] * (process.status() != psutil.STATUS_ZOMBIE)
    return alive


def refuse_as_a_tpu_does(*_):
    raise jax.errors.JaxRuntimeError("RESOURCE_EXHAUSTED: XLA:TPU compile permanent error. Ran out of memory in hbm.")
