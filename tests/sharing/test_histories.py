"""An import removes nothing, and joins two runs only when one provably continues the other."""

import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import msgspec
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from helpers import FIXTURES, TINY_FLAGS, flags, tiny, zero
from zero.registry import Registry
from zero.sharing.history import leads_to
from zero.sharing.merge import import_runs
from zero.sharing.transfer import export_agent, import_agent
from zero.storage import resume
from zero.storage.checkpoints import save_checkpoint
from zero.storage.folders import new_folder, numbered, seal
from zero.storage.manifest import FORMAT, Budget, Cost, Manifest, NetworkSpec, RunInfo, Segment, encode_manifest
from zero.storage.weights import digest

pytestmark = pytest.mark.slow

# A tracked run's checkpoints are plain files, which are quick to write.
RUN_INFO = RunInfo("uid", "run", "tictactoe", 1, 1, "own", {}, 0, "0.3.0", "0.7.2", player="bot.py:Bot")


class Train(NamedTuple):
    """Operations choose homes, runs and checkpoints by numbers that wrap around, so any list of them can be done."""

    home: int
    run: int = 0
    saves: tuple[str, ...] = ("",)  # at each step; unless it is killed, the last step saves both anyway
    is_killed: bool = False


class Copy(NamedTuple):
    home: int


class Transfer(NamedTuple):
    home: int
    target: int  # among the other homes
    how: str = "home"
    run: int = 0
    checkpoint: int = -1


NUMBERS = st.integers(0, 11)
SAVES = st.lists(st.sampled_from(["", "state", "checkpoint", "state and checkpoint"]), min_size=1, max_size=3)
TRAIN = st.builds(Train, NUMBERS, NUMBERS, SAVES.map(tuple), st.booleans())
TRANSFER = st.builds(Transfer, NUMBERS, NUMBERS, st.sampled_from(["home", "run", "home", "zero"]), NUMBERS, NUMBERS)
# In rounds, since a free list is often all of one kind, and only an import after training tests anything.
ROUNDS = st.tuples(st.none() | st.builds(Copy, NUMBERS), TRAIN, TRANSFER)
HISTORIES = st.lists(ROUNDS, min_size=6, max_size=8).map(lambda rounds: [op for each in rounds for op in each if op])


def pick(choices, number):
    return choices[number % len(choices)]


