"""The presets: what a new run gets, for its game, its recipe and its hardware. A run stores the result.

Each row says when it applies, and what it sets. Rows are read from the top, and a later one wins. Then come the
game's own `training_preset`, and last the user's settings. A row can ask for the learner, the hardware, a fact about
the game (see `_facts`), or the `tactics` and `network` chosen so far. Its keys are settings, or fields of `Sizing`.
"""

import math
from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from zero.games.game import Game
from zero.games.traits import PresetSize
from zero.recipes.encoded import EncodedGame
from zero.storage.recipe import RAW


class Sizing(NamedTuple):
    """What `trainer.algorithms.sizing` turns into settings, once it knows the devices and the budget."""

    minutes: float  # the budget of a run that is given none
    sizes: tuple[PresetSize, ...]  # the smallest first
    games_per_core: int
    games_factor: float = 1  # this and the other factors multiply what is worked out from the above
    channels_factor: float = 1
    sims_factor: float = 1
    replay_factor: float = 1
    batch_per_game: float = 0  # batch_size over parallel_games
    limits_replay: bool = True  # the replay buffer is cut to a limit in bytes


class Row(NamedTuple):
    conditions: dict[str, Any]  # for each fact, its value or a collection of values
    values: dict[str, Any]

    def use(self, **values: Any) -> "Row":
        return Row(self.conditions, values)

    def sizes(self, *sizes: tuple[float, int, int, int, int]) -> "Row":
        """Each size is (most core-minutes, blocks, channels, simulations, positions in the replay buffer)."""
        return self.use(sizes=tuple(PresetSize(*each) for each in sizes))


def when(*rows: Row, **conditions: Any) -> Row:
    return Row({fact: value for row in rows for fact, value in row.conditions.items()} | conditions, {})


def above(limit: int) -> range:
    return range(limit + 1, 2**62)


ALWAYS, ALPHAZERO, MUZERO = when(), when(learner="alphazero"), when(learner="muzero")
MODEL_FREE, ACTOR_CRITIC = when(learner=("mmd", "ppo", "a2c", "a3c", "dqn")), when(learner=("a2c", "a3c"))
GO, LINES, SPATIAL = when(tactics="go"), when(tactics="k_in_a_row"), when(dense=False)
BOARD = when(network="board")
UNTUNED = when(ALPHAZERO, tactics=RAW, declares_sizes=False)
GENERAL = when(UNTUNED, BOARD)
TINY_LINES, BOARD_LINES = when(ALPHAZERO, LINES, sees="features"), when(ALPHAZERO, LINES, sees="board")
CHEAP_MOVES = when(MUZERO, seats=above(1), rules="jax", cells=range(129))
LARGE = ((1000, 6, 48, 8, 2**19), (20_000, 6, 64, 8, 2**20), (200_000, 8, 96, 16, 2**20), (1e9, 12, 128, 32, 2**21))

