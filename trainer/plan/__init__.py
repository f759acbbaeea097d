"""From a request to a checked plan. A wrong request is refused here, before anything is written."""

import uuid
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import jax
from msgspec.structs import replace

from zero.errors import BrokenCode, UsageError
from zero.games.catalog import ADAPTER_VERSION
from zero.games.checker import check_game
from zero.games.game import Game
from zero.networks.network import Network
from zero.players.loading import load_weights, located_spec
from zero.players.rules import load_game, open_game
from zero.recipes.presets import look_up
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.records import Checkpoint, Run
from zero.runtime import fingerprints
from zero.runtime.devices import Devices, use_devices
from zero.storage.manifest import Ancestor, Budget, GrowthStage, RunInfo, Size
from zero.storage.recipe import SEARCH_VERSION
from zero.trainer.algorithms import LEARNERS, algorithm_name, check_can_learn
from zero.trainer.algorithms.growth import growth_schedule, size_after
from zero.trainer.plan import lineage, settings
from zero.trainer.plan.learner import algorithm_for
from zero.trainer.plan.opponents import find_opponents, located_opponent
from zero.trainer.plan.request import Request
from zero.trainer.plan.structure import structure_for
from zero.trainer.plan.target import Target, find_target
from zero.trainer.plan.workers import find_workers, learner_devices
from zero.trainer.runner import memory
from zero.trainer.runner.compiled import CompiledLearner
from zero.trainer.runner.spec import LearnerSpec
from zero.trainer.saving.resume import cannot_continue
from zero.trainer.saving.start import Start
from zero.version import VERSION

if TYPE_CHECKING:
    from zero.trainer.records.collection import Collection

_CHECKING_SECONDS = 5  # at most, for rules that are slow


@dataclass(frozen=True, kw_only=True)
class Plan:
    name: str
    info: RunInfo  # what is stored of the run
    budget: Budget
    game: Game
    devices: Devices
    spec: LearnerSpec
    compiled: CompiledLearner  # from `spec`, at the size with which the run began
    growth: tuple[GrowthStage, ...]
    existing: Run | None
    parent: Checkpoint | None  # to start from, in place of random weights
    network: Network | None  # the parent's
    opponents: tuple[Network | None, ...]  # their weights, for a new run
    target: Target | None
    workers: int | str | None  # as in a request
    judge: str = ""  # a built-in judge's name, or the reference of a user's function, if the run has a judge
    collection: "Collection | None" = None  # of recorded games, while it learns from them
    teammates: tuple[str, ...] = ()  # the names of any other runs that train in the same games


