"""The Learner interface: what differs between algorithms. A runner compiles it, and calls it on each device."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import jax
import numpy as np
from jax import Array

from zero.games.game import Game, State
from zero.networks.network import Network
from zero.recipes.encoded import EncodedGame
from zero.search.gumbel import PolicyOutput
from zero.storage.array_names import stored_as
from zero.storage.manifest import NetworkSpec, Size
from zero.trainer.algorithms.optimiser import make_optimiser
from zero.trainer.algorithms.settings import Common
from zero.trainer.selfplay import OpponentPolicy, Transition


@stored_as(buffer="replay", auxiliary="earlier")
class LearnerState(NamedTuple):
    """All that a run remembers."""

    network: Network  # what plays the training games
    optimiser: Any
    games: State  # [slots]; games in progress carry over from one step to the next
    buffer: Any  # [slots, ...], what the updates learn from
    auxiliary: Any  # any further networks, such as a target network
    opponents: tuple[Network | None, ...]  # the weights of those that `--opponent` named


class Parameters(NamedTuple):
    """The part of the state that an update may change."""

    network: Network
    optimiser: Any
    auxiliary: Any


class Counters(NamedTuple):
    """Where a run stands. These are arguments of the compiled functions, so that all seeds share them."""

    seed: Any
    step: Any  # from 0 over the whole run
    progress: Any  # the share of the budget that is spent
    update: Any = np.uint32(0)  # likewise from 0
    actor: Any = None  # which copy of the learner this is, from 0; the runner fills it in
    workers: Any = None  # how many there are, if the actor is an asynchronous worker

    def shared_key(self, stream: int, count: Array | int) -> Array:
        """Every random draw follows from the seed and a count, so a resumed run draws the same."""
        return jax.random.fold_in(jax.random.fold_in(jax.random.key(self.seed), stream), count)

    def key(self, stream: int, count: Array | int) -> Array:
        """One that differs between actors. Streams 0 to 2 are the runner's."""
        return jax.random.fold_in(self.shared_key(stream, count), self.actor)


Metrics = dict[str, Array]


class Learner(ABC):
    """Pure functions, which see one actor's share of the games and of the buffer.

    A learner with one network gives `empty_buffer`, `play`, `store` and `loss`. One that trains several
    keeps the others in `auxiliary`, and also gives `init`, `gradients` and `apply`.
    """

    Settings: ClassVar[type[Common]]
    searches: ClassVar[bool] = False  # its agents use the simulations that they are given
    has_policy: ClassVar[bool] = True  # its logits are those of a policy, from which moves can be drawn
    learns_rules: ClassVar[bool] = False  # its network is a `MuZeroNetwork`
    asynchronous: ClassVar[bool] = False  # workers compute its gradients
    # The settings that decide how much memory each part takes.
    sized_by: ClassVar[dict[str, tuple[str, ...]]] = {
        "buffer": ("replay_size",),
        "act": ("parallel_games",),
        "update": ("batch_size",),
    }

    def __init__(self, game: EncodedGame, settings: Any, dtype: Any, actors: int) -> None:
        """Networks compute in `dtype`. So many `actors` share the games, and each batch, evenly."""
        self.game, self.settings, self.dtype, self.actors = game, settings, dtype, actors
        self.network_spec = NetworkSpec(settings.network, settings.blocks, settings.channels, self.learns_rules)
        self.size = Size(settings.blocks, settings.channels, settings.sims if self.searches else 0)
        self.optimiser = make_optimiser(settings.optimiser, settings.weight_decay, settings.momentum)

    @staticmethod
    def why_unsuitable(game: Game) -> str | None:
        """Why it cannot learn this game, if it cannot."""
        return None

    @abstractmethod
    def empty_buffer(self, network: Network, games: State, key: Array) -> Any:
        """Every array starts with [slots]."""

    @abstractmethod
    def play(
        self, state: LearnerState, opponents: list[OpponentPolicy], key: Array, counters: Counters
    ) -> tuple[LearnerState, Transition]:
        """Moves in every game, as [moves_per_step, slots]. It may change `games` and `auxiliary`."""

    @abstractmethod
    def store(self, state: LearnerState, played: Transition, counters: Counters) -> LearnerState:
        """Take in the moves that led to `games`, whoever has played them. It may change `buffer` and `auxiliary`."""

    @abstractmethod
    def loss(
        self, network: Network, auxiliary: Any, buffer: Any, key: Array, counters: Counters
    ) -> tuple[Array, Metrics]:
        """Draw a batch from the buffer, and give its loss."""

    def init(self, network: Network) -> Parameters:
        return Parameters(network, self.optimiser.init(network), self.init_auxiliary(network))

    def init_auxiliary(self, network: Network) -> Any:
        return None

    def agent(self, state: LearnerState) -> Network:
        """What checkpoints hold, and what plays in the arena."""
        return state.network

    def with_games_cut(self, buffer: Any, step: int) -> Any:
        """For workers: the buffer with each game that goes on at that step ended, so that others can follow."""
        raise NotImplementedError("It takes no moves from workers.")

    def gradients(self, parameters: Parameters, buffer: Any, key: Array, counters: Counters) -> tuple[Any, Metrics]:
        """The runner averages them over the actors, and passes them to `apply`."""
        return jax.grad(self.loss, has_aux=True)(parameters.network, parameters.auxiliary, buffer, key, counters)

    def apply(self, parameters: Parameters, gradients: Any, learning_rate: Array) -> Parameters:
        direction, optimiser = self.optimiser.update(gradients, parameters.optimiser, parameters.network)
        network = jax.tree.map(lambda old, change: old + learning_rate * change, parameters.network, direction)
        return parameters._replace(network=network, optimiser=optimiser)

    @property
    def batch_size(self) -> int:
        """Of one actor."""
        return self.settings.batch_size // self.actors

    @property
    def moves_per_step(self) -> int:
        return 1

    @property
    def updates_per_step(self) -> float:
        return self.settings.reuse * self.settings.parallel_games * self.moves_per_step / self.settings.batch_size

    def iterations(self, steps: int, games: float) -> float:
        """How many iterations so many steps and finished games amount to."""
        by_games = self.settings.games_per_iteration
        return games / by_games if by_games else steps * self.moves_per_step / self.settings.moves_per_iteration


class ModelFree(Learner):
    """It moves without search, so several can share one game."""

    @abstractmethod
    def choose(
        self, network: Network, games: State, key: Array, counters: Counters
    ) -> tuple[PolicyOutput, Array | None]:
        """Its move in each game, and each one's chance of a random move in place of that."""