TABLE = (
    # The network. The encoder and the tactics are those of the game's `state_layout`, or else raw.
    ALWAYS.use(network="dense"),
    when(sees="pixels").use(network="conv"),
    when(sees="board").use(network="resnet"),
    when(sees="board", is_square=True).use(network="rings"),
    when(LINES, sees="board").use(network="windows"),
    when(ALPHAZERO, GO, sees="board").use(network="rings2"),
    BOARD_LINES.use(network="windows2"),
    when(has_structure=True).use(network="board"),
    MUZERO.use(network="dense"),
    when(MUZERO, cells=above(128)).use(network="conv"),
    when(MODEL_FREE, seats=1).use(network="conv"),
    when(MODEL_FREE, seats=1, cells=range(129)).use(network="dense"),
    when(MODEL_FREE, cells=range(65)).use(network="dense"),
    # The default budget, in minutes.
    ALWAYS.use(minutes=10),
    GO.use(minutes=5),
    when(GO, cells=above(25)).use(minutes=15),
    when(GO, cells=above(49)).use(minutes=30),
    LINES.use(minutes=0.5),
    when(LINES, cells=above(4)).use(minutes=1),
    when(LINES, cells=above(9)).use(minutes=5),
    when(LINES, cells=above(42)).use(minutes=10),
    when(tactics=("go", "k_in_a_row"), cells=above(81)).use(minutes=60),
    # The sizes that AlphaZero grows through. A resnet has three times the arithmetic of rings, so it starts smaller.
    ALWAYS.sizes((40, 2, 128, 16, 2**17), (1000, 3, 256, 24, 2**18), (1e9, 4, 512, 32, 2**19)),
    SPATIAL.sizes((24, 2, 24, 6, 2**17), (200, 4, 32, 8, 2**18), *LARGE),
    when(network="resnet").sizes((12, 2, 16, 6, 2**17), (24, 2, 24, 6, 2**17), (200, 4, 32, 8, 2**18), *LARGE),
    BOARD.sizes((12, 3, 16, 6, 2**17), (40, 4, 24, 6, 2**17), (200, 5, 32, 8, 2**18), *LARGE),
    when(SPATIAL, GO).sizes((12, 4, 16, 6, 2**17), (40, 4, 24, 6, 2**17), (200, 5, 32, 8, 2**18), *LARGE),
    when(SPATIAL, LINES).sizes((12, 3, 16, 8, 2**17), (40, 4, 24, 8, 2**18), (200, 5, 32, 8, 2**18), *LARGE),
    when(SPATIAL, LINES, gravity=True).sizes((12, 6, 16, 8, 2**17), (200, 6, 24, 8, 2**18), *LARGE),
    when(LINES, sees="features", dense=True).sizes((1e9, 1, 64, 16, 2**16)),
    # AlphaZero. Larger boards get fewer games at once, which keeps a step short and the search trees in memory.
    ALWAYS.use(games_per_core=64),
    ALPHAZERO.use(batch_per_game=0.5),
    when(ALPHAZERO, cells=above(128)).use(games_per_core=32, replay_factor=0.5),
    when(ALPHAZERO, cells=above(256)).use(games_per_core=16, replay_factor=0.25),
    when(ALPHAZERO, narrow=True).use(optimiser="shampoo", momentum=0.9, reuse=2),
    UNTUNED.use(value_lambda=0.85, value_scale=0.5, random_early=0.2),
    when(UNTUNED, sees="board").use(value_lambda=0.95, reuse=2, learning_rate=0.006, average_updates=200),
    # With eight symmetries, values are learned soon enough to trust search more, and to skip decided positions.
    when(UNTUNED, network="rings").use(value_lambda=0.9, value_scale=1.2, reuse=4, uncertainty_exponent=0.5),
    when(UNTUNED, rules="host").use(games_per_core=32, reuse=6),  # moves cost more than updates
    GENERAL.use(reuse=2, learning_rate=0.008, window=0.2, resign_threshold=0.9, games_per_core=64),
    GENERAL.use(uncertainty_exponent=0.5, surprise_share=0.5, owner_weight=2, next_legal_weight=5),
    # The more moves there are, the less often search tries each, and the more it must make of what it finds.
    GENERAL.use(value_lambda=0.93, value_scale=0.7),
    when(GENERAL, branching=above(6)).use(value_lambda=0.9, value_scale=1.2),
    when(GENERAL, branching=above(14)).use(value_lambda=0.85, value_scale=2.5),
    when(GENERAL, cells=above(128)).use(games_per_core=32),
    # With a power of two for the length of its rows, a matrix's columns fall on the same few lines of the CPU's cache.
    when(GENERAL, cells=64, hardware="cpu").use(games_per_core=72, batch_per_game=1),
    when(GENERAL, joins_edges=True).use(owner_weight=0.5),
    when(GENERAL, pieces_move=True).use(owner_weight=6),  # which pieces survive says much about who wins
    when(GENERAL, pieces_move=True, lead_wins=above(60)).use(material_share=0.3),
    when(GENERAL, pieces_move=False, lead_wins=above(80)).use(owner_weight=6, score_utility=0.5, value_lambda=0.92),
    when(UNTUNED, chance=True).use(value_scale=0.2),  # a lucky roll must not look like a good move
    when(ALPHAZERO, declares_sizes=True).use(limits_replay=False),
    when(ALPHAZERO, network=("rings2", "windows2")).use(next_policy_weight=0.5, soft_policy_weight=2, value_weight=2),
    when(ALPHAZERO, network=("rings2", "windows2")).use(weight_decay=0.02, decay_after=8000, checkpoint_average=0.12),
    when(ALPHAZERO, GO).use(value_lambda=0.94, value_scale=2.4, owner_weight=12, score_utility=0.7),
    when(ALPHAZERO, GO).use(resign_threshold=0.9, window=0.12, average_updates=200, limits_replay=False),
    when(ALPHAZERO, GO, network=("rings", "rings2")).use(learning_rate=0.012, momentum=0.85),
    when(ALPHAZERO, LINES).use(value_scale=0.3, limits_replay=False),
    TINY_LINES.use(reuse=4, value_lambda=0.8, owner_weight=0, random_early=0.4, random_later=0.08, window=0.5),
    when(TINY_LINES, network="dense").use(optimiser="adamw", learning_rate=0.003),
    BOARD_LINES.use(reuse=3, value_lambda=0.93, random_early=0.2, random_later=0.02, average_updates=200),
    when(ALPHAZERO, LINES, network=("windows", "windows2")).use(learning_rate=0.008, momentum=0.85),
    # With few moves to choose from, self-play would soon repeat itself.
    when(BOARD_LINES, gravity=True).use(owner_weight=10, early_plies=12, random_early=0.4),
    when(BOARD_LINES, gravity=True).use(reuse=2, window=0.6, value_scale=1.2),
    # The candidate moves are an input plane there, so a wide margin is easy to learn.
    when(BOARD_LINES, gravity=False).use(margin=20, value_scale=0.5, uncertainty_exponent=0.3, surprise_share=0.5),
    # MuZero.
    MUZERO.sizes((40, 1, 128, 8, 2**17), (1000, 2, 256, 16, 2**18), (1e9, 4, 512, 32, 2**19)),
    MUZERO.use(batch_per_game=2, moves_per_iteration=64, reuse=2, value_scale=0.3),
    MUZERO.use(unroll=3, n_step=10, random_early=0.3, random_later=0.02),
    when(MUZERO, seats=1).use(unroll=4, n_step=30, random_early=0.2),
    when(MUZERO, inputs=range(17)).use(channels_factor=0.5),
    when(MUZERO, rules="host").use(games_per_core=32),
    when(MUZERO, sees="pixels").use(games_per_core=8),
    # A young model makes a deep search worth little. It learns sooner from many fresh games with many random moves.
    CHEAP_MOVES.use(games_per_core=256, batch_per_game=1, sims_factor=0.5, replay_factor=0.5),
    CHEAP_MOVES.use(reuse=1, window=0.1, priority_exponent=0, random_early=0.5, random_later=0.1),
    CHEAP_MOVES.use(unroll=2, n_step=6, value_weight=2, consistency_weight=4, learning_rate=0.012),
    # Learners without search need many more games, so their networks are small. They learn from small differences
    # between values, which bfloat16 would lose. Rules in JAX make moves cheap, so batches are large there.
    when(MODEL_FREE, network="dense").sizes((1e9, 1, 128, 0, 2**18)),
    when(MODEL_FREE, network="conv").sizes((1e9, 0, 512, 0, 2**18)),
    MODEL_FREE.use(optimiser="adamw", precision="float32"),
    MODEL_FREE.use(games_per_core=128, moves_per_iteration=256, learning_rate=0.002),
    when(MODEL_FREE, rules="host").use(games_per_core=32, learning_rate=0.001),
    when(MODEL_FREE, sees="pixels").use(games_per_core=16, moves_per_iteration=32, learning_rate=0.00025),
    when(MODEL_FREE, sees="pixels", rules="host").use(games_per_core=8),
    when(learner="ppo").use(batch_per_game=4, entropy_weight=0.1),
    when(learner="ppo", rules="host").use(entropy_weight=0.02),
    when(learner="mmd").use(batch_per_game=4, learning_rate=0.004),
    when(learner="mmd", sees="pixels").use(learning_rate=0.00025),
    when(learner="mmd", rules="host", sees=("features", "board")).use(games_per_core=128),
    when(learner="dqn").use(batch_per_game=2),
    when(SPATIAL, learner="dqn").use(replay_factor=2),
    # With few moves a second, rewards must travel back quickly.
    when(learner="dqn", control=True).use(n_step=10, target_moves=16, epsilon_high=1, replay_factor=0.25),
    ACTOR_CRITIC.use(games_factor=1 / 4, entropy_weight=0.1),  # one update a rollout
    when(ACTOR_CRITIC, rules="host").use(entropy_weight=0.005),
    # A mistake can take a hundred moves to show. Short returns leave that to a critic, which lags behind the policy,
    # and the policy then swings between solving the task and failing.
    when(ACTOR_CRITIC, control=True).use(games_factor=1 / 8, n_step=64, learning_rate=0.0015),
    # Each of A3C's gradients costs a round trip, so it comes from more games than one of A2C's.
    when(learner="a3c").use(games_factor=2),
    when(learner="a3c", rules="host").use(games_factor=1 / 2),
    when(learner="a3c", control=True).use(games_factor=1 / 4),
)

