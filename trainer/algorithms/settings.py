"""The settings that learners share, and their bounds."""

from typing import Annotated, Literal

import jax.numpy as jnp
from jax import Array
from msgspec import Meta, Struct

from zero.games.game import State
from zero.storage.recipe import Blocks, Channels, Label

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1, le=2**20)]
ReplaySize = Annotated[int, Meta(ge=1, le=2**30)]
Reuse = Annotated[float, Meta(gt=0, le=1000)]
Weight = Annotated[float, Meta(ge=0, le=100)]
Discount = Annotated[float, Meta(gt=0, le=1)]
Horizon = Annotated[int, Meta(ge=1, le=1024)]  # moves ahead


class Common(Struct, frozen=True, kw_only=True):
    """The settings of every learner. docs/training.md explains each."""

    encoder: Label
    tactics: Label
    network: str
    blocks: Blocks
    channels: Channels
    parallel_games: Count
    moves_per_iteration: Count = 16
    games_per_iteration: Annotated[int, Meta(ge=0, le=2**30)] = 0
    optimiser: Literal["muon", "shampoo", "adamw"] = "muon"
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 0.005
    decay_after: Annotated[int, Meta(ge=0, le=2**30)] = 0
    weight_decay: Share = 0.01
    momentum: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    opponent_share: Annotated[float, Meta(gt=0, le=1)] = 1.0
    opponent_sims: Annotated[int, Meta(ge=0, le=4096)] = 0


class OffPolicy(Common, frozen=True, kw_only=True):
    """Those of every learner with a replay buffer, which asynchronous workers can fill."""

    worker_games: Count = 64
    staleness_limit: Count = 1000
    queue_limit: ReplaySize = 8192


class Searching(OffPolicy, frozen=True, kw_only=True):
    """Those of every learner that searches."""

    sims: Annotated[int, Meta(ge=1, le=4096)]
    batch_size: Count
    replay_size: ReplaySize
    window: Share = 0.3
    reuse: Reuse = 3.0
    value_scale: Annotated[float, Meta(gt=0, le=100)] = 1.2
    early_plies: Annotated[int, Meta(ge=0, le=2**20)] = 8
    random_early: Share = 0.1
    random_later: Share = 0.0

    def random_share(self, games: State) -> Array:
        return jnp.where(games.ply < self.early_plies, self.random_early, self.random_later)
