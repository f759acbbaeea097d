"""The command line, a file for each command. A command parses, calls one library function, and prints.

Commands import JAX only inside their functions, so that `zero ls` and `--help` never wait for it.
"""

from zero.runtime.clock import awake_seconds

STARTED = awake_seconds()  # training time includes start-up
