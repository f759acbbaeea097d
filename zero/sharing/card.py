"""The model card: an export's README."""

from zero.durations import format_duration
from zero.registry.records import Rating
from zero.sharing.archive import Contents


def model_card(name: str, contents: Contents) -> str:
    manifest = contents.checkpoint
    run, cost, network = manifest.run, manifest.cost, manifest.network
    own = [past for past in contents.ratings if past.cost.iteration == cost.iteration]
    lines = [
        f"# {name}",
        "",
        f"An agent for `{run.game}` (rules version {run.rules_version}), trained by self-play with `{run.algorithm}`.",
        "",
        "## Strength",
        "",
        *(
            f"- {f'With {past.sims} simulations' if past.sims else 'The network alone'}: "
            f"Elo {Rating(past.elo, past.low, past.high)}, from {past.games} games."
            for past in own
        ),
        "\nIntervals are 95%, and `random` is 0. The exporter measured these." if own else "Not rated.",
        "",
        "## Cost",
        "",
        f"{cost.iteration:,} iterations, {cost.games:,} games and {format_duration(cost.seconds)} of training.",
        "",
        *(f"- {device}: {hours:.3g} device-hours" for device, hours in cost.hours_by_device.items()),
        *(
            f"- Before that, as `{ancestor.agent}`: {format_duration(ancestor.cost.seconds)}, "
            f"{ancestor.cost.device_hours:.3g} device-hours on {ancestor.cost.device}"
            for ancestor in run.ancestors
        ),
        "",
        "## Use",
        "",
        "```",
        "zero import FILE",
        f"zero arena {run.game} --pool {name}",
        f"zero train {run.game} --from {name}",
        "```",
        "",
        "## Rating history",
        "",
        "| iteration | games | time | device-hours | simulations | Elo | rated games |",
        "|--:|--:|--:|--:|--:|--:|--:|",
        *(
            f"| {past.cost.iteration} | {past.cost.games:,} | {format_duration(past.cost.seconds)} "
            f"| {past.cost.device_hours:.3g} | {past.sims} | {Rating(past.elo, past.low, past.high)} | {past.games} |"
            for past in contents.ratings
        ),
        "",
        "## Training",
        "",
        f"A {network.kind} network (blocks: {network.blocks}, channels: {network.channels}). "
        f"Seed {run.seed}, zero {run.zero_version}, JAX {run.jax_version}.",
        "",
        "```toml",
        *(f"{key} = {value!r}" for key, value in run.config.items()),
        "```",
        "",
        f"SHA-256 of the weights: `{manifest.sha256}`",
    ]
    return "\n".join(lines) + "\n"
