"""`zero ladder --build`: a ladder from a home's runs."""

import hashlib
import itertools
import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial

from msgspec.structs import replace

from zero.arena.arena import Arena
from zero.arena.ladders.calibration import Calibration, Progress
from zero.arena.ladders.candidates import named_candidates, rung_of
from zero.arena.ladders.conditions import conditions_of
from zero.arena.ladders.landmarks import checked_landmark, rate_landmarks
from zero.arena.ladders.selection import MAX_GAP
from zero.arena.rating.anchors import anchors_of
from zero.errors import UsageError, ZeroError
from zero.games.catalog import short_name
from zero.players.build import check_can_play
from zero.players.loading import load_weights
from zero.players.parse import no_ladder, parse_player
from zero.players.rules import open_game
from zero.players.spec import DEFAULTS, CheckpointSpec, PlayerDefaults
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.ladders import LadderFile
from zero.registry.names import checked_name, nearest_name
from zero.runtime import usercode
from zero.runtime.devices import Platform, use_devices
from zero.storage.archive import read_networks, write_ladder
from zero.storage.ladder import FORMAT, LINK_PRECISION, MAX_LANDMARKS, MAX_RUNGS, Conditions, Ladder, Landmark, Rung

_LANDMARK_PRECISION = 2.5  # a landmark's margin, as a multiple of a link's


@usercode.pinned()
def build_ladder(
    registry: Registry,
    game: str,
    runs: Sequence[str] = (),
    *,
    landmarks: Mapping[str, str] | None = None,
    new: bool = False,
    name: str | None = None,
    precision: float = LINK_PRECISION,
    defaults: PlayerDefaults = DEFAULTS,
    platform: Platform | None = None,
    seed: int | None = None,
    progress: Progress = lambda stage, games, total: None,
) -> LadderFile:
    """Put rungs from `runs` on top of the game's ladder, or start one if it has no calibrated one or `new` is set.

    Then rate its `landmarks`, which map names to players. The same call again plays only what is missing.
    """
    if not 5 <= precision <= 200:
        raise UsageError(f"--precision must be from 5 to 200 Elo, not {precision:g}.")
    name = name and checked_name(name, "ladder")
    named = (landmarks or {}).items()
    players = {checked_landmark(key): parse_player(registry, text, game, defaults) for key, text in named}
    devices, rules = use_devices(platform), open_game(registry, game_name(registry, game), game)
    if rules.seats == 1:
        raise UsageError(
            f"{rules.name} is for one player. Its mean returns are the same in every home, with no ladder."
        )
    open_arena = partial(Arena, registry, rules, devices, seed)
    with registry.using_weights(rules.name):
        candidates = named_candidates(registry, runs, game, can_search=not rules.hidden_information)
        for spec in (*candidates, *players.values()):
            check_can_play(rules, spec)
        registry.sources.remember(registry.sources.locate(rules.name, game))
        if candidates:
            with closing(open_arena()) as arena:
                arena.pool.enter(list(players.values()))  # a missing engine is refused now, and not after hours
                _add_rungs(arena, candidates, new, name, precision, progress)
    with registry.using_weights(rules.name), closing(open_arena()) as arena:
        if (found := arena.ladder) is None:
            raise no_ladder(game)
        known = {each.agent for each in found.ladder.landmarks if each.slope or each.elo is None}
        players = {each.name: each for each in anchors_of(rules)[1:] if each.name not in known} | players
        rated = rate_landmarks(arena, players, _LANDMARK_PRECISION * precision, progress)
        found = _add_landmarks(registry, found, rated, conditions_of(rules))
    return found


def _add_rungs(
    arena: Arena,
    candidates: Sequence[CheckpointSpec],
    new: bool,
    name: str | None,
    precision: float,
    progress: Progress,
) -> None:
    registry, game = arena.registry, arena.game
    asked = (sorted((spec.checkpoint.sha256, spec.sims) for spec in candidates), new, name, float(precision))
    built_from = hashlib.sha256(repr(asked).encode()).hexdigest()
    if arena.has_calibrated_ladder and arena.ladder and arena.ladder.ladder.built_from == built_from:
        return
    base = arena.ladder if arena.has_calibrated_ladder and not new else None
    shipped = registry.ladders.shipped(game.name)  # only a release of zero makes its next version
    if base and name is None and base.ladder.name != (shipped and shipped.ladder.name):
        name = base.ladder.name
    extends = base is not None and name == base.ladder.name
    if not extends and any(each.ladder.name == name for each in registry.ladders.known(game.name)):
        raise UsageError(f"{game.name} already has a ladder called {name}, with other rungs. Give another --name.")

    fixed = arena.rating_list.rungs if base else {arena.rating_list.anchor: 0}
    found, games = Calibration(arena, fixed, precision, progress).run(candidates)
    if not found:
        top = f"the top rung of {base.ladder.title}. For a ladder of your own, add --new" if base else "random play"
        raise ZeroError(f"No player of those runs is clearly stronger than {top}.")
    rungs = (*(base.ladder.rungs if base else [Rung()]), *(rung_of(*each) for each in found))[:MAX_RUNGS]
    _warn_of_weak_links(rungs[len(fixed) - 1 :], precision)
    digest = hashlib.sha256(repr(rungs).encode()).hexdigest()[:6]  # other rungs are another scale
    ladder = Ladder(
        FORMAT,
        name or f"{nearest_name(short_name(game.name))[:40]}-{digest}",
        base.ladder.version + 1 if base and extends else 1,
        game.name,
        conditions_of(game),
        rungs,
        games + (base.ladder.games if base else 0),
        built_from,
        base.ladder.landmarks if base else (),
        arena.rating_list.games.stake,
    )
    networks = read_networks(base.path, base.ladder) if base else {}
    networks |= {each.spec.checkpoint.sha256: load_weights(registry, each.spec.checkpoint) for each in found}
    write_ladder(registry.ladders.next_path(game.name), ladder, (networks[sha256] for sha256 in ladder.networks))


def _warn_of_weak_links(rungs: Sequence[Rung], precision: float) -> None:
    warn = logging.getLogger("zero").warning
    if (margin := max(rung.margin for rung in rungs[1:])) > precision + 0.5:
        warn(f"Some gaps are known only to ±{margin} Elo, since their rungs have no more different games to play.")
    if (gap := max(b.elo - a.elo for a, b in itertools.pairwise(rungs))) > MAX_GAP + 1:
        warn(f"No player was found for a gap of {gap} Elo between two rungs. More runs may fill it.")


def _add_landmarks(
    registry: Registry, found: LadderFile, landmarks: Mapping[str, Landmark], conditions: Conditions
) -> LadderFile:
    """Landmarks do not define the scale, so the ladder keeps its version."""
    merged = {each.name: each for each in found.ladder.landmarks} | dict(landmarks)
    if (ladder := replace(found.ladder, landmarks=tuple(merged.values())[:MAX_LANDMARKS])) == found.ladder:
        return found
    ladder = replace(ladder, format=FORMAT, conditions=conditions)
    path = registry.ladders.next_path(ladder.game) if found.is_shipped else found.path
    write_ladder(path, ladder, read_networks(found.path, found.ladder).values())
    return LadderFile(ladder, path)
