"""From a request to a checked plan. A wrong request is refused here, before anything is written."""

import uuid
from dataclasses import dataclass
from typing import Any

import jax
from msgspec.structs import replace

import zero
from zero.errors import BrokenCode, UsageError
from zero.games.catalog import canonical_name
from zero.games.checker import check_game
from zero.games.game import Game
from zero.networks.network import Network
from zero.players.loading import load_network, load_weights, located_spec, open_game, warn_if_network_changed
from zero.players.spec import PlayerSpec
from zero.registry import Registry
from zero.registry.records import Budget, Checkpoint, Run
from zero.runtime import usercode
from zero.runtime.devices import Devices, use_devices
from zero.storage.manifest import Ancestor, Origin, Size
from zero.trainer.algorithms import LEARNERS, algorithm_name, check_can_learn, presets
from zero.trainer.plan import lineage, settings
from zero.trainer.plan.opponents import find_opponents, located_opponent, reload_opponents
from zero.trainer.plan.request import Request
from zero.trainer.plan.target import find_target
from zero.trainer.runner import memory
from zero.trainer.runner.compiled import CompiledLearner, compile_run
from zero.trainer.saving.resume import cannot_continue
from zero.trainer.saving.start import Start


@dataclass(frozen=True)
class Plan:
    name: str
    origin: Origin
    runnable_origin: Origin  # the same, with references in place of the names of a user's game and network
    budget: Budget
    game: Game
    compiled: CompiledLearner  # at the size with which the run began
    devices: Devices
    existing: Run | None
    network: Network | None  # to start from, in place of random weights
    opponents: tuple[Network | None, ...]  # their weights, for a new run
    target: float | PlayerSpec | None


def make_plan(registry: Registry, request: Request) -> Plan:
    # First what needs no JAX: another process may be training this run, and holding the TPU.
    game_name = canonical_name(request.game)
    name, run = lineage.find_run_to_continue(registry, request)
    if run and run.origin.player:
        raise UsageError(f"{name} is trained by a program of your own, with `zero.track`. Give another --name.")
    algorithm = algorithm_name(request.algorithm or (run.origin.algorithm if run else "alphazero"))
    given, typed_network = settings.split_network(settings.checked(LEARNERS[algorithm].Settings, request.settings))
    if run:
        lineage.check_same_run(
            registry, run, request, {"game": game_name, "algorithm": algorithm, "seed": request.seed} | given
        )
    parent = lineage.find_parent(registry, request, run)

    devices = use_devices(request.platform)
    game = _checked_game(registry, request, algorithm, run)
    network, inherited = (
        lineage.inherit(registry, game, algorithm, parent, given, typed_network) if parent else (None, {})
    )
    budget = _budget(request, run, game)
    if run:
        config = settings.with_defaults(algorithm, run.origin.config)
    else:
        config = settings.resolve(algorithm, game, devices, budget, inherited, given)
    reference = registry.sources.locate(config["network"], typed_network)
    opponents, weights = find_opponents(registry, game, request.opponents, config["opponent_sims"], run)
    if run:
        origin = run.origin
    else:
        ancestors = (Ancestor(parent.name, parent.cost), *parent.run.origin.ancestors) if parent else ()
        origin = new_origin(name, game, algorithm, config, request.seed or 0, reference)
        origin = replace(origin, ancestors=ancestors, searches=LEARNERS[algorithm].searches)
    origin = replace(origin, opponents=opponents)
    warn_if_network_changed(origin, reference)
    runnable_origin = replace(
        origin,
        game=registry.sources.locate(game_name, request.game),
        config=config | {"network": reference},
        opponents=tuple(located_opponent(registry, each) for each in opponents),
    )
    compiled = compile_run(runnable_origin, devices)
    memory.check_state_fits(compiled)
    return Plan(
        name,
        origin,
        runnable_origin,
        budget,
        game,
        compiled,
        devices,
        run,
        network,
        weights,
        None if request.until is None else find_target(registry, game, devices.local(), request.until, run),
    )


def starting_size(registry: Registry, plan: Plan, start: Start) -> Size:
    """The size that the run has grown to."""
    learner = plan.compiled.learner
    if (checkpoint := start.checkpoint) is None:
        return start.size or learner.size
    spec, first = located_spec(registry, load_weights(registry, checkpoint)[0]), learner.network_spec
    most_blocks = max(first.blocks, plan.origin.config.get("max_blocks", 0))
    most_channels = max(first.channels, plan.origin.config.get("max_channels", 0))
    can_be_reached = first.blocks <= spec.blocks <= most_blocks and first.channels <= spec.channels <= most_channels
    if not can_be_reached or (spec.kind, spec.model) != (first.kind, first.model):
        raise cannot_continue(registry, checkpoint.run, "its settings describe another network than its weights")
    return Size(spec.blocks, spec.channels, learner.size_after(checkpoint.cost.positions).sims)


def starting_weights(
    registry: Registry, plan: Plan, checkpoint: Checkpoint | None
) -> tuple[Network | None, tuple[Network | None, ...]]:
    """Of the network and the opponents, for a run that has no resume state. None stands for random ones."""
    opponents = reload_opponents(registry, plan.game, plan.existing) if plan.existing else plan.opponents
    return load_network(registry, plan.game, checkpoint)[1] if checkpoint else plan.network, opponents


def _checked_game(registry: Registry, request: Request, algorithm: str, run: Run | None) -> Game:
    """A user's rules get a few random games first. Games that often reach the move cap can still be trained."""
    game = open_game(registry, canonical_name(request.game), request.game)
    check_can_learn(algorithm, game)
    for fault in check_game(game, games=32).faults if game.fingerprint else ():
        if fault.kind != "endless":
            raise BrokenCode(
                fault.problem if fault.kind == "error" else f"{game.name}: {fault.problem}", fault.position
            )
    if run:
        lineage.check_same_versions(run, game)
    return game


def _budget(request: Request, run: Run | None, game: Game) -> Budget:
    if (asked := Budget(request.seconds, request.iterations)) != Budget():
        return asked
    return run.budget if run and run.budget != Budget() else Budget(presets.budget_seconds(game))


def new_origin(name: str, game: Game, algorithm: str, config: dict[str, Any], seed: int, network: str) -> Origin:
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
        seats=game.seats,
        fingerprint=game.fingerprint,
        network_fingerprint=usercode.fingerprint_of(network),
    )
