"""From a request to a checked plan. A wrong request is refused here, before anything is written."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import jax
import msgspec

import zero
from zero import usercode
from zero.agents.checker import check_game
from zero.agents.networks import Network
from zero.arena.loading import load_network, open_game, warn_if_network_changed
from zero.devices import Devices, Platform, use_devices
from zero.errors import BrokenCode, UsageError
from zero.games.catalog import base_name, canonical_name, short_name
from zero.games.game import Game
from zero.manifest import Ancestor, Origin
from zero.registry import Registry, locks
from zero.registry.names import checked_name, name_key, nearest_name
from zero.registry.records import Budget, Checkpoint, Run
from zero.registry.selectors import find_checkpoint
from zero.trainer import presets, settings
from zero.trainer.algorithms import ALGORITHMS, algorithm_name, check_can_learn, make_algorithm
from zero.trainer.algorithms.algorithm import Algorithm
from zero.trainer.opponents import find_opponents, located_opponent
from zero.trainer.resume import has_saved


@dataclass(frozen=True)
class Request:
    """The arguments of `zero train`. What is None comes from the run being continued, or else from the preset."""

    game: str
    name: str | None = None
    seconds: float | None = None
    iterations: int | None = None
    seed: int | None = None
    algorithm: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    start_from: str | None = None
    platform: Platform | None = None
    rate: bool = True
    save_every: float = 120  # seconds of training between resume states
    opponents: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    name: str
    origin: Origin
    located: Origin  # the same, with references in place of the names of a user's game and network
    budget: Budget
    game: Game
    algorithm: Algorithm
    devices: Devices
    existing: Run | None
    network: Network | None  # to start from, in place of random weights
    opponents: tuple[Network | None, ...]  # their weights; empty once the run has saved them in its own state


def make_plan(registry: Registry, request: Request) -> Plan:
    game_name = canonical_name(request.game)
    stem = nearest_name(short_name(game_name))
    name = registry.runs.free_name(stem) if request.name is None else checked_name(request.name)
    _check_numbers(request)
    run = registry.runs.named(name) if request.name else None
    if run is None or run.status == "removed":
        run = None
        registry.runs.check_folder_is_free(name)
    else:
        locks.check_free(registry.home / run.folder)  # before JAX starts, since that process may hold the TPU
    algorithm = algorithm_name(request.algorithm or (run.origin.algorithm if run else "alphazero"))
    learner = ALGORITHMS[algorithm]
    given = settings.checked(learner.Settings, request.settings)
    if typed_network := given.get("network"):
        if (parts := usercode.split(typed_network)) and parts[2]:
            raise UsageError("A network takes no options. Size it with --set blocks=N and --set channels=N.")
        given["network"] = usercode.name_of(typed_network)
    parent = None
    if run:
        _check_same_run(
            registry, run, request, {"game": game_name, "algorithm": algorithm, "seed": request.seed} | given
        )
        if run.origin.ancestors and not has_saved(registry, run):  # killed before its first save
            parent = find_checkpoint(registry, run.origin.ancestors[0].agent)
            if parent.cost != run.origin.ancestors[0].cost:
                raise UsageError(f"The {parent.name} that {run.name} was to start from has gone. Use a new --name.")
    elif request.start_from is not None:
        parent = _find_parent(registry, request.start_from, game_name)

    devices = use_devices(request.platform)
    game = open_game(registry, game_name, request.game)
    check_can_learn(algorithm, game)
    _check_rules(game)
    network, inherited = None, {}
    if parent:
        manifest, network = load_network(registry, game, parent, typed_network)
        spec = manifest.network
        if spec.model != learner.learns_rules:
            raise UsageError(
                f"{algorithm} cannot start from {parent.name}: only muzero's weights hold a learned model."
            )
        inherited = {"network": spec.kind, "blocks": spec.blocks, "channels": spec.channels}
        _check_no_conflict(parent.name, inherited, given, "Drop that setting, or --from.")
    if run:
        versions = {"rules_version": game.rules_version, "observation_version": game.observation_version}
        _check_no_conflict(
            run.name, msgspec.structs.asdict(run.origin), versions, "Start a new run with another --name."
        )
    budget = Budget(request.seconds, request.iterations)
    if budget == Budget():
        budget = run.budget if run else Budget(presets.budget_seconds(game))
    preset = learner.preset(game, devices, budget.seconds or presets.budget_seconds(game))
    chosen = msgspec.convert(run.origin.config if run else preset | inherited | given, learner.Settings)
    config = msgspec.structs.asdict(chosen)
    reference = registry.sources.locate(config["network"], typed_network)
    against, weights = find_opponents(registry, game, request.opponents, chosen.opponent_sims, run)
    origin = run.origin if run else _new_origin(name, game, algorithm, config, request.seed or 0, parent, reference)
    origin = msgspec.structs.replace(origin, opponents=against)
    warn_if_network_changed(origin, reference)
    located = msgspec.structs.replace(
        origin,
        game=registry.sources.locate(game_name, request.game),
        config=config | {"network": reference},
        opponents=tuple(located_opponent(registry, each) for each in against),
    )
    built = make_algorithm(located, devices)
    return Plan(run.name if run else name, origin, located, budget, game, built, devices, run, network, weights)


def _check_rules(game: Game) -> None:
    """A user's rules get a few random games first. One that never ends may still be trained on, up to its cap."""
    for fault in check_game(game, games=32).faults if game.fingerprint else ():
        if fault.kind != "endless":
            raise BrokenCode(
                fault.problem if fault.kind == "error" else f"{game.name}: {fault.problem}", fault.position
            )


