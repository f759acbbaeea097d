"""What a request builds on: a run to continue, or an agent to start from. Either must agree with the rest of it."""

from collections.abc import Mapping
from typing import Any

import msgspec

from zero.errors import UsageError
from zero.games.catalog import are_variants, canonical_name, short_name
from zero.games.game import Game
from zero.games.seeded_play import sees_alike
from zero.networks.network import Network
from zero.players.loading import load_network
from zero.players.parse import find_checkpoint, is_ranked
from zero.players.rules import check_run_has_rules
from zero.registry import Registry, locks
from zero.registry.game_names import game_name
from zero.registry.names import checked_name, name_key, nearest_name
from zero.registry.records import Checkpoint, Run
from zero.registry.selectors import playable_checkpoints
from zero.storage.manifest import RunInfo
from zero.storage.structure import Structure
from zero.trainer.algorithms import LEARNERS
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import settings_of
from zero.trainer.saving.resume import cannot_continue, has_saved


def find_run_to_continue(registry: Registry, request: Request) -> tuple[str, Run | None]:
    """The run's name, and the run if it is there already."""
    if request.name is None:
        name, run = registry.runs.free_name(nearest_name(short_name(canonical_name(request.game)))), None
    else:
        run = registry.runs.named(name := checked_name(request.name))
    if run is None or run.status == "removed":
        registry.runs.check_folder_is_free(name)
        return name, None
    locks.check_free(registry.home / run.folder)
    return run.name, run


def find_parent(registry: Registry, request: Request, run: Run | None) -> Checkpoint | None:
    """The checkpoint whose weights must be loaded to start from, if any."""
    if run is None:
        typed = request.start_from
        return None if typed is None else _named_parent(registry, typed, game_name(registry, request.game))
    if not run.info.ancestors or has_saved(registry, run):
        return None
    parent = find_checkpoint(registry, run.info.ancestors[0].agent)  # the run was killed before its first save
    if parent.cost != run.info.ancestors[0].cost:
        raise UsageError(f"The {parent.name} that {run.name} was to start from has gone. Use a new --name.")
    return parent


def inherit(
    registry: Registry,
    game: Game,
    algorithm: str,
    parent: Checkpoint,
    given: Mapping[str, Any],
    typed_network: str | None,
) -> tuple[Network, dict[str, Any], Structure | None]:
    """The parent's network, the settings that follow from it, and the structure that it was trained with."""
    manifest, network = load_network(registry, game, parent, typed_network)
    recipe, spec = manifest.recipe, manifest.recipe.network
    if spec.model != LEARNERS[algorithm].learns_rules:
        raise UsageError(f"{algorithm} cannot start from {parent.name}: only muzero's weights hold a learned model.")
    inherited = {"encoder": recipe.encoder, "network": spec.kind, "blocks": spec.blocks, "channels": spec.channels}
    check_no_conflict(parent.name, inherited, given, "Drop that setting, or --from.")
    return network, inherited, recipe.structure


def check_same_game(registry: Registry, run: Run, game: Game) -> None:
    versions = {"rules_version": game.rules_version, "observation_version": game.observation_version}
    check_no_conflict(run.name, msgspec.structs.asdict(run.info), versions, "Start a new run with another --name.")
    check_run_has_rules(registry, game, run)
    if not sees_alike(run.info.observation_checksum, game.observation_checksum):
        raise UsageError(
            f"The observations of {game.name} have changed since {run.name} began. Put them back, or start a new run."
        )


def check_same_run(registry: Registry, run: Run, request: Request, asked: Mapping[str, Any]) -> None:
    if run.status == "imported":
        playable_checkpoints(registry, run)  # it must not start again from random weights
    advice = "Keep its value, or start a new run with another --name."
    try:
        config = settings_of(run.info)
    except msgspec.ValidationError as error:
        raise cannot_continue(registry, run, f"its settings are not this zero's ({error})") from None
    check_no_conflict(run.name, msgspec.structs.asdict(run.info) | config, asked, advice)
    # `--from best` may mean another agent by now, so the same words count as the same parent.
    if request.start_from is not None and name_key(request.start_from) != name_key(run.started_from or ""):
        parent = run.info.ancestors[0].agent if run.info.ancestors else "random weights"
        named = _named_parent(registry, request.start_from, run.game).name
        check_no_conflict(run.name, {"--from": parent}, {"--from": named}, advice)


def check_same_tracked_run(run: Run, asked: RunInfo) -> None:
    if not run.info.player:
        raise UsageError(f"{run.name} was trained by zero itself. Give the tracked run another name.")
    advice = "Keep its value, or give the run another name."
    unset = dict.fromkeys(run.info.config | asked.config, "nothing")
    facts = {key: getattr(asked, key) for key in ("game", "rules_version", "algorithm", "seed", "player")}
    check_no_conflict(run.name, msgspec.structs.asdict(run.info), facts, advice)
    check_no_conflict(run.name, unset | run.info.config, unset | asked.config, advice)


def _named_parent(registry: Registry, reference: str, game: str) -> Checkpoint:
    """Weights carry over between variants of a game, such as two komis."""
    parent = find_checkpoint(registry, reference, game if is_ranked(reference) else None)
    if not are_variants(parent.run.game, game):
        raise UsageError(f"{parent.name} plays {parent.run.game}, so a {game} run cannot start from it.")
    return parent


def check_no_conflict(owner: str, stored: Mapping[str, Any], asked: Mapping[str, Any], advice: str) -> None:
    for key, value in asked.items():
        if value is not None and stored.get(key, value) != value:
            raise UsageError(f"{owner} has {key} = {stored[key]}, not {value}. {advice}")
