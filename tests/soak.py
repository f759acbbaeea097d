"""SIGKILL for every command that writes, with three at once in one home. Then: is anything finished lost?

python tests/soak.py FOLDER [--kills 1000] [--seed 0]

A command is a fork of this process, which has imported everything but never starts JAX. Most kills follow a random
one of the command's own changes to a file or to the registry, by up to 3 ms. The others come at a random time.
"""

import argparse
import importlib
import itertools
import json
import os
import random
import signal
import sys
import threading
import time
import traceback
import zipfile
from collections import Counter
from pathlib import Path

from zero.__main__ import main as zero_main
from zero.registry import Registry
from zero.registry.results import Results
from zero.registry.runs import Runs
from zero.storage.archive import read_export

AT_ONCE = 3
SETTINGS = {"channels": 16, "sims": 4, "parallel_games": 16, "batch_size": 32, "replay_size": 2048}
TRAIN = ["train", "tictactoe", "--iterations=8", "--no-rate", *(f"--set={key}={n}" for key, n in SETTINGS.items())]
# For each kind of command: about how many changes it makes, and how many seconds it takes.
SIZES = {
    "train": (250, 3),
    "arena": (40, 2),
    "import": (40, 0.3),
    "export": (4, 0.2),
    "gc": (40, 0.4),
    "ladder": (80, 3),
}
CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.truncate"}
PRELOADED = "zero.cli.app zero.trainer.train zero.arena.ladders.build zero.sharing.transfer orbax.checkpoint"
FAIR_REFUSALS = ("Another process is", "were deleted")


class Soak:
    def __init__(self, folder, seed):
        self.folder, self.home, self.rng = folder, folder / "home", random.Random(seed)
        self.running, self.kills, self.numbers = {}, Counter(), itertools.count()
        self.done = Counter()  # commands that ran to their end, by kind

    def prepare(self):
        self.complete(*TRAIN, "--name=calm", f"--home={self.folder / 'calm'}")
        self.complete("export", "calm", "-o", "calm.zero", f"--home={self.folder / 'calm'}")
        self.complete(*TRAIN, "--name=source")
        for iteration in (1, 4):
            self.complete("tag", f"source@{iteration}", f"kept{iteration}")

    def command(self, kind):
        """After a kill, the same command again."""
        number = self.done[kind]
        return {
            "train": lambda: [*TRAIN, f"--name=run{number}", "--save-every=0.02s"],
            "arena": lambda: ["arena", "tictactoe", "--pool=latest:6", "--pool=rollout:4", "--games=256"],
            "import": lambda: ["import", self.guest(number)],
            "export": lambda: ["export", "kept4", "-o", "export.zero"],
            "gc": lambda: ["gc", "--keep=0"],
            "ladder": lambda: [
                "ladder",
                "tictactoe",
                "--build",
                "kept1",
                "kept4",
                "--new",
                f"--name=ladder{number}",
                "--precision=60",
            ],
        }[kind]()

    def guest(self, number):
        """The export of `calm`, as that of another run."""
        with zipfile.ZipFile("calm.zero") as old, zipfile.ZipFile(name := f"guest{number}.zero", "w") as new:
            for member in old.namelist():
                data = old.read(member)
                if member == "manifest.json":
                    manifest = json.loads(data)
                    manifest["checkpoint"]["run"] |= dict.fromkeys(("uid", "name"), f"guest{number}")
                    data = json.dumps(manifest)
                new.writestr(member, data)
        return name

    def run(self, kills):
        share = -(-kills // len(SIZES))
        while self.running or self.kills.total() < kills:
            busy = {kind for kind, _ in self.running.values()}
            idle = [kind for kind in SIZES if kind not in busy and self.kills[kind] < share]
            if idle and len(busy) < AT_ONCE and self.kills.total() + len(busy) < kills:
                kind = min(idle, key=lambda kind: self.kills[kind] + 3 * self.rng.random())
                changes, seconds = SIZES[kind]
                doom = (self.rng.randint(1, changes), self.rng.uniform(0, 0.003))
                pid, log = self.start(
                    self.command(kind), doom if self.rng.random() < 0.8 else (0, self.rng.uniform(0, seconds))
                )
                self.running[pid] = (kind, log)
            else:
                pid, status = os.wait()
                self.ended(*self.running.pop(pid), os.waitstatus_to_exitcode(status))

    def ended(self, kind, log, status):
        said = log.read_text()
        if status == -signal.SIGKILL:
            self.kills[kind] += 1
        elif status == 0:
            self.done[kind] += 1
        else:
            assert any(each in said for each in FAIR_REFUSALS), f"{kind} failed: {said}"
        assert not any(word in said for word in ("damaged", "empty replay buffer", "older than", "Traceback")), said
        log.unlink()
        registry = Registry(self.home)
        imported = [run for run in registry.runs.all() if run.status == "imported"]
        assert {run.id for run in imported} <= {each.run.id for each in registry.runs.newest_checkpoints()}
        if Path("export.zero").exists():
            read_export(Path("export.zero"))

    def start(self, words, doom=None):
        log = self.folder / f"{next(self.numbers)}.log"
        log.touch()
        if pid := os.fork():
            return pid, log
        try:
            for descriptor in (1, 2):
                os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), descriptor)
            os.environ["ZERO_HOME"], sys.argv = str(self.home), ["zero", *words]
            if not any(word.startswith("--home") for word in words):
                keep_ledger(self.folder / "ledger")
            if doom:
                await_doom(str(self.folder), *doom)
            zero_main()
        except SystemExit as end:
            time.sleep(0.05 * bool(end.code))  # for its last message
            os._exit(end.code or 0)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        os._exit(70)

    def complete(self, *words):
        pid, log = self.start(words)
        assert os.waitpid(pid, 0)[1] == 0, log.read_text()
        log.unlink()

    def verify(self):
        for kind in SIZES:
            self.complete(*self.command(kind))
        self.complete("doctor")  # which reads every checkpoint and resume state, and finds those that are not listed
        registry, calm = Registry(self.home), Registry(self.folder / "calm").runs.checkpoints()[-1]
        checkpoints = {each.name: each for each in registry.runs.checkpoints()}
        games = Counter(
            each.sample for list_id in registry.results.rating_lists() for each in registry.results.games(list_id)
        )
        ledger = {"saved": [], "deleted": [], "played": []}
        for line in (self.folder / "ledger").read_text().splitlines():
            what, items = json.loads(line)
            ledger[what] += items
        assert all(checkpoints[name].sha256 == sha256 for name, sha256 in ledger["saved"])
        assert {name for name, each in checkpoints.items() if not each.has_weights} <= set(ledger["deleted"])
        assert not Counter(ledger["played"]) - games
        runs = [each for each in registry.runs.newest_checkpoints() if each.run.name.startswith("run")]
        for each in runs:
            assert (each.sha256, each.cost.games, each.has_weights) == (calm.sha256, calm.cost.games, True), each.name
        assert sum(run.name.startswith("guest") for run in registry.runs.all()) == self.done["import"] + 1
        print(f"{self.kills.total()} kills: {dict(self.kills)}. Commands that ended by themselves: {dict(self.done)}.")
        print(f"None of {len(checkpoints):,} checkpoints and {games.total():,} games is lost.")
        resumes = sum(len(each.cost.segments) - 1 for each in runs)
        print(f"{len(runs)} runs, with {resumes} resumed stretches, end with the weights of the unbroken one.")