@dataclass
class World:
    """Homes that train made-up runs. It knows what each step of training has truly come from."""

    folder: Path
    homes: list[Registry] = field(default_factory=list)
    paths: dict[str, tuple] = field(default_factory=dict)  # by the text of a cost: all the steps that led to it
    twigs: set = field(default_factory=set)  # paths that a kill has left ahead of their resume state

    def path(self, cost):
        return self.paths.get(repr(cost), ())

    def do(self, operation):
        source = pick([each for each in self.homes if each.runs.all()], operation.home)
        match operation:
            case Train(_, run, saves, is_killed):
                self.train(source, pick(source.runs.all(), run), saves, is_killed)
            case Copy() if len(self.homes) < 4:
                self.homes.append(Registry(shutil.copytree(source.home, self.folder / str(len(self.homes)))))
            case Transfer(_, target, how, run, checkpoint):
                others = [each for each in self.homes if each is not source]
                self.transfer(source, pick(others, target), how, run, checkpoint)

    def train(self, registry, run, saves, is_killed):
        state, checkpoints = resume.newest_state(registry.home / run.resume_folder), registry.runs.checkpoints(run)
        start = state.manifest.cost if state else checkpoints[-1].cost if checkpoints else Cost()
        process, path, saved = str(len(self.paths)), self.path(start), self.path(start)
        for step, save in enumerate(saves, 1):
            iteration, segment = start.iteration + step, Segment("cpu", "cpu", 1, 1, float(step), id=process)
            cost = Cost(iteration, iteration, iteration, (*start.segments, segment))
            self.paths[repr(cost)] = path = (*path, (process, step))
            is_last = step == len(saves) and not is_killed
            if is_last or "state" in save or not (state or step > 1):
                self.save_state(registry, run, cost)
                saved = path
            if (is_last or "checkpoint" in save) and all(each.cost.iteration < iteration for each in checkpoints):
                weights = {"player": np.frombuffer(repr(path).encode(), np.uint8)}
                manifest = Manifest(
                    FORMAT, RUN_INFO, cost, digest(weights), RUN_INFO.recipe_with(NetworkSpec("bot.py:Bot", 0, 1))
                )
                save_checkpoint(registry.home / run.checkpoint_folder(iteration), manifest, weights)
                registry.runs.add_checkpoint(run, cost, run.checkpoint_folder(iteration), manifest.sha256)
        self.twigs |= {path[:length] for length in range(len(saved) + 1, len(path) + 1)}
        registry.runs.end(run, "interrupted" if is_killed else "finished")

    def save_state(self, registry, run, cost):
        with new_folder(registry.home / run.resume_folder / f"{cost.iteration:09}") as folder:
            manifest = resume.ResumeManifest(resume.FORMAT, RUN_INFO, Budget(), cost, cost.iteration)
            (folder / "manifest.json").write_bytes(encode_manifest(manifest))
            seal(folder)

    def work(self, registry, run):
        states = [resume.read_state(each).manifest.cost for each in numbered(registry.home / run.resume_folder)[-1:]]
        return {self.path(cost) for cost in (*states, *(each.cost for each in registry.runs.checkpoints(run)))}

    def transfer(self, source, target, how, run, checkpoint):
        runs = [each for each in source.runs.all() if source.runs.checkpoints(each)]
        how, before = how if runs else "home", contents(target)
        if how == "home":
            arriving, again = {p for each in source.runs.all() for p in self.work(source, each)}, source.home
        else:
            chosen = pick(source.runs.checkpoints(pick(runs, run)), checkpoint)
            name = chosen.run.name if how == "run" else chosen.name
            arriving, again = {self.path(chosen.cost)}, export_agent(source, name, self.folder / "sent.zero", how).path
        bring = import_agent if how == "zero" else import_runs
        bring(target, again)
        assert before <= contents(target)
        here = [self.work(target, run) for run in target.runs.all()]
        assert all(any(each[: len(path)] == path for own in here for each in own) for path in arriving)
        for own in here:
            line = sorted(own - self.twigs, key=len)
            assert all(line[-1][: len(each)] == each for each in line)
        after, count = contents(target), len(here)
        assert not bring(target, again).new and (contents(target), len(target.runs.all())) == (after, count)


def contents(registry):
    return {path.read_bytes() for path in registry.home.glob("runs/**/*") if path.is_file() and path.name != "lock"}


@settings(max_examples=7)
@given(HISTORIES)
@example([Train(0), Copy(0), Train(0), Train(1, saves=("", "")), Transfer(1, 0)])  # a fork
@example(  # a fork of which one side is only in a resume state
    [Train(0), Copy(0), Train(0, saves=("", "state"), is_killed=True), Train(1), Transfer(0, 1), Transfer(1, 0)]
)
@example([Train(0), Copy(0), Train(1), Transfer(1, 0, "run"), Train(0), Transfer(0, 1)])  # taking turns
def test_histories_of_training_copying_killing_and_importing(operations):
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    world = World(folder, [first := Registry(folder / "0"), Registry(folder / "empty")])
    first.runs.create("run", RUN_INFO, "running", Budget())
    with mock.patch("zero.storage.folders.flush", lambda path: None):
        for operation in operations:
            world.do(operation)


def test_without_ids_only_what_both_have_passed_is_proof():
    def cost(*seconds):
        return Cost(segments=tuple(Segment("cpu", "cpu", 1, 1, each) for each in seconds))

    assert leads_to(cost(5), cost(9, 1)) and leads_to(cost(9, 1), cost(9, 1, 4)) and not leads_to(cost(10), cost(9, 4))
    assert not leads_to(cost(9, 1), cost(9, 4)) and leads_to(cost(9, 1), cost(9, 4), [cost(9, 0.5)])


