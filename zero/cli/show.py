import textwrap
from collections import defaultdict
from typing import Annotated

import typer
from msgspec.structs import asdict

from zero.cli import completion, options
from zero.cli.output import print_json, print_table
from zero.cli.standings import count, print_standings
from zero.errors import choice
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, SCALE_TITLES
from zero.reports.curves import COSTS, RunSummary, summarize
from zero.runtime.console import columns, say
from zero.runtime.durations import format_duration
from zero.storage.manifest import Size

_LOSS_ROWS = 5


def command(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run's name, or latest.", autocompletion=completion.runs)],
    x: options.CostAxis = "time",
    sims: options.Sims = RATED_SIMS,
    anchor: options.AnchorOption = None,
    json: options.Json = False,
    home: options.Home = None,
) -> None:
    """Show one run: settings, hardware, losses, its curve and its milestones.

    Example: zero show go9-1 --x games
    """
    from zero.cli.plot import print_plot
    from zero.reports.seeds import curves_of

    registry, x = Registry(home), choice("--x", x, COSTS)
    summary = summarize(registry, run, sims, anchor)
    if json:
        print_json(summary)
        return
    _print_facts(summary)
    _print_losses(summary.metrics)
    print_plot(curves_of([[summary]], x), summary, x)
    if summary.milestones:
        say("\nMilestones", *(f"  {milestone.text}" for milestone in summary.milestones))
    if summary.forecast:
        say(f"\nIt {summary.forecast.text}.")
    if summary.imported_ratings:
        say("\nAs its exporter measured it")
        titles = ["iter", "games", "time", "sims", SCALE_TITLES[summary.scale], "ladder"]
        rows = (
            [
                str(each.cost.iteration),
                count(each.cost.games),
                format_duration(each.cost.seconds),
                str(each.sims),
                str(each.rating),
                each.ladder or "none",
            ]
            for each in summary.imported_ratings
        )
        print_table([titles, *rows], titles)
    if summary.checkpoints:
        say()
        print_standings(registry, summary.checkpoints, without=["game", "status"])
    for warning in summary.warnings:
        say(f"\nWarning: {warning}")


def _print_facts(run: RunSummary) -> None:
    say(f"{run.run}: {run.game}, {run.algorithm}, {run.status}")
    seconds: dict[str, float] = defaultdict(float)
    for each in run.hardware:
        seconds[f"{each.chips} x {'CPU core' if each.platform == 'cpu' else each.device}"] += each.seconds
        for device, total in each.worker_seconds.items():
            seconds[f"workers ({device})"] += total
    judging = asdict(run.judging) if run.judging else {}
    accuracy, predicted = (
        next((row[key] for row in run.metrics[::-1] if key in row), None)
        for key in ("reward_accuracy", "held_out_accuracy")
    )
    facts = {
        "note": run.note,
        "tags": ", ".join(f"{tag} ({row.agent})" for row in run.checkpoints for tag in row.tags),
        "against": ", ".join(run.opponents),
        "team": run.team
        and f"{'+'.join(run.team.labels)}, in the same games. Each run has an equal share of the time.",
        "reward": accuracy is not None
        and f"Its model agrees with {accuracy:.0%} of the comparisons that are held out.",
        "records": predicted is not None and f"When last tested, it predicted {predicted:.0%} of the held-out moves.",
        "hardware": "; ".join(f"{format_duration(total)} on {kind}" for kind, total in seconds.items()),
        "versions": f"zero {run.zero_version}, JAX {run.jax_version}",
        "settings": " ".join(
            f"{key}={value!r}".replace("'", "") for key, value in {"seed": run.seed, **run.config, **judging}.items()
        ),
        "grew to": "; ".join(f"{size} at iteration {iteration}" for size, iteration in _growth(run.metrics).items()),
    }
    for title, text in facts.items():
        if text:
            say(textwrap.fill(text, columns(), initial_indent=f"{title:10}", subsequent_indent=" " * 10))
    say()


def _growth(metrics: list[dict[str, float]]) -> dict[Size, int]:
    """The iteration at which each size of network and search was first used."""
    first: dict[Size, int] = {}
    for row in metrics:
        if all(row.get(key) is not None for key in Size.__struct_fields__):
            first.setdefault(Size(*(int(row[key]) for key in Size.__struct_fields__)), int(row["iteration"]))
    return first


def _print_losses(metrics: list[dict[str, float]]) -> None:
    if not metrics:
        return
    keys = sorted({key for values in metrics for key in values if key.endswith("_loss")})
    spaced = sorted({(len(metrics) - 1) * step // (_LOSS_ROWS - 1) for step in range(_LOSS_ROWS)})
    titles = ["iteration", *(key.replace("_", " ") for key in keys), "positions/s"]
    if capped := any(values.get("capped_share") for values in metrics):
        titles.append("capped")
    rows = (
        [
            f"{row['iteration']}",
            *("" if key not in row else "not finite" if row[key] is None else f"{row[key]:.3f}" for key in keys),
            f"{row.get('positions_per_second') or 0:,.0f}",
            *[f"{row['capped_share']:.0%}" if row.get("capped_share") is not None else ""] * capped,
        ]
        for row in (metrics[number] for number in spaced)
    )
    print_table([titles, *rows], titles)
    say()
