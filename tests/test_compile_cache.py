import os
import subprocess
import sys

import pytest

from helpers import FIXTURES, TINY_FLAGS, ZERO

SCRIPT = """
import jax
from zero.runtime.compile_cache import use_compile_cache
use_compile_cache()
print(jax.jit(lambda x: x + 1)(41))
"""


def test_an_entry_that_a_kill_cut_short_is_replaced(tmp_path):
    def run():
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
        assert done.stdout == "42\n" and "Error reading" not in done.stderr

    run()
    (entry,) = tmp_path.glob("zero/jax/*-cache")
    entry.write_bytes(entry.read_bytes()[:100])
    run()
    assert entry.stat().st_size > 100


@pytest.mark.slow
def test_an_edit_to_a_python_game_compiles_nothing_again(tmp_path):
    def cached_after_training():
        command = [*ZERO, "train", f"{file}:Pile", "--iterations=1", "--no-rate", *TINY_FLAGS]
        subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}, check=True, capture_output=True)
        return sorted(each.name for each in tmp_path.glob("zero/jax/*-cache"))

    (file := tmp_path / "pile.py").write_text(rules := (FIXTURES / "pile.py").read_text())
    first = cached_after_training()
    file.write_text(edited := rules.replace("if self.seat == 0", "if self.seat == 1"))
    assert edited != rules and any(name.startswith("jit__act") for name in first)
    assert cached_after_training() == first