def plan_run(registry: Registry, request: Request) -> Plan:
    # First what needs no JAX: another process may be training this run, and holding the TPU.
    named_game = game_name(registry, request.game)
    name, run = lineage.find_run_to_continue(registry, request)
    if run and run.info.player:
        raise UsageError(f"{name} is trained by a program of your own, with `zero.track`. Give another --name.")
    algorithm = algorithm_name(request.algorithm or run.info.algorithm) if run else algorithm_for(registry, request)
    given, typed_network = settings.split_network(settings.checked(LEARNERS[algorithm].Settings, request.settings))
    workers = find_workers(request, algorithm)
    if run:
        asked = {"game": named_game, "algorithm": algorithm, "seed": request.seed} | given
        lineage.check_same_run(registry, run, request, asked)
    parent = lineage.find_parent(registry, request, run)

    devices = use_devices(request.platform)
    own_devices, game = learner_devices(devices, workers, algorithm), _checked_game(registry, request, algorithm, run)
    from_parent = parent and lineage.inherit(registry, game, algorithm, parent, given, typed_network)
    network, inherited, structure = from_parent or (None, {}, None)
    budget = request.budget or (run.budget if run and run.budget != Budget() else settings.default_budget(game))
    if run:
        config, structure = settings.settings_of(run.info), run.info.structure
    else:
        structure = structure_for(algorithm, game, inherited | given, structure)
        config = settings.resolve(algorithm, game, own_devices, budget, inherited, given, structure)
    if (owner := run or (parent and parent.run)) and owner.info.own_code == config["network"]:
        reference = registry.sources.own_code(owner.info, typed_network).reference
    else:
        reference = registry.sources.locate(config["network"], typed_network)
    opponents, weights = find_opponents(registry, game, request.opponents, config["opponent_sims"], run)
    info = run.info if run else new_run_info(name, game, algorithm, config, request.seed or 0, reference)

    spec = LearnerSpec(
        registry.sources.locate(named_game, request.game, info),
        info.adapter_version,
        algorithm,
        config | {"network": reference},
        info.search_version,
        info.seed,
        tuple(located_opponent(registry, game, each) for each in opponents),
        structure,
    )
    memory.check_state_fits(compiled := spec.compile(own_devices))
    growth, searches, until = info.growth, compiled.learner.searches, request.until
    if growth is None:  # a new run, or one from before schedules were stored
        _, sizing = look_up(compiled.game, algorithm, own_devices.platform, config)
        growth = growth_schedule(compiled.learner, sizing.sizes)
    if run is None:
        ancestors = (Ancestor(parent.name, parent.cost), *parent.run.info.ancestors) if parent else ()
        mixes = game.hidden_information and game.seats > 1 and compiled.learner.has_policy
        info = replace(info, ancestors=ancestors, searches=searches, opponents=opponents, growth=growth)
        info = replace(info, structure=structure, samples=mixes)
    return Plan(
        name=name,
        info=info,
        budget=budget,
        game=game,
        devices=devices,
        spec=spec,
        compiled=compiled,
        growth=growth,
        existing=run,
        parent=parent,
        network=network,
        opponents=weights,
        target=None if until is None else find_target(registry, game, devices.local(), until, run, searches),
        workers=workers,
    )


def starting_size(registry: Registry, plan: Plan, start: Start) -> Size:
    """The size that the run has grown to."""
    learner = plan.compiled.learner
    if (checkpoint := start.checkpoint) is None:
        return start.size or learner.size
    spec, first = located_spec(registry, load_weights(registry, checkpoint)[0]), learner.network_spec
    most_blocks = max(first.blocks, plan.info.config.get("max_blocks", 0))
    most_channels = max(first.channels, plan.info.config.get("max_channels", 0))
    can_be_reached = first.blocks <= spec.blocks <= most_blocks and first.channels <= spec.channels <= most_channels
    if not can_be_reached or (spec.kind, spec.model) != (first.kind, first.model):
        raise cannot_continue(registry, checkpoint.run, "its settings describe another network than its weights")
    return Size(spec.blocks, spec.channels, size_after(plan.growth, checkpoint.cost.positions, learner.size).sims)


def _checked_game(registry: Registry, request: Request, algorithm: str, run: Run | None) -> Game:
    """A user's rules get a few random games first. Games that often reach the move cap can still be trained."""
    wanted = (game_name(registry, request.game), request.game, run.info if run else None)
    game = load_game(registry, *wanted)
    check_can_learn(algorithm, game)
    for fault in check_game(game, games=32, seconds=_CHECKING_SECONDS).faults if game.fingerprint else ():
        if fault.kind != "endless":
            problem = fault.problem if fault.kind == "error" else f"{game.name}: {fault.problem}"
            raise BrokenCode(problem, fault.position)
    game = open_game(registry, *wanted)
    if run:
        lineage.check_same_game(registry, run, game)
    return game


def new_run_info(name: str, game: Game, algorithm: str, config: dict[str, Any], seed: int, network: str) -> RunInfo:
    return RunInfo(
        uid=uuid.uuid4().hex,
        name=name,
        game=game.name,
        rules_version=game.rules_version,
        observation_version=game.observation_version,
        algorithm=algorithm,
        config=config,
        seed=seed,
        zero_version=VERSION,
        jax_version=jax.__version__,
        seats=game.seats,
        fingerprint=game.fingerprint,
        network_fingerprint=fingerprints.of_reference(network),
        rules_digest=game.rules_digest,
        observation_checksum=game.observation_checksum,
        adapter_version=ADAPTER_VERSION,
        search_version=SEARCH_VERSION,
    )
