"""The operating systems that zero runs on. This module must be importable on the others too."""

import sys

from zero.errors import ZeroError


def check_system() -> None:
    if sys.platform == "win32":
        raise ZeroError("zero runs on Linux and macOS. On Windows, run `wsl --install`, and install zero inside WSL.")