def keep_ledger(path):
    """What a command has finished, written down apart from the home. A deletion is noted before it happens."""

    def note(what, items):
        with path.open("a") as file:
            file.write(json.dumps([what, items]) + "\n")

    def saving(method):
        def save(*arguments, **named):
            checkpoint = method(*arguments, **named)
            note("saved", [[checkpoint.name, checkpoint.sha256]])
            return checkpoint

        return save

    def add_games(self, list_id, played, add=Results.add_games):
        add(self, list_id, played)
        note("played", [each.sample for each in played])

    def drop_weights(self, checkpoints, drop=Runs.drop_weights):
        note("deleted", [each.name for each in checkpoints])
        drop(self, checkpoints)

    Runs.add_checkpoint, Runs.create_imported = saving(Runs.add_checkpoint), saving(Runs.create_imported)
    Results.add_games, Runs.drop_weights = add_games, drop_weights


def await_doom(folder, changes, delay):
    from sqlalchemy import Engine, event

    timer, seen = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGKILL)), itertools.count(1)

    def change(*_):
        if next(seen) == changes:
            timer.start()

    def audit(name, arguments):
        is_change = name in CHANGES or (name == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_change and str(arguments[0]).startswith(folder):
            change()

    event.listen(Engine, "before_cursor_execute", lambda _, __, sql, *rest: sql == "BEGIN IMMEDIATE" and change())
    sys.addaudithook(audit)
    if not changes:
        timer.start()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    (folder := arguments.folder.absolute()).mkdir()
    os.chdir(folder)
    for module in PRELOADED.split():
        importlib.import_module(module)
    soak = Soak(folder, arguments.seed)
    soak.prepare()
    soak.run(arguments.kills)
    soak.verify()
