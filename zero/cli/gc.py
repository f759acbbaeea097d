import os
from typing import Annotated

import typer

from zero.cli import completion, options
from zero.cli.output import print_json
from zero.registry import Registry
from zero.runtime.console import say
from zero.storage.folders import format_size
from zero.upkeep.thinning import DEFAULT_KEEP, Freed, thin


def command(
    runs: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN...]", help="Default: all.", autocompletion=completion.runs)
    ] = None,
    keep: Annotated[
        int, typer.Option(metavar="N", help="Further checkpoints to keep, spread over each run.")
    ] = DEFAULT_KEEP,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Free space: thin checkpoints and old resume states.

    Each run keeps its best, latest and tagged checkpoints, verified first, and can still go on. Ratings and costs stay.

    Example: zero gc --keep 0 --dry-run
    """
    os.environ.setdefault("JAX_PLATFORMS", "cpu")  # gc may read weights, and only one process can hold a TPU
    freed = thin(Registry(home), runs or (), keep, dry_run)
    if json:
        print_json(freed)
        return
    for each in freed:
        say(f"{each.run}: skipped, since another process is training or playing it." if each.skipped else summary(each))
    size = sum(each.bytes for each in freed)
    say(f"{'Would free' if dry_run else 'Freed'} {format_size(size)}." if size else "Nothing to free.")


def summary(freed: Freed) -> str:
    iterations = ", ".join(f"@{name.rpartition('@')[2]}" for name in freed.checkpoints)
    parts = [f"the weights of {iterations}"] * bool(iterations) + [f"the tag {tag}" for tag in freed.tags]
    parts += [f"{freed.comparisons:,} comparisons of its judge"] * bool(freed.comparisons)
    parts += [f"{freed.resume_states} resume state{'s' * (freed.resume_states > 1)}"] * bool(freed.resume_states)
    return f"{freed.run}: {'; '.join(parts) or 'leftover files'} ({format_size(freed.bytes)})"
