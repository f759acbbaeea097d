"""The page as one file: its style, its script, and as data the agent and the source of its worker."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

import msgspec

from zero.boards.moves import TRIAL_SEEDS
from zero.errors import UsageError
from zero.games.game import Game
from zero.networks.network import Network
from zero.playing import competitor, go_referee, page
from zero.playing.levels import what_it_beats
from zero.recipes.encoded import EncodedGame
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Rating, scale_of
from zero.search.gumbel import value_scaling
from zero.search.halving import sequential_halving
from zero.sharing.card import agent_name, page_card
from zero.sharing.curve import draw_curve
from zero.sharing.standalone.machine import Untranslatable
from zero.sharing.standalone.routines import trace_routines
from zero.storage.archive import Contents
from zero.storage.ladder import Ladder

_WORKER = ("random.js", "program.js", "texts.js", "rules.js", "gumbel.js", "referee.js", "agent.js")
_INSTEAD = (
    "Let others play it with `zero play AGENT --web --host 0.0.0.0`, or send them the game's file and a .zero file."
)
_RANDOM_SHARE = 0.25  # of the moves of the weakest level
_SIMS = {"Quick": 0, "Careful": 8, "Full": RATED_SIMS, "Deep": 256}
_PLAY_OPTIONS = {
    "opening_plies": competitor.OPENING_PLIES,
    "near_policy": competitor.NEAR_POLICY,
    "near_visits": competitor.NEAR_VISITS,
    "hopeless": competitor.HOPELESS,
    "sure": go_referee.SURE,
    "least_filled": go_referee.LEAST_FILLED,
}


def standalone_page(game: EncodedGame, network: Network, contents: Contents, note: str, ladder: Ladder | None) -> bytes:
    """The HTML of a page that plays this network. The game's `ladder` says which well-known players it can beat."""
    if game.on_host:
        raise UsageError(
            f"A page can hold only rules that are in JAX, and those of {game.name} run in Python. {_INSTEAD}"
        )
    style, script = page.style(), page.script(_asset("offline.js"))
    policy = (
        f"default-src 'none'; img-src data:; worker-src blob:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    data = msgspec.json.encode(page_data(game, network, contents, note, ladder)).decode().replace("<", "\\u003c")
    head = f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<style>{style}</style>'
    tail = f'<script id="data" type="application/json">{data}</script>\n<script>{script}</script>'
    html = page.asset("page.html").replace('<link rel="stylesheet" href="web.css">', head)
    return html.replace('<script src="web.js"></script>', tail).encode()


def page_data(
    seen: EncodedGame, network: Network, contents: Contents, note: str, ladder: Ladder | None
) -> dict[str, Any]:
    game = seen.game
    is_rated = any(past.elo is not None for past in contents.ratings)
    curve = f"data:image/svg+xml;base64,{base64.b64encode(draw_curve(contents)).decode()}" if is_rated else None
    try:
        routines = trace_routines(seen, network)
    except Untranslatable as error:
        raise UsageError(f"A page cannot run this game or its network, since it {error}. {_INSTEAD}") from None
    (program, kernels), (scale, rescales) = routines.program.packed(), value_scaling(game)
    start = {"agent": agent_name(contents), "seat": 0, "seed": None, "passes": True, "resigns": True, "rungs": []}
    return {
        "card": {"name": agent_name(contents), "lines": page_card(contents, note), "curve": curve},
        "facts": page.game_facts(game, routines.view) | start,
        "program": program,
        "texts": routines.texts,
        "levels": _levels(game, contents, ladder),
        "samples": seen.samples,
        "names_by_cells": bool(routines.view and routines.view.names_by_cells),
        "trial_seeds": TRIAL_SEEDS,
        "playOptions": _PLAY_OPTIONS | {"near_value": competitor.NEAR_VALUE * game.return_unit},
        "search": {"value_scale": scale, "rescales": rescales, "discount": game.discount, "chance": game.chance},
        "worker": worker_source(kernels),
    }


def worker_source(kernels: str) -> str:
    return "\n".join(['"use strict";', page.asset("grid.js"), kernels, *map(_asset, _WORKER)])


def _levels(game: Game, contents: Contents, ladder: Ladder | None) -> list[dict[str, Any]]:
    """The levels, weakest first. The page starts at the strongest with `may_start` that is fast enough in that browser.

    The page has no search in a learned model.
    """
    manifest, name, scale = contents.checkpoint, agent_name(contents), scale_of(contents.checkpoint.run.seats)
    rated = {past.sims: past for past in contents.ratings if past.cost.iteration == manifest.cost.iteration}
    label = f"Beginner: {_RANDOM_SHARE:.0%} of its moves are random"
    levels: list[dict[str, Any]] = [{"name": f"{name} (beginner)", "label": label, "sims": 0, "random": _RANDOM_SHARE}]
    levels[0]["beats"], below, elos = "It is Quick with blunders, for your first games.", "", dict[str, float]()
    for title, sims in _SIMS.items():
        if sims and (manifest.recipe.network.model or not manifest.run.searches):
            break
        label = f"{title}: {f'{sims} simulations a move' if sims else 'no search'}"
        label += f", {SCALE_TITLES[scale]} {Rating.recorded(rated[sims], scale)}" if sims in rated else ""
        schedule = sequential_halving(sims).visits.tolist() if sims else None
        level = {"name": f"{name} ({sims} sims)", "label": label, "sims": sims, "schedule": schedule}
        beats = f"It looks further ahead than {below}, but has no rating." * bool(below)
        if (past := rated.get(sims)) and past.elo is not None:
            beats = what_it_beats(game, past.elo, ladder if ladder and ladder.title == past.ladder else None, elos)
            elos[title] = past.elo
        levels.append(level | {"beats": beats, "may_start": sims <= RATED_SIMS})
        below = title
    return levels


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
