"""From a request to a checked plan. A wrong request is refused here, before anything is written."""

import dataclasses
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
from msgspec.structs import replace

import zero
from zero.errors import BrokenCode, UsageError
from zero.games.catalog import ADAPTER_VERSION
from zero.games.checker import check_game
from zero.games.game import Game
from zero.networks.network import Network
from zero.players.loading import load_network, load_weights, located_spec
from zero.players.rules import load_game, open_game
from zero.players.spec import PlayerSpec
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.records import Checkpoint, Run
from zero.runtime import fingerprints
from zero.runtime.devices import Devices, use_devices
from zero.storage.manifest import Ancestor, Budget, Origin, Size, Team
from zero.trainer.algorithms import LEARNERS, algorithm_name, check_can_learn, presets
from zero.trainer.plan import lineage, settings
from zero.trainer.plan.judging import check_can_judge, located_judging, split_judging
from zero.trainer.plan.opponents import find_opponents, located_opponent, reload_opponents
from zero.trainer.plan.request import Request
from zero.trainer.plan.target import find_target
from zero.trainer.plan.team import SHARED_SETTINGS, Member, find_members
from zero.trainer.plan.workers import find_workers, learner_devices
from zero.trainer.runner import memory
from zero.trainer.runner.compiled import CompiledLearner, compile_run
from zero.trainer.runner.team import moves_per_step
from zero.trainer.saving.resume import cannot_continue
from zero.trainer.saving.start import Start

_LONGEST_STEP = 1024  # moves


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
    workers: int | str | None  # as in a request
    parent: Checkpoint | None  # that `network` is from
    teammates: tuple["Plan", ...] = ()  # the other learners in the same games

    @property
    def members(self) -> tuple["Plan", ...]:
        return self, *self.teammates

    @property
    def moves_per_step(self) -> int:
        return moves_per_step([each.compiled for each in self.members])

    @property
    def special_way(self) -> str | None:
        """None if it is one learner that makes its own moves and has the game's own reward."""
        ways = {"several learners": self.teammates, "--judge": self.origin.judging, "workers": self.workers}
        return next((way for way, is_used in ways.items() if is_used), None)


def make_plan(registry: Registry, request: Request) -> Plan:
    members = find_members(registry, request)
    plan = _team_plan(registry, members) if members else _run_plan(registry, request)
    if plan.special_way and plan.devices.hosts > 1:
        raise UsageError(f"Training with {plan.special_way} is for one process. Drop --coordinator or --pod.")
    return plan


def _team_plan(registry: Registry, members: Sequence[Member]) -> Plan:
    """Where the learners' presets differ in what they must share, the least holds."""
    drafts = [_run_plan(registry, *each) for each in members]
    game, labels = drafts[0].game, members[0].team.labels
    if len(labels) > game.seats:
        raise UsageError(f"{'+'.join(labels)} needs {len(labels)} seats, and {game.name} has {game.seats}.")
    shared = {key: min(each.runnable_origin.config[key] for each in drafts) for key in SHARED_SETTINGS}
    if not (drafts[0].existing or "parallel_games" in members[0].request.settings):
        # So that each has each seat equally often, on each device.
        shared["parallel_games"] += -shared["parallel_games"] % (len(labels) * drafts[0].devices.count)
    games, imposed = shared["parallel_games"], shared | {"own_moves_only": True}
    plans = [
        _run_plan(registry, dataclasses.replace(request, settings={**request.settings, **imposed}), team)
        for request, team in members
    ]
    if games % len(labels):
        raise UsageError(f"For each learner to have each seat equally often, {len(labels)} must divide parallel_games.")
    batches = {
        f"{label}.batch_size": each.origin.config.get("batch_size", 0)
        for label, each in zip(labels, plans, strict=True)
    }
    devices = plans[0].devices.dividing(games, parallel_games=games // len(labels), **batches)
    first, *others = (dataclasses.replace(each, compiled=compile_run(each.runnable_origin, devices)) for each in plans)
    plan = dataclasses.replace(first, teammates=tuple(others))
    if plan.moves_per_step > _LONGEST_STEP:
        raise UsageError(
            f"The rollouts would end together only every {plan.moves_per_step:,} moves. Give them one length."
        )
    return plan


def _run_plan(registry: Registry, request: Request, team: Team | None = None) -> Plan:
    # First what needs no JAX: another process may be training this run, and holding the TPU.
    named_game = game_name(registry, request.game)
    name, run = lineage.find_run_to_continue(registry, request)
    if run and run.origin.player:
        raise UsageError(f"{name} is trained by a program of your own, with `zero.track`. Give another --name.")
    judging, asked = split_judging(request, run)
    usual = run.origin.algorithm if run else "ppo" if judging else "alphazero"
    algorithm = algorithm_name(request.algorithm or usual)
    given, typed_network = settings.split_network(settings.checked(LEARNERS[algorithm].Settings, asked))
    if judging and request.workers:
        raise UsageError("Workers do not go with --judge.")
    workers = find_workers(request, algorithm)
    if run:
        lineage.check_same_run(
            registry, run, request, {"game": named_game, "algorithm": algorithm, "seed": request.seed} | given
        )
    parent = lineage.find_parent(registry, request, run)

    devices = use_devices(request.platform)
    own_devices, game = learner_devices(devices, workers, algorithm), _checked_game(registry, request, algorithm, run)
    if judging:
        check_can_judge(judging, game, algorithm)
    network, inherited = (
        lineage.inherit(registry, game, algorithm, parent, given, typed_network) if parent else (None, {})
    )
    budget = _budget(request, run, game)
    if run:
        config = settings.with_defaults(algorithm, run.origin.config)
    else:
        config = settings.resolve(algorithm, game, own_devices, budget, inherited, given)
    if (owner := run or (parent and parent.run)) and owner.origin.own_code == config["network"]:
        reference = registry.sources.own_code(owner.origin, typed_network).reference
    else:
        reference = registry.sources.locate(config["network"], typed_network)
    opponents, weights = find_opponents(registry, game, request.opponents, config["opponent_sims"], run)
    if run:
        origin = run.origin
    else:
        ancestors = (Ancestor(parent.name, parent.cost), *parent.run.origin.ancestors) if parent else ()
        origin = new_origin(name, game, algorithm, config, request.seed or 0, reference)
        origin = replace(origin, ancestors=ancestors, searches=LEARNERS[algorithm].searches, team=team, judging=judging)
    origin = replace(origin, opponents=opponents)
    runnable_origin = replace(
        origin,
        game=registry.sources.locate(named_game, request.game, origin),
        config=config | {"network": reference},
        opponents=tuple(located_opponent(registry, each) for each in opponents),
        judging=judging and located_judging(registry, judging, request.judge, origin),
    )
    compiled = compile_run(runnable_origin, own_devices)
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
        workers,
        parent,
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
    wanted = (game_name(registry, request.game), request.game, run.origin if run else None)
    game = load_game(registry, *wanted)
    check_can_learn(algorithm, game)
    for fault in check_game(game, games=32).faults if game.fingerprint else ():
        if fault.kind != "endless":
            raise BrokenCode(
                fault.problem if fault.kind == "error" else f"{game.name}: {fault.problem}", fault.position
            )
    game = open_game(registry, *wanted)
    if run:
        lineage.check_same_game(registry, run, game)
    return game


def _budget(request: Request, run: Run | None, game: Game) -> Budget:
    if request.budget:
        return request.budget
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
        network_fingerprint=fingerprints.of_reference(network),
        rules_digest=game.rules_digest,
        observation_checksum=game.observation_checksum,
        adapter_version=ADAPTER_VERSION,
    )
