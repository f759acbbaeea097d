"""The table of strength beside cost."""

import math
import re
from collections.abc import Callable, Iterator, Sequence

from zero.cli.output import print_table
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.ratings import rules_text, scale_text, self_built_text
from zero.registry.records import RATED_SIMS, SCALE_TITLES
from zero.registry.standings import ReachStanding, Standing
from zero.reports.curves import is_placed
from zero.runtime.console import say
from zero.runtime.durations import format_duration
from zero.storage.manifest import Rules

_VAGUE = 200  # Elo


def count(number: float) -> str:
    """A count in at most five characters, such as 12.3k."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= max(size * 0.9995, 10_000):
            return f"{number / size:.3g}{suffix}"
    return f"{number:.0f}"


def hours(number: float) -> str:
    return f"{number:.3f}" if number < 0.1 else f"{number:.2f}" if number < 10 else count(number)


def short_device(device: str) -> str:
    """`NVIDIA H100 80GB HBM3` is `H100`, and `TPU v5 lite` is `TPUv5e`."""
    kinds = (re.sub(r"^(NVIDIA|Tesla) (GeForce )?", "", kind).replace(" lite", "e") for kind in device.split("+"))
    return "+".join(re.split("[ -]", re.sub("^(TPU|RTX|GTX) ", r"\1", kind))[0] for kind in kinds)


def _no_search(row: Standing) -> str:
    rating = row.network_rating
    for mark, number in (("", rating.value), (">", rating.low), ("<", rating.high)):
        if number is not None:
            return f"{mark}{rating.number(number)}"
    return ""


def _cost(show: Callable[..., str], field: str) -> Callable[[Standing], str]:
    return lambda row: "" if getattr(row, field) is None else show(getattr(row, field))


_COLUMNS: dict[str, Callable[[Standing], str]] = {
    "agent": lambda row: row.agent,
    "game": lambda row: row.game or "",
    "algo": lambda row: row.algorithm or "",
    "sims": _cost(str, "sims"),
    "Elo": lambda row: "not yet" if row.reached is False else "^" * bool(row.above_ladder) + str(row.rating),
    "no search": lambda row: _no_search(row) if row.searches else "",
    "exploit": _cost("{:.3g}".format, "exploitability"),
    "played": lambda row: count(row.rated_games),
    "iter": _cost(str, "iteration"),
    "games": _cost(count, "train_games"),
    "time": lambda row: _cost(format_duration, "train_seconds")(row) + "+" * bool(row.parent),
    "comparisons": _cost(count, "comparisons"),
    "records": _cost(count, "recorded_games"),
    "device": _cost(short_device, "device"),
    "dev-h": _cost(hours, "device_hours"),
    "status": lambda row: "no weights" if row.has_weights is False and row.status != "removed" else row.status or "",
}
_NUMBERS = _COLUMNS.keys() - {"agent", "game", "algo", "device", "status"}


def print_standings(registry: Registry, rows: Sequence[Standing], without: Sequence[str]) -> None:
    hidden = set(without)
    plain = dict.fromkeys(row.algorithm or "" for row in rows if row.searches is False and not row.player)
    if all_default := all(row.sims in (None, RATED_SIMS) for row in rows if row.searches):
        hidden.add("sims")
    all_default &= not any(map(_is_timed, rows))
    if len({row.algorithm for row in rows if row.run}) < 2:
        hidden.add("algo")
    if not any(_no_search(row) and row.sims for row in rows):
        hidden.add("no search")
    rare = {"comparisons": "comparisons", "records": "recorded_games", "exploit": "exploitability"}
    hidden |= {title for title, field in rare.items() if all(getattr(row, field) is None for row in rows)}
    columns = {title: show for title, show in _COLUMNS.items() if title not in hidden}
    scales = {row.scale for row in rows}
    strength = "/".join(SCALE_TITLES[scale] for scale in sorted(scales))
    titles = [strength if title == "Elo" else title for title in columns]
    print_table([titles, *([show(row) for show in columns.values()] for row in rows)], {*_NUMBERS, strength})

    searching = {row.searches for row in rows if row.run}
    search = f", {RATED_SIMS} simulations a move" * (all_default and searching != {False})
    say()
    say(*_scales(rows, search))
    rated = sorted((row for row in rows if row.rated_games), key=lambda row: row.iteration or 0)
    for row in {row.run or row.agent: row for row in rated}.values():  # each run's newest
        if row.above_ladder:
            say(f"{row.agent} is above the top rung (^), where ratings are less sure.")
        if row.landmark:
            say(f"{row.agent} is {row.landmark}.")
        if row.last_doubling:
            say(f"{row.run} {row.last_doubling}")
    for row in rows:
        if isinstance(row, ReachStanding) and row.forecast:
            say(f"{row.run} {row.forecast}.")
    if "no search" in columns:
        say("The column `no search` rates the policy network by itself (sims=0).")
    if "exploit" in columns:
        say("The column `exploit` is the exploitability: what a best response gains a game.")
    if "records" in columns:
        say("An agent with `records` had help: it learned from that many games, whose making is not in its cost.")
    if plain:
        say(f"Agents of {', '.join(plain)} never search.")
    for game in dict.fromkeys(row.game for row in rows):
        own = [row for row in rows if row.game == game]
        versions = {row.run: rules_text(row.rules_version, row.rules_digest) for row in own if row.run}
        if len(set(versions.values())) > 1:
            listed = ", ".join(f"{run} has {version}" for run, version in versions.items())
            say(f"{game} has several rules versions, which share no scale: {listed}.")
        if stake := own[-1].stake:
            gap = stake * math.tanh(10 * math.log(10) / 800)
            say(f"The Elo of {game} follows the payoff: 10 Elo more is a return about {gap:.2g} above the opponent's.")
    for run, row in {row.run: row for row in rows if row.parent}.items():
        say(f"+ {run} started from {row.parent}, which took another {format_duration(row.inherited_seconds or 0)}.")
    if any(row.rating.value is None and is_placed(row) for row in rows):
        say("> and < are bounds: every game that links it to the others went one way.")
    if hint := _ladder_hint(registry, rows):
        say(hint)
    playable = [row for row in rows[::-1] if row.has_weights and (row.train_games or row.player)]
    newest = {row.run: row for row in sorted(playable, key=lambda row: row.iteration or 0)}.values()
    if vague := [
        row for row in newest if row.ladder and _VAGUE < row.rating.margin < math.inf and row.sims == RATED_SIMS
    ]:
        pools = (word for row in vague if row.game == vague[0].game for word in ("--pool", row.agent))
        say(f"For closer ratings: {command_line(registry, 'arena', vague[0].game or '', *pools)}")
    if unrated := next((row for row in playable if row.rating.value is None), None):
        sims = [] if unrated.sims in (None, RATED_SIMS) or not unrated.searches else ["--sims", str(unrated.sims)]
        more = ["--games", "200"] if unrated.rated_games else []
        agent = unrated.agent if _is_timed(unrated) else f"{unrated.run}@{unrated.iteration}"
        words = ("arena", unrated.game or "", "--pool", agent, *sims, *more)
        say(f"To rate {unrated.agent}: {command_line(registry, *words)}")


def _is_timed(row: Standing) -> bool:
    return row.run is not None and row.sims is None and row.rated_games > 0


def _scales(rows: Sequence[Standing], search: str) -> Iterator[str]:
    """A legend line for each rating scale. Among several scales, one that has no ladder names its games."""
    games: dict[tuple[str, str | None, str | None], dict[str, None]] = {}
    for row in rows:
        games.setdefault((row.scale, row.ladder, row.anchor), {})[row.game or ""] = None
    for (scale, ladder, anchor), names in games.items():
        if scale == "return":
            yield f"One player: mean return{f' {scale_text(None, anchor)}' * bool(anchor)}."
        else:
            of = f" of {', '.join(names)}" * (len(games) > 1 and not ladder)
            yield f"Elo{of} {scale_text(ladder, anchor)}{', where random is 0' * (not anchor)}."
    yield f"95% intervals{search}."
    for ladder, margin in {row.ladder: row.ladder_margin for row in rows if row.ladder_margin}.items():
        yield self_built_text(ladder, margin)


def _ladder_hint(registry: Registry, rows: Sequence[Standing]) -> str | None:
    """Advice on putting the newest rated run without a ladder on a scale that other homes share."""
    rated = (row for row in rows[::-1] if row.scale == "elo" and row.has_weights and is_placed(row))
    row = next((row for row in rated if not (row.ladder or row.player)), None)
    if row is None or row.game is None or row.run is None:
        return None
    if ladder := registry.ladders.for_rules(Rules(row.game, row.rules_version or 0, row.rules_digest or "")):
        command = command_line(registry, "arena", row.game, "--pool", row.run)
        return f"To move to the ladder {ladder.title}: {command}"
    return f"For a scale that homes can share: {command_line(registry, 'ladder', row.game, '--build', row.run)}"
