"""One recorded move in every game slot. It makes the transitions that self-play would, so the learner is the same.

A record's move takes the place of search's policy, and the network's own values that of search's. So a position's value
target is a lambda-return, as in self-play.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from msgspec import Struct

from zero.games.batch import is_truncated, key_at, restart_finished, restart_with, step_seeded
from zero.games.game import Game, State
from zero.games.standards import is_go
from zero.networks.network import Network, cast_to, evaluate
from zero.search.gumbel import PolicyOutput, mask_logits
from zero.trainer.algorithms.alphazero import AlphaZero
from zero.trainer.algorithms.learner import Counters
from zero.trainer.records.collection import RecordedGame
from zero.trainer.runner.compiled import ACT, on_this_device
from zero.trainer.runner.summary import summarise
from zero.trainer.selfplay import Transition, owner_targets, stacked

_MOST_NEUTRAL_POINTS = 2  # as in a seki
_IDLE = RecordedGame("", [0], [0], None, 0)


class RecordedMoves(NamedTuple):
    """Every array is [slots]."""

    move: Any
    is_chosen: Any
    is_first: Any
    is_last: Any
    seed: Any  # of the game
    score: Any  # of the game, or NaN


class Predictions(NamedTuple):
    """What the network made of each slot's position and its recorded move."""

    is_legal: Any
    is_likeliest: Any
    log_chance: Any
    first_value: Any  # for the first seat


class Slots(Struct):
    """The recorded game in each slot, or None, and its next ply."""

    games: list[RecordedGame | None]
    plies: list[int]

    @staticmethod
    def empty(count: int) -> "Slots":
        return Slots([None] * count, [0] * count)

    def fill(self, games: Iterator[RecordedGame]) -> None:
        self.games = [each or next(games, None) for each in self.games]

    def next_moves(self) -> RecordedMoves:
        def row(game: RecordedGame, ply: int) -> tuple[Any, ...]:
            score = math.nan if game.score is None else game.score
            return game.moves[ply], ply not in game.unchosen, ply == 0, ply == len(game.moves) - 1, game.seed, score

        columns = zip(*(row(game or _IDLE, ply) for game, ply in zip(self.games, self.plies, strict=True)), strict=True)
        return RecordedMoves(*map(np.array, columns, (np.int32, bool, bool, bool, np.uint32, np.float32)))

    def advance(self, done: np.ndarray) -> None:
        self.games = [None if ended else game for game, ended in zip(self.games, done, strict=True)]
        self.plies = np.where(done, 0, np.add(self.plies, 1)).tolist()


def replay_move(
    learner: AlphaZero, network: Network, games: State, recorded: RecordedMoves, counters: Counters
) -> tuple[State, Transition, Predictions, Array]:
    """On each device. An illegal move ends its game without a result, as a record's last move does if it names none."""
    game, first_keys = learner.game, jax.vmap(key_at, (0, None))(recorded.seed, 0)
    games = restart_with(game, games._replace(done=recorded.is_first), first_keys)
    found = evaluate(game, cast_to(learner.dtype, network), games, learner.dtype)
    candidates, is_move = jax.vmap(game.candidates)(games), jax.nn.one_hot(recorded.move, game.num_moves, dtype=bool)
    is_legal, logits = (games.legal & is_move).any(axis=1), mask_logits(found.logits, candidates)
    # A move that no player chose, or that the tactics rule out, teaches nothing: the target is the network's policy.
    teaches = recorded.is_chosen & (candidates & is_move).any(axis=1)
    policy = jnp.where(teaches[:, None], is_move.astype(jnp.float32), jax.nn.softmax(logits))
    moves = jnp.where(is_legal, recorded.move, logits.argmax(axis=1))
    output = learner.with_surprise(PolicyOutput(moves, policy, found.values, found.owners, logits=logits))

    after = step_seeded(game, games, moves, recorded.seed)
    done, capped = after.done | recorded.is_last | ~is_legal, after.done & jax.vmap(game.capped)(after)
    lead = game.return_unit * (2 * recorded.score - 1)
    by_rules = after.done & is_legal & _rules_can_judge(game, after, lead)
    by_record = done & is_legal & ~by_rules & ~jnp.isnan(lead)
    signs = np.resize(np.array([1, -1], np.float32), (1, game.seats))
    transition = Transition(
        observation=jax.vmap(game.observe)(games),
        legal=games.legal,
        candidates=candidates,
        seat=games.seat,
        policy=policy,
        values=(values := jax.vmap(jnp.roll)(found.values, games.seat)),
        move=moves,
        bootstrap=jnp.where(done, ~(by_record | by_rules), ~recorded.is_chosen) | is_truncated(game, capped),
        rewards=jnp.where(by_record[:, None], lead[:, None] * signs, after.rewards),
        done=done,
        capped=capped,
        owners=owner_targets(game, games, output, after._replace(done=by_rules)),
        by_learner=jnp.ones_like(done),
        surprise=output.surprise,
    )
    log_policy = jax.nn.log_softmax(mask_logits(found.logits, games.legal))
    log_chance = jnp.where(is_move, log_policy, 0).sum(axis=1)
    predictions = Predictions(is_legal, log_policy.argmax(axis=1) == recorded.move, log_chance, values[:, 0])
    played = stacked(learner.with_material(transition, counters))
    going_on = restart_finished(game, after._replace(done=done), on_this_device(counters).key(ACT, counters.step))
    return going_on, played, predictions, summarise(network, played)


def _rules_can_judge(game: Game, ended: State, recorded_lead: Array) -> Array | bool:
    """People end a game of Go with dead stones on the board. The area around those then counts for neither side."""
    if not (is_go(game) and game.has_owners):
        return not is_go(game)
    agrees = jnp.isnan(recorded_lead) | (jnp.sign(ended.rewards[:, 0]) == jnp.sign(recorded_lead))
    return agrees & ((jax.vmap(game.owners)(ended) < 0).sum(axis=1) <= _MOST_NEUTRAL_POINTS)