_NARROW = ("rings", "rings2", "windows", "windows2", "board")  # where Shampoo's matrices are cheap
_TUNED_WITH_THE_NETWORK = ("network", "blocks", "channels", "optimiser", "learning_rate", "momentum")


def look_up(game: Game, learner: str, hardware: str, chosen: Mapping[str, Any]) -> tuple[dict[str, Any], Sizing]:
    """The settings and the sizing for a game, as its encoder shows it. `chosen` has the tactics, and anything else
    that the user or a parent has fixed."""
    own, facts = game.training_preset, _facts(game) | {"learner": learner, "hardware": hardware}
    declared = own.alphazero if learner == "alphazero" else {}
    if "network" in chosen and declared.get("network", chosen["network"]) != chosen["network"]:
        declared = {key: value for key, value in declared.items() if key not in _TUNED_WITH_THE_NETWORK}
    found: dict[str, Any] = {}
    for row in TABLE:
        so_far = found | declared | dict(chosen)
        network, is_wide = so_far.get("network"), so_far.get("channels", 0) > 64
        facts |= {"tactics": so_far["tactics"], "network": network, "dense": network in ("dense", "conv")}
        facts["narrow"] = network in _NARROW and not is_wide
        if all(_holds(facts[fact], wanted) for fact, wanted in row.conditions.items()):
            found |= row.values
    found |= {"minutes": own.minutes} if own.minutes else {}
    found |= {"sizes": own.sizes} if own.sizes and learner == "alphazero" else {}
    sizing = Sizing(**{key: found.pop(key) for key in Sizing._fields if key in found})
    return found | declared, sizing