def train(home, iterations, name="first", *more):
    words = ("train", "tictactoe", "--name", name, "--iterations", iterations, "--no-rate", "--json", "--home", home)
    return zero(*words, *(more or TINY_FLAGS))


def test_a_state_that_is_ahead_of_its_checkpoints_survives(trained, home):
    shutil.copytree(home, "b")
    train("b", 5)
    with pytest.MonkeyPatch.context() as patch:  # it is killed between its state and its checkpoint
        patch.setattr("zero.trainer.loop.TrainingLoop.checkpoint", lambda *_: None)
        train(home, 6)
    states = numbered(home / "runs/first/resume")
    assert [each["run"] for each in zero("import", "b", "--json").json["runs"]] == ["first-imported-1"]
    assert numbered(home / "runs/first/resume") == states
    assert "from iteration 6" in train(home, 7).err and "from iteration 5" in train(home, 6, "first-imported-1").err


def test_a_checkpoint_of_another_copy_does_not_become_this_run_s_newest(trained, home):
    shutil.copytree(home, "b")
    train(home, 5)
    train("b", 7)
    zero("export", "first@7", "-o", "last.zero", "--home", "b")
    zero("import", "last.zero", "--home", "c")
    states = numbered(home / "runs/first/resume")
    assert zero("import", "c").status == 0 and numbered(home / "runs/first/resume") == states
    assert [row["agent"] for row in zero("ls", "--json").json] == ["first@5", "first-imported-1@7"]


def test_a_run_file_that_continues_a_run_is_where_it_goes_on_from(trained, home):
    shutil.copytree(home, "b")
    train("b", 6)
    zero("export", "first", "--format", "run", "-o", "run.zero", "--home", "b")
    before = contents(trained)
    assert zero("import", "run.zero").status == 0 and before <= contents(trained)
    assert "from iteration 6" in train(home, 7).err


def test_both_copies_of_a_forked_team_train_on(home):
    small = ("--algo", "ppo+a2c", *flags(tiny("ppo")))
    train(home, 2, "duel", *small)
    shutil.copytree(home, "b")
    train(home, 3, "duel", *small)
    train("b", 5, "duel", *small)
    assert zero("import", "b").status == 0
    assert [row["agent"] for row in train(home, 4, "duel", *small).json] == ["duel-ppo@4", "duel-a2c@4"]
    forked = train(home, 6, "duel-a2c-imported-1", *small).json
    assert [row["agent"] for row in forked] == ["duel-ppo-imported-1@6", "duel-a2c-imported-1@6"]


def test_a_run_file_has_the_judge_s_comparisons(home):
    shutil.unpack_archive(FIXTURES / "release-0.2.0" / "home.zip", home)
    assert zero("export", "judged", "--format", "run", "-o", "run.zero").status == 0
    assert zero("import", "run.zero", "--home", "other").status == 0
    sent, arrived = (
        {f.name: f.read_bytes() for f in Path(h).glob("runs/judged/comparisons/*")} for h in (home, "other")
    )
    assert arrived == sent != {}


def test_an_export_keeps_what_the_user_wrote_in_its_card(trained):
    def export(agent):
        return zero("export", agent, "--format", "dir", "-o", "out")

    export("first@1")
    (card := Path("out/README.md")).write_text(f"{card.read_text()}\nMy own words.\n", newline="\r\n")
    assert export("first@2").err == ""
    text = card.read_text()
    assert "My own words." in text and "# first@2" in text and "# first@1" not in text
    card.write_text(edited := text.replace("## Cost", "## What it cost me"))
    assert "README.new.md" in export("first@4").err
    assert card.read_text() == edited and "# first@4" in Path("out/README.new.md").read_text()
    assert msgspec.json.decode(Path("out/manifest.json").read_bytes())["checkpoint"]["cost"]["iteration"] == 4
