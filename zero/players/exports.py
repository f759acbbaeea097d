"""Players that need not be in the registry: an exported file, or a game's name for the agent that comes with zero."""

from pathlib import Path
from typing import NamedTuple

from zero.errors import UsageError
from zero.games.catalog import GAMES, LIBRARIES, base_name, canonical_name
from zero.players import shipped
from zero.players.budgets import SearchBudget, take_budget, warn_if_ignored, with_budget
from zero.players.parse import checkpoint_player, is_export, keyword_of, parse_players
from zero.players.spec import DEFAULTS, ExportSpec, PlayerDefaults, PlayerSpec
from zero.players.stored import check_format, check_stored_name
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.names import name_key
from zero.registry.records import Checkpoint
from zero.registry.selectors import ranked
from zero.runtime import usercode
from zero.storage.archive import read_export


class PlayerAndGame(NamedTuple):
    spec: PlayerSpec
    game: str  # its canonical name
    typed_game: str | None  # as the user has spelled it, if they have; only that may name code to run


def parse_player_or_game(
    registry: Registry, text: str, game: str | None = None, defaults: PlayerDefaults = DEFAULTS
) -> PlayerAndGame:
    """A game's name means the best agent for it, or else the one that comes with zero. No export needs an import."""
    reference, typed = take_budget(text)
    agent = agent_of_game(registry, reference, game) or reference
    if isinstance(agent, Checkpoint):
        return PlayerAndGame(checkpoint_player(agent, SearchBudget.parse(typed), defaults), agent.run.game, reference)
    if not keyword_of(text) and (export := find_export(registry, agent, game, defaults)):
        warn_if_ignored(export.label, export.info, budget := SearchBudget.parse(typed))
        return PlayerAndGame(with_budget(export, budget), export.game, game)
    name, (spec,) = parse_players(registry, [text], game, defaults)
    return PlayerAndGame(spec, name, game)


def agent_of_game(registry: Registry, reference: str, game: str | None = None) -> Checkpoint | str | None:
    """For a game's name, its best checkpoint or else its shipped agent's name. None if `reference` names a player."""
    is_player = keyword_of(reference) or registry.runs.is_in_use(reference) or is_export(reference)
    if is_player or not _is_game(registry, reference):
        return None
    _check_same_game(registry, reference, name := game_name(registry, reference), game)
    if any(each.run.game == name for each in registry.runs.playable()) or not (newest := shipped.newest(name)):
        return ranked(registry, "best", name)[0]
    return newest


def find_export(
    registry: Registry, reference: str, game: str | None = None, defaults: PlayerDefaults = DEFAULTS
) -> ExportSpec | None:
    """The export file or the shipped agent that `reference` names, unless a run or a tag has that name."""
    if registry.runs.is_in_use(reference) or not (is_export(reference) or shipped.file_of(reference)):
        return None
    file = shipped.file_of(reference) or Path(reference).expanduser()
    label, (contents, _) = reference if is_export(reference) else file.stem, read_export(file)
    check_format(label, manifest := contents.checkpoint)
    check_stored_name(label, "--game", manifest.run.game, None)
    check_stored_name(label, "--network", manifest.recipe.network.kind, None)
    _check_same_game(registry, label, manifest.run.game, game)
    if manifest.run.player:
        raise UsageError(f"{label} is a file for the class {manifest.run.player}. Import it with --network first.")
    return ExportSpec(file, label, contents, defaults.sims, defaults.sims)


def _is_game(registry: Registry, text: str) -> bool:
    """A user's class is a game if this home has a run of it, and otherwise a bot."""
    if base_name(key := name_key(text)).strip() in GAMES or key.partition(":")[0] in LIBRARIES:
        return True
    name = base_name(usercode.name_of(text)).strip()
    return any(base_name(run.game) in (name, name.lower()) for run in registry.runs.all())


def _check_same_game(registry: Registry, reference: str, plays: str, asked: str | None) -> None:
    if asked and plays not in (canonical_name(asked), name := game_name(registry, asked)):
        raise UsageError(f"{reference} plays {plays}, not {name}. Leave out --game.")