def _facts(game: Game) -> dict[str, Any]:
    structure = game.encoder.structure if isinstance(game, EncodedGame) else None
    return {
        "sees": "pixels" if game.pixels else "board" if game.cells > 16 else "features",
        "cells": game.cells,
        "inputs": game.observation_spec.size,
        "is_square": game.moves_are_cells and len(game.symmetries.cells) == 8,  # alike under all turns and reflections
        "has_structure": structure is not None,
        "pieces_move": structure is not None and bool((structure.origins >= 0).any()),
        "branching": structure.branching if structure else 0,
        "lead_wins": structure.lead_wins if structure else 0,
        "joins_edges": bool(structure and structure.groups and structure.groups.goals.size),
        "gravity": game.moves_are_columns,
        "seats": game.seats,
        "chance": game.chance,
        "rules": "host" if game.on_host else "jax",
        # Such as Gymnasium's classic tasks: few features, moves that are slow to make, and no opponent.
        "control": game.on_host and not game.pixels and (game.seats == 1 or math.isinf(game.max_return)),
        "declares_sizes": bool(game.training_preset.sizes),
    }


def _holds(fact: Any, wanted: Any) -> bool:
    return fact in wanted if isinstance(wanted, Container) and not isinstance(wanted, str) else fact == wanted
