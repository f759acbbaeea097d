"""Opening a game by its name, and telling which rules a user's game has now.

Rules are the same if seeded play and their stored games give the same legal moves and rewards. Other rules get another
digest, and so their own rating list. No game is then pooled, and no run resumed, across a change.
"""

import copy
import itertools
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import cast

from zero.errors import UsageError, ZeroError
from zero.games.adapters.checked import CheckedGame
from zero.games.catalog import ADAPTER_VERSION, make_game
from zero.games.game import Game
from zero.games.seeded_play import Recorded, plays_as_recorded, seeded_play
from zero.players.spec import CheckpointSpec, ExportSpec, PlayerSpec
from zero.registry import Registry
from zero.registry.records import RESIGNATION, PlayedGame, Run
from zero.runtime import fingerprints
from zero.storage.manifest import Rules, RunInfo

_MOST_GAMES, _MOST_MOVES = 4096, 200_000  # of the newest stored games, which are played again after an edit


def load_game(registry: Registry, name: str, typed: str | None = None, run: RunInfo | None = None) -> Game:
    """Makes a game without identifying its rules, for work that involves nothing stored. Choose the devices first.

    `name` is canonical, and `typed` is how the user has just spelled it, if they have. With a `run`, the game comes
    from the file and the adapter version that the run used.
    """
    return make_game(registry.sources.locate(name, typed, run), run.adapter_version if run else ADAPTER_VERSION)


def open_game(registry: Registry, name: str, typed: str | None = None, run: RunInfo | None = None) -> Game:
    """Like `load_game`, but a user's game also gets its `rules_digest` and its `observation_checksum`."""
    if (game := load_game(registry, name, typed, run)).fingerprint is None:
        return game
    digest, checksum = seeded_play(game)
    known = copy.copy(game)
    vars(known).update(rules_digest=_digest_here(registry, game, digest), observation_checksum=checksum)
    _adopt_earlier(registry, known)
    return known


def rules_of(game: Game) -> Rules:
    return Rules(game.name, game.rules_version, game.rules_digest)


def check_has_rules(game: Game, agent: str, version: int, digest: str) -> None:
    """`version` and `digest` are those of the rules that the agent was trained for."""
    if version != game.rules_version:
        problem = f"{agent} is for rules version {version} of {game.name}, which now has {game.rules_version}."
    elif digest == game.rules_digest:
        return
    elif digest:
        problem = f"The rules of {game.name} have changed since {agent} was trained. Put them back to use it."
    else:
        problem = f"{agent} cannot be shown to have the rules that {game.name} has now. Put its file back to use it."
    raise UsageError(f"{problem} To train a new agent: zero train {shlex.quote(game.name)}")


def check_run_has_rules(registry: Registry, game: Game, run: Run) -> None:
    """Reads the run again on a mismatch, since opening the game may just have given the run its digest."""
    if run.rules != rules_of(game):
        now = registry.runs.named(run.name) or run
        check_has_rules(game, run.name, now.rules.version, now.rules_digest)


def open_for(registry: Registry, name: str, typed: str | None, specs: Iterable[PlayerSpec]) -> Game:
    """The game as the first trained one of these players had it."""
    agents = (spec.untimed for spec in specs)
    info = next((each.info for each in agents if isinstance(each, CheckpointSpec | ExportSpec)), None)
    return open_game(registry, name, typed, info)


def _digest_here(registry: Registry, game: Game, of_seeded_play: str) -> str:
    """The rules' digest in this home. If stored games show a change that seeded play missed, it names the code too."""
    assert game.fingerprint
    began = {run.rules: run.info.fingerprint for run in registry.runs.all()}
    every = dict.fromkeys([*(key.rules for key in registry.results.rating_lists().values()), *began])
    alike = [each for each in every if each[:2] == rules_of(game)[:2] and each.digest.startswith(of_seeded_play)]
    own = rules_of(game)._replace(digest=f"{of_seeded_play}-{game.fingerprint[:6]}")
    alike.sort(key=lambda each: (each == own or began.get(each) == game.fingerprint, each.digest != of_seeded_play))
    found = next((each.digest for each in reversed(alike) if _has_the_games_of(registry, game, each)), None)
    return found or (own.digest if alike else of_seeded_play)


def _has_the_games_of(registry: Registry, game: Game, rules: Rules) -> bool:
    for list_id in registry.results.lists_of(rules):
        if registry.results.checked_with(list_id) != game.fingerprint:
            if not plays_as_recorded(game, list(_recorded(registry.results.games(list_id, _MOST_GAMES)))):
                return False
            with suppress(ZeroError):  # in a read-only home, it is checked each time
                registry.results.set_checked_with(list_id, game.fingerprint)
    return True


def _adopt_earlier(registry: Registry, game: Game) -> None:
    """Gives this digest to runs and rating lists of releases up to 0.2.0, if they can be shown to have these rules."""
    rules, results = rules_of(game), registry.results
    lists = results.lists_of(unknown := rules._replace(digest=""))
    runs = [run for run in registry.runs.all() if run.rules == unknown]
    if not runs and (not lists or results.lists_of(rules)):
        return
    is_whole = _has_the_games_of(registry, game, unknown)
    with suppress(ZeroError):
        for list_id in lists if is_whole else ():
            results.move_list(list_id, rules.digest)
        for run in runs:
            own = list(_recorded(_games_of(registry, run, results.lists_of(rules if is_whole else unknown))))
            has_its_file = fingerprints.matches_file_alone(run.info.fingerprint, cast(CheckedGame, game).file)
            if plays_as_recorded(game, own) if own else has_its_file and is_whole:
                registry.runs.set_rules_digest(run, rules.digest)


def _games_of(registry: Registry, run: Run, lists: Iterable[int]) -> list[PlayedGame]:
    checkpoints, games = {each.id for each in registry.runs.checkpoints(run)}, []
    for list_id in lists:
        own = {id_ for id_, each in registry.results.players_of(list_id).items() if each.checkpoint_id in checkpoints}
        games += [each for each in registry.results.games(list_id) if own & {*each.players}]
    return games[-_MOST_GAMES:]


def _recorded(games: list[PlayedGame]) -> Iterator[Recorded]:
    """Stored games to replay, the newest first, and each sequence of moves once."""
    lines = {f"{each.opening} {each.moves}".strip(): each for each in reversed(games)}
    totals = itertools.accumulate(len(each.split()) for each in lines)
    for (line, game), moves in zip(lines.items(), totals, strict=True):
        yield Recorded(line, None if game.ending == RESIGNATION else game.returns)
        if moves > _MOST_MOVES:
            return
