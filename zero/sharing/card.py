"""The model card: an export's README."""

from zero.durations import format_duration
from zero.games.catalog import base_name
from zero.registry.records import SCALE_TITLES, Rating, scale_of
from zero.sharing.archive import Contents


def model_card(name: str, contents: Contents) -> str:
    manifest = contents.checkpoint
    run, cost, network = manifest.run, manifest.cost, manifest.network
    own = [past for past in contents.ratings if past.cost.iteration == cost.iteration]
    scale = scale_of(run.seats)
    title, origin = SCALE_TITLES[scale], ", and `random` is 0" * (scale == "elo")
    own_code = {"--game": base_name(run.game), "--network": network.kind}
    supplied = "".join(f" {flag} path/to/{name}" for flag, name in own_code.items() if ".py:" in name)
    against = ", ".join(f"`{each.agent}`" for each in run.opponents)
    how = f"against {against}" if against else "by self-play" if run.seats > 1 else "from its own play"
    lines = [
        f"# {name}",
        "",
        f"An agent for `{run.game}` (rules version {run.rules_version}), trained {how} with `{run.algorithm}`.",
        "",
        "## Strength",
        "",
        *(
            f"- {f'With {past.sims} simulations' if past.sims else 'The network alone'}: "
            f"{title} {Rating(past.elo, past.low, past.high, scale=scale)}, from {past.games} games."
            for past in own
        ),
        f"\nIntervals are 95%{origin}. The exporter measured these." if own else "Not rated.",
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
        f"zero import FILE{supplied}",
        f"zero arena {run.game} --pool {name}",
        f"zero train {run.game} --from {name}",
        "```",
        "",
        "## Rating history",
        "",
        f"| iteration | games | time | device-hours | simulations | {title} | rated games |",
        "|--:|--:|--:|--:|--:|--:|--:|",
        *(
            f"| {past.cost.iteration} | {past.cost.games:,} | {format_duration(past.cost.seconds)} "
            f"| {past.cost.device_hours:.3g} | {past.sims} | {Rating(past.elo, past.low, past.high, scale=scale)} "
            f"| {past.games} |"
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
