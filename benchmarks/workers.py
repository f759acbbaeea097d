"""Asynchronous workers: what a second one adds, what kills cost, and how many the learner could take.

python benchmarks/workers.py scaling | kills | ceiling
"""

import itertools
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import LocalCluster

import zero

SLOW_GAME = f"""
import sys, time
sys.path.append({str(Path(__file__).parents[1] / "examples")!r})
from boxes import Boxes

class Slow(Boxes):
    def play(self, move):
        until = time.process_time() + 0.002
        while time.process_time() < until:
            pass
        return super().play(move)
"""
# The worker plays for real at first, and from then on answers at once with those stored trajectories.
REPLAYING = """import itertools
from zero.trainer.runner.workers.actor import Actor
def play(self, task, real=Actor.play, stored=[], count=itertools.count()):
    if len(stored) < 12:
        stored.append(real(self, task))
    return stored[next(count) % len(stored)]
Actor.play = play
"""
FIXED = {"max_blocks": 0, "max_channels": 0, "max_sims": 0}


@contextmanager
def cluster() -> Iterator[tuple[str, ExitStack]]:
    options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, host="127.0.0.1", scheduler_kwargs=options) as local, ExitStack() as workers:
        yield local.scheduler_address, workers


def start_worker(address: str, workers: ExitStack, *more: str) -> subprocess.Popen:
    flags = "--nthreads 1 --no-nanny --memory-limit 0 --host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, *flags.split(), *more]
    process = workers.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
    workers.callback(process.kill)
    return process


def pace(home: str, game: str, seconds: float, **options: object) -> tuple[float, float]:
    """Games and positions a second, over the second half of a run."""
    row = zero.train(game, duration=seconds, rate=False, quiet=True, home=home, **options)
    metrics = zero.show_run(row.run, home=home).metrics
    late = [each for each in metrics if each["train_seconds"] > seconds / 2]
    spans = [(b, b["train_seconds"] - a["train_seconds"]) for a, b in itertools.pairwise(late)]
    total = sum(span for _, span in spans)
    games, positions = (sum(row[f"{key}_per_second"] * span for row, span in spans) for key in ("games", "positions"))
    return games / total, positions / total


def scaling(home: str) -> None:
    Path(home, "slow.py").write_text(SLOW_GAME)
    options = {"algo": "dqn", "settings": {"moves_per_iteration": 8, "worker_games": 16}}
    one, two = (pace(home, f"{home}/slow.py:Slow", 50, workers=count, **options)[0] for count in (1, 2))
    print(f"Games a second: {one:.1f} with one worker, and {two:.1f} with two, or {two / one:.2f} times as many")


def kills(home: str) -> None:
    with cluster() as (address, workers):
        running = [start_worker(address, workers)]
        words = f"train connect4 --algo dqn --for 1h --no-rate --name run --cluster {address} --home {home}"
        with subprocess.Popen([sys.executable, "-m", "zero", *words.split()]) as learner:
            time.sleep(20)
            running.append(start_worker(address, workers))  # it joins late
            for _ in range(20):
                time.sleep(random.uniform(3, 8))
                running.pop(0).kill()
                running.append(start_worker(address, workers))
            before = len(zero.show_run("run", home=home).metrics)
            time.sleep(20)
            learner.terminate()
    print(f"Iterations: {before} by the last kill, and {len(zero.show_run('run', home=home).metrics)} in all")
    print(zero.run_match("run", "random", games=200, home=home))


def ceiling(home: str) -> None:
    for game, algo, settings in (("go9", "alphazero", FIXED), ("connect4", "dqn", {"moves_per_iteration": 64})):
        rates = []
        for more in ([], ["--preload", REPLAYING]):
            with cluster() as (address, workers):
                for _ in range(2 if more else 1):
                    start_worker(address, workers, *more)
                # With so few updates, a real worker never waits for the learner.
                own = settings if more else settings | {"reuse": 0.01}
                rates.append(pace(home, game, 45, algo=algo, settings=own, cluster=address)[1])
        one, most = rates
        print(f"{algo} on {game}: a worker plays {one:,.0f} positions a second, and the learner takes {most:,.0f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        {"scaling": scaling, "kills": kills, "ceiling": ceiling}[sys.argv[1]](folder)