def _check_numbers(request: Request) -> None:
    if request.iterations is not None and not 1 <= request.iterations <= 10**8:
        raise UsageError(f"--iterations must be from 1 to {10**8:,}, not {request.iterations}.")
    if request.seconds is not None and not request.seconds > 0:
        raise UsageError(f"The time to train must be more than 0 seconds, not {request.seconds}.")
    if request.seed is not None and not 0 <= request.seed < 2**32:
        raise UsageError(f"--seed must be from 0 to {2**32 - 1}, not {request.seed}.")


def _find_parent(registry: Registry, reference: str, game: str) -> Checkpoint:
    """Weights carry over between variants of a game, such as two komis."""
    parent = find_checkpoint(registry, reference, game if name_key(reference) in ("best", "latest") else None)
    if base_name(parent.run.game) != base_name(game):
        raise UsageError(f"{parent.name} plays {parent.run.game}, so a {game} run cannot start from it.")
    return parent


def _check_same_run(registry: Registry, run: Run, request: Request, asked: Mapping[str, Any]) -> None:
    if run.status == "imported":
        raise UsageError(f"{run.name} was imported, so it cannot be continued. Use --from {run.name} and a new --name.")
    advice = "Keep its value, or start a new run with another --name."
    config = msgspec.convert(run.origin.config, ALGORITHMS[run.origin.algorithm].Settings)  # with any newer settings
    _check_no_conflict(run.name, msgspec.structs.asdict(run.origin) | msgspec.structs.asdict(config), asked, advice)
    # `--from best` may mean another agent by now, so the same words count as the same parent.
    if request.start_from is not None and name_key(request.start_from) != name_key(run.started_from or ""):
        parent = run.origin.ancestors[0].agent if run.origin.ancestors else "random weights"
        _check_no_conflict(
            run.name, {"--from": parent}, {"--from": _find_parent(registry, request.start_from, run.game).name}, advice
        )


def _check_no_conflict(owner: str, stored: Mapping[str, Any], asked: Mapping[str, Any], advice: str) -> None:
    for key, value in asked.items():
        if value is not None and stored.get(key, value) != value:
            raise UsageError(f"{owner} has {key} = {stored[key]}, not {value}. {advice}")


def _new_origin(
    name: str, game: Game, algorithm: str, config: dict[str, Any], seed: int, parent: Checkpoint | None, network: str
) -> Origin:
    return Origin(
        uid=uuid.uuid4().hex,
        name=name,
        game=game.name,
        rules_version=game.rules_version,
        observation_version=game.observation_version,
        algorithm=algorithm,
        config=config,
        seed=seed,
        zero_version=zero.__version__,
        jax_version=jax.__version__,
        ancestors=(Ancestor(parent.name, parent.cost), *parent.run.origin.ancestors) if parent else (),
        seats=game.seats,
        fingerprint=game.fingerprint,
        network_fingerprint=usercode.fingerprint_of(network),
        searches=ALGORITHMS[algorithm].searches,
    )
