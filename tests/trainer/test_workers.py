"""Real Dask processes on 127.0.0.1."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster, Security

import zero as api
from helpers import FIXTURES, TINY_FLAGS, ZERO, tiny, zero
from zero.games.catalog import make_game
from zero.runtime.devices import cpu_cores
from zero.trainer.replay import ring
from zero.trainer.selfplay import Transition
from zero.trainer.workers.cluster import Cluster, local
from zero.trainer.workers.episodes import EpisodeQueue
from zero.trainer.workers.messages import Result, Task, pack
from zero.trainer.workers.pool import Weights, WorkerPool

pytestmark = pytest.mark.slow

RECORD = [("game", int), ("ply", int), ("done", bool), ("capped", bool), ("bootstrap", bool)]


def lines(rng, first, moves, longest):
    """[moves, 3 slots] of games whose numbers start at `first`."""
    rows = []
    for slot in range(3):
        games = [(first + 1000 * slot + n, rng.integers(1, longest)) for n in range(moves)]
        rows.append([(game, ply, ply == length - 1, 0, 0) for game, length in games for ply in range(length)][:moves])
    return np.ascontiguousarray(np.array(rows, RECORD).T)


@pytest.mark.parametrize(("game", "longest"), [("tictactoe", 9), (f"{FIXTURES / 'lever.py'}:Lever", 400)])
def test_each_slot_gets_games_in_a_row_however_they_arrive(game, longest):
    rng, queue, dealt = np.random.default_rng(0), EpisodeQueue(make_game(game), 4), []
    unsent = [lines(rng, 10_000 * actor, 600, longest) for actor in range(2)]
    while any(map(len, unsent)):
        actor, count = rng.integers(2), rng.integers(1, 20)
        queue.add(actor, unsent[actor][:count])
        unsent[actor] = unsent[actor][count:]
        while (moves := queue.take(1)) is not None:
            dealt.append(moves[0])
    dealt = np.array(dealt)
    before, after = dealt[:-1], dealt[1:]
    assert (before["done"] | ((after["game"] == before["game"]) & (after["ply"] == before["ply"] + 1))).all()
    assert len(set(dealt[["game", "ply"]].ravel().tolist())) == dealt.size > 2400
    assert (dealt["capped"] == dealt["bootstrap"]).all() and dealt["capped"].any() == (longest > 128)


def test_a_cut_truncates_only_the_games_that_go_on():
    done, no = np.array([[0, 1, 0], [0, 0, 0]], bool), np.zeros((2, 3), bool)
    cut = ring.cut(Transition._make([None] * len(Transition._fields))._replace(done=done, capped=no, bootstrap=no), 4)
    assert cut.done.tolist() == [[0, 1, 0]] * 2 and cut.bootstrap.tolist() == cut.capped.tolist() == [
        [0] * 3,
        [0, 1, 0],
    ]


class InstantCluster:
    """Its workers answer at once, and count their tasks in their games."""

    address, present, is_local = "here", None, False

    def workers(self):
        return self.present

    def submit(self, worker, function, *arguments):
        future = Future()
        if function.__name__ == "play":
            games = (msgspec.msgpack.decode(arguments[1], type=Task).games or b"") + b"."
            future.set_result(msgspec.msgpack.encode(Result("cpu", games, pack([np.zeros(1)] * 4))))
        else:
            future.set_result(api.__version__)
        return future


def test_stale_work_is_dropped_and_a_newcomer_goes_on_with_the_games(monkeypatch):
    monkeypatch.setattr("zero.trainer.workers.pool._ROLL_CALL_SECONDS", -1)
    cluster, said = InstantCluster(), []
    pool = WorkerPool(cluster, None, 5, said.append)

    def turn(staleness):
        pool.dispatch(lambda: Weights(b"", 100), 0)
        return [(each.result.games, each.staleness) for each in pool.deliveries(100 + staleness)]

    cluster.present = {"a": "first"}
    assert [turn(each) for each in (0, 0, 5, 6, 1)] == [[], [], [(b".", 5)], [], [(b"..", 1)]]
    assert [each["stale_share"] for each in pool.take_measures()] == [0, 1, 0]
    cluster.present = {}
    assert turn(0) == turn(0) == [] and len(said) == 1 and "no workers" in said[0]
    cluster.present = {"b": "second"}
    assert [turn(0) for _ in range(3)][-1] == [(b"...", 0)]


def test_a_local_worker_that_cannot_play_ends_the_run():
    cluster = InstantCluster()
    cluster.present, cluster.is_local = {"a": "first"}, True
    pool = WorkerPool(cluster, None, 5, print)

    def submit(worker, function, *arguments):
        (future := Future()).set_result(function(*arguments))
        return future

    cluster.submit = submit
    pool.introduce(Weights(b"", 0))
    with pytest.raises(api.ZeroError, match="It cannot play: ValidationError"):
        list(pool.deliveries(0))


def test_a3c_learns_with_workers_that_listen_only_on_loopback_and_end_with_it():
    seen, processes = set(), set()

    def look(_):
        processes.update(each for each in psutil.Process().children(recursive=True) if each not in earlier)
        for each in (psutil.Process(), *processes) if not seen else ():
            seen.update(c.laddr.ip for c in each.net_connections() if c.status == psutil.CONN_LISTEN)

    earlier, settings = psutil.Process().children(recursive=True), tiny("a3c") | {"learning_rate": 0.01}
    game = f"{FIXTURES / 'lever.py'}:Lever"
    row = api.train(game, algo="a3c", workers=2, iterations=60, settings=settings, callback=look, quiet=True)
    assert row.mean_return == 8 and seen == {"127.0.0.1"}
    assert row.device_hours * 3600 == pytest.approx(min(3, cpu_cores()) * row.train_seconds, rel=0.1)
    assert len(processes) >= 3 and all(each.status() == "zombie" for each in psutil.wait_procs(processes, 2)[1])


def test_every_worker_is_listed_though_dask_s_own_cache_holds_five(monkeypatch):
    """Before Dask 2026.11, a periodic refresh could overwrite the answer of `scheduler_info`."""
    places = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=7, processes=False, **places) as own, Client(own, set_as_default=False) as client:
        monkeypatch.setattr(client, "scheduler_info", lambda n_workers: own.scheduler.identity(n_workers=5))
        assert sorted(Cluster(client).workers().values()) == list("0123456")


def test_a_local_cluster_and_its_workers_answer_only_to_their_own_certificate():
    with local(1) as cluster:
        while not (workers := list(cluster.workers())):
            time.sleep(0.1)
        assert cluster.submit(workers[0], abs, -1).result() == 1
        assert all(each.startswith("tls://127.0.0.1:") for each in (cluster.address, *workers))
        stranger = Security.temporary()
        stranger.tls_ca_file = cluster._client.security.tls_ca_file  # it trusts the cluster, and is not known to it
        for address, security in ((cluster.address, stranger), (cluster.address.replace("tls:", "tcp:"), None)):
            with pytest.raises(OSError):
                Client(address, timeout=1, security=security, set_as_default=False)


def test_a_run_outlives_its_workers_and_goes_on_without_any(registry):
    shutil.copy(FIXTURES / "lever.py", "lever.py")
    train = ["train", "lever.py:Lever", "--name", "run", "--no-rate", *TINY_FLAGS, "--set", "learning_rate=0.02"]
    with ExitStack() as stack:

        def start(*command, **options):
            process = stack.enter_context(subprocess.Popen(command, start_new_session=True, text=True, **options))
            stack.callback(kill, process)
            return process

        def kill(process):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        def worker(*more):
            local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--no-nanny")
            return start(sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads", "1", *local, *more)

        def hear(text):
            assert any(text in line for line in learner.stderr), text

        def train_on(iterations):
            goal = len(registry.runs.metrics(registry.runs.named("run"))) + iterations
            while len(registry.runs.metrics(registry.runs.named("run"))) < goal:
                with pytest.raises(subprocess.TimeoutExpired):
                    learner.wait(0.1)

        options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
        address = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=options))
        address = address.scheduler_address
        learner = start(*ZERO, *train, "--iterations", "100000", "--cluster", address, stderr=subprocess.PIPE)
        hear("There are no workers")
        Path("lever.py").rename("elsewhere")  # so it must come from the learner
        worker("--name", "old", "--preload", "import zero; zero.__version__ = '0.0.1'")
        first = worker()
        hear("The worker old is refused. It has zero 0.0.1")
        train_on(3)
        kill(first)
        hear("There are no workers")
        worker()
        train_on(10)
        learner.send_signal(signal.SIGINT)
        hear(f"--cluster {address}")
        assert learner.wait() == 130

    Path("elsewhere").rename("lever.py")
    (saved,) = api.list_agents()
    assert zero(*train, "--iterations", saved.iteration + 1).status == 0
    shown = api.show_run("run")
    assert [bool(each.worker_seconds) for each in shown.hardware] == [True, False]
    assert 0 < max(each.get("staleness", 0) for each in shown.metrics) <= 1000
    assert api.run_arena("lever.py:Lever", "run", sims=0, games=16)[0].mean_return == 8


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--algo", "ppo", "--workers", "2"], "These take workers: alphazero, muzero, mmd, a3c, dqn."),
        (["--workers", "0"], "from 1 to 256"),
        (["--workers", "2", "--cluster", "tcp://127.0.0.1:1"], "only one of them"),
        (["--cluster", "ftp://127.0.0.1:1"], "as in tcp://HOST:8786"),
    ],
)
def test_what_cannot_work_is_refused(words, cause, registry):
    assert cause in zero("train", "tictactoe", *words).err and not registry.runs.all()
