"""Model cards."""

from zero.games.catalog import base_name
from zero.recipes.encoded import EncodedGame
from zero.registry.records import SCALE_TITLES, Rating, scale_of
from zero.runtime import usercode
from zero.runtime.durations import format_duration
from zero.storage.archive import CURVE, Contents
from zero.storage.manifest import PastRating

FRONT_MATTER = """---
library_name: zero-arena
pipeline_tag: reinforcement-learning
tags:
- reinforcement-learning
- self-play
- jax
---

"""


def file_card(contents: Contents) -> str:
    return _card(contents, _commands(contents, "FILE"))


def folder_card(contents: Contents) -> str:
    """The card of an exported folder, which shows the curve beside it. Hugging Face needs FRONT_MATTER before it."""
    picture = f"![Strength against training time]({CURVE})"
    return _card(contents, _commands(contents, "FOLDER_OR_ADDRESS"), picture)


def onnx_card(contents: Contents, seen: EncodedGame) -> str:
    game = seen.game if seen.encoder.structure else seen
    shape, names = game.observation_spec.shape, game.move_names
    layout = "features" if len(shape) == 1 else "rows, columns, planes"
    notes = "Pixels run from 0 to 255. " * game.pixels
    if len(shape) > 1 and game.planes:
        notes += "Row 0 is the bottom one, and column 0 the leftmost. The planes, from 0:"
    else:
        notes += "In order:" if game.planes else "It is the game's own observation, as `Game.observe` gives it."
    choice = "draw the move from their softmax" if seen.samples else "play the largest"
    use = [
        "| name | float32 of shape | holds |",
        "|---|---|---|",
        f"| `observations` | [batch, {', '.join(map(str, shape))}] | What the seat to move sees: {layout}. |",
        *[
            f"| `legal` | [batch, {len(names)}] | 1 for each legal move, and else 0. |",
            "| `seat` | [batch] | The seat to move: 0 for the one that moved first, or 1. |",
        ]
        * bool(seen.encoder.structure),
        f"| `logits` | [batch, {len(names)}] | One for each move. Mask the illegal ones, and {choice}. |",
        f"| `values` | [batch, {game.seats}] | Expected returns: the mover's, then those of the seats after it. |",
        "",
        "This is the network, with no search. The model's `moves` property lists the moves in order, as JSON; "
        f"they run from `{names[0]}` to `{names[-1]}`.",
        "",
        "### Input",
        "",
        notes,
        "",
        *(f"{number}. {plane}" for number, plane in enumerate(game.planes)),
    ]
    return _card(contents, use)


def page_card(contents: Contents, note: str) -> list[str]:
    """The card of an exported page, as paragraphs of plain text."""
    paragraphs = [_introduction(contents), *_strengths(contents), _caveat(contents), _cost(contents)]
    paragraphs += [
        f"Before that it was {each.agent}: {format_duration(each.cost.seconds)}."
        for each in contents.checkpoint.run.ancestors
    ]
    return [each.replace("`", "") for each in paragraphs] + [note] * bool(note)


def _commands(contents: Contents, source: str) -> list[str]:
    run, name = contents.checkpoint.run, agent_name(contents)
    own_code = {"--game": base_name(run.game), "--network": contents.checkpoint.recipe.network.kind}
    named = {flag: code for flag, name in own_code.items() if (code := usercode.split(name))}
    supplied = "".join(f" {flag} {code.example}" for flag, code in named.items())
    return [
        "```",
        f"zero import {source}{supplied}",
        f"zero play {name}",
        f"zero arena {run.game} --pool {name}",
        *[f"zero train {run.game} --algo {run.algorithm} --from {name}"] * (not run.player),
        "```",
    ]


def agent_name(contents: Contents) -> str:
    return f"{contents.run_name}@{contents.checkpoint.cost.iteration}"


def _on(past: PastRating) -> str:
    return f" on the ladder `{past.ladder}`" if past.ladder else " on its exporter's own scale"


def _introduction(contents: Contents) -> str:
    run = contents.checkpoint.run
    against = ", ".join(f"`{each.agent}`" for each in run.opponents)
    how = f"against {against}" if against else "by self-play" if run.seats > 1 else "from its own play"
    how = "from recorded games" if run.records else how
    how = "by its author's own program," if run.player else how
    return f"An agent for `{run.game}` (rules version {run.rules_version}), trained {how} with `{run.algorithm}`."


def _strengths(contents: Contents) -> list[str]:
    scale = scale_of(contents.checkpoint.run.seats)
    return [
        f"{f'With {past.sims} simulations' if past.sims else 'Without search'}: "
        f"{SCALE_TITLES[scale]} {Rating.recorded(past, scale)}{_on(past) * (scale == 'elo')}, "
        f"from {past.rated_games} games."
        for past in contents.ratings
        if past.cost.iteration == contents.checkpoint.cost.iteration
    ]


def _caveat(contents: Contents) -> str:
    origin = ", and `random` is 0" * (scale_of(contents.checkpoint.run.seats) == "elo")
    return f"Intervals are 95%{origin}. The exporter measured these." if _strengths(contents) else "Not rated."


def _cost(contents: Contents) -> str:
    cost = contents.checkpoint.cost
    spent = f"{cost.iteration:,} iterations, {cost.games:,} games and {format_duration(cost.seconds)} of training."
    if (recorded := contents.checkpoint.run.recorded_games(cost)) is None:
        return spent
    return f"{spent} It had help: it learned from {recorded:,} recorded games, whose making is not in this cost."


def _card(contents: Contents, use: list[str], picture: str = "") -> str:
    manifest = contents.checkpoint
    run, cost, network = manifest.run, manifest.cost, manifest.recipe.network
    scale, strengths = scale_of(run.seats), _strengths(contents)
    what = f"A {network.kind} network (blocks: {network.blocks}, channels: {network.channels})."
    if run.player:
        what = f"A file for the player `{run.player}`."
    lines = [
        f"# {agent_name(contents)}",
        "",
        _introduction(contents),
        "",
        "## Strength",
        "",
        *(f"- {each}" for each in strengths),
        "\n" * bool(strengths) + _caveat(contents),
        *["", picture] * bool(picture),
        "",
        "## Cost",
        "",
        _cost(contents),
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
        *use,
        "",
        "## Rating history",
        "",
        f"| iteration | games | time | device-hours | simulations | {SCALE_TITLES[scale]} | rated games | ladder |",
        "|--:|--:|--:|--:|--:|--:|--:|---|",
        *(
            f"| {past.cost.iteration} | {past.cost.games:,} | {format_duration(past.cost.seconds)} "
            f"| {past.cost.device_hours:.3g} | {past.sims} | {Rating.recorded(past, scale)} "
            f"| {past.rated_games} | {past.ladder or 'none'} |"
            for past in contents.ratings
        ),
        "",
        "## Training",
        "",
        f"{what} Seed {run.seed}, zero {run.zero_version}, JAX {run.jax_version}.",
        "",
        "```toml",
        *(f"{key} = {value!r}" for key, value in run.config.items()),
        "```",
        "",
        f"SHA-256 of the weights: `{manifest.sha256}`",
    ]
    return "\n".join(lines) + "\n"
