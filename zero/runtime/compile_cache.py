"""Compiled code is kept on disk, so that only the first run of a kind waits for it."""

import os
import re
import warnings
from pathlib import Path
from typing import Any

import jax

_UNREADABLE = re.compile(r"Error reading persistent compilation cache entry for '([\w.-]+)'")


def use_compile_cache() -> None:
    """Point JAX's persistent cache at zero's folder, unless the user has chosen a cache."""
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "zero", "jax")
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    show = warnings.showwarning

    def repair_or_show(message: Warning | str, *rest: Any, **named: Any) -> None:
        """Delete entries that a kill has truncated. JAX would warn and compile again on every start."""
        if unreadable := _UNREADABLE.match(str(message)):
            for entry in folder.glob(f"{unreadable[1]}-*"):  # the warning names the function, not the entry
                entry.unlink(missing_ok=True)
        else:
            show(message, *rest, **named)

    warnings.showwarning = repair_or_show
