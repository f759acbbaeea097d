import os
import subprocess
import sys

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
