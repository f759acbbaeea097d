"""The world around the process: its streams, its clock and its system."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from helpers import EXAMPLES, TINY_FLAGS, ZERO, add_run, zero
from zero.errors import ZeroError
from zero.runtime.devices import use_devices

CHATTY_TRAIN = ["train", "boxes.py:Boxes", "--iterations=1", "--no-rate", "--json", *TINY_FLAGS]
TELLS = """
import sys
from zero.runtime.console import tell
from zero.runtime.streams import protect_streams

protect_streams()
with open("file", "w") as file:
    for _ in range(3000):
        tell("x" * 1000), print("x", file=sys.stderr)
    import os; os.write(2, b"y") if os.path.exists("closed") else None
print("done")
"""


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, **options)


@pytest.mark.parametrize("reader", ["closed", "gone"])
def test_messages_that_nobody_reads_stop_nothing_and_land_nowhere_else(reader):
    Path(reader).touch()
    ours, theirs = os.pipe()
    if reader == "gone":
        os.close(ours)
    command = ["sh", "-c", 'exec "$@" 2>&-', "-"] * (reader == "closed") + [sys.executable, "-c", TELLS]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, text=True, timeout=120)
    for descriptor in {theirs, *[ours] * (reader != "gone")}:
        os.close(descriptor)
    assert (done.returncode, done.stdout, Path("file").read_text()) == (0, "done\n", "")


@pytest.mark.slow
def test_a_game_that_prints_trains_after_its_reader_has_gone():
    Path("boxes.py").write_text(
        (EXAMPLES / "boxes.py")
        .read_text()
        .replace("    def is_over(self) -> bool:\n", "    def is_over(self) -> bool:\n        print('x' * 500)\n")
    )
    assert "print" in Path("boxes.py").read_text()
    with subprocess.Popen([*ZERO, *CHATTY_TRAIN], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.close()
        assert json.load(process.stdout)["iteration"] == 1 and process.wait() == 0


def test_what_a_jax_game_prints_stays_out_of_json():
    Path("boxes.py").write_text(
        (EXAMPLES / "boxes_jax.py").read_text()
        + """
class Loud(Boxes):
    def observe(self, state):
        import os, jax
        print("traced"), os.write(1, b"from C"), jax.debug.print("compiled")
        return super().observe(state)
"""
    )
    done = subprocess.run([*ZERO, "check", "boxes.py:Loud", "--games=2", "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout)["ok"] and all(word in done.stderr for word in ("traced", "from C", "compiled"))


def test_time_spent_suspended_is_not_counted():
    code = """
import sys, time
from zero.runtime.clock import awake_seconds
start = awake_seconds(), time.monotonic()
print(flush=True), sys.stdin.readline(), time.sleep(1)
print(awake_seconds() - start[0], time.monotonic() - start[1])
"""
    with python(code, stdin=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        process.send_signal(signal.SIGCONT)
        awake, whole = map(float, process.communicate("\n")[0].split())
    assert awake > 0.4 and whole - awake > 1.5  # waiting counts, and being stopped does not


@pytest.mark.parametrize("use", ["from zero.__main__ import main; main()", "import zero; zero.train"])
def test_windows_is_pointed_to_wsl(use):
    with python(
        f"import sys, threading; sys.platform = 'win32'; sys.modules['fcntl'] = None; {use}", stderr=subprocess.PIPE
    ) as process:
        lines = process.communicate()[1].splitlines()
    assert process.returncode == 1 and "WSL" in lines[-1] and (len(lines) == 1 or "main" not in use)


def test_a_tpu_that_fails_gives_the_reason_of_the_runtime(monkeypatch):
    def in_use(platform):
        raise RuntimeError("Backend 'tpu' failed to initialize: The TPU is already in use by process 7.")

    monkeypatch.setattr("jax.devices", in_use)
    with pytest.raises(ZeroError, match="already in use by process 7"):
        use_devices("tpu")


def test_control_characters_never_reach_the_terminal(registry):
    (checkpoint,) = add_run(registry, "run", iterations=[1], config={"odd": "\x1b[2J\x9b"})
    registry.runs._update(
        checkpoint.run, note="a\x1b]0;title\x07 \u202eb"
    )  # as an earlier release or a tool could store it
    for words in (["show", "run"], ["tag"], ["ls", "--json"], ["show", "\x1b[2J"], ["import", "\x1b[2J\udc80"]):
        done = zero(*words)
        assert not set("\x1b\x07\x9b\u202e\udc80") & set(done.out + done.err), words
    assert zero("ls", "--json").json[0]["note"] == registry.runs.named("run").note
    assert "control character" in zero("tag", "run", "--note", "a\u202eb").err


@pytest.mark.parametrize("name", ["परीक्षण-१", "ทดลองที่1", "آزمایش\u200cکن", "சோதனை", "実験・一", "e\u0301te\u0301"])
def test_names_in_any_script_work(trained, name):
    assert zero("tag", "first@2", name).status == zero("export", name, "-o", f"{name}.zero").status == 0
    assert zero("tag", "--delete", name).status == 0
    assert zero("train", "tictactoe", "--name", name, "--iterations=1", "--no-rate", *TINY_FLAGS).status == 0
    assert zero("export", name, "-o", "agent.zero").status == 0
    assert (
        zero("import", "agent.zero", "--home=other", "--json").json["agent"] == zero("ls", "--json").json[-1]["agent"]
    )
