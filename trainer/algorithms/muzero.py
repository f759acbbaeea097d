"""Gumbel MuZero: it learns a model of the game, searches in that, and trains it by unrolling along real moves."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, NamedTuple, final

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from msgspec import Meta

from zero.agents.categorical import compress
from zero.agents.model import Model, search_in_model
from zero.agents.networks import as_input, cast_to
from zero.agents.search import Found
from zero.devices import Devices
from zero.games.game import Game, State
from zero.trainer import presets, replay, ring
from zero.trainer.algorithms.algorithm import Algorithm, Clock, LearnerState
from zero.trainer.algorithms.settings import Reach, Searching, Share, Weight
from zero.trainer.replay import Replay
from zero.trainer.selfplay import Move, Rival, play_move


class Settings(Searching, frozen=True, kw_only=True):
    unroll: Annotated[int, Meta(ge=1, le=32)] = 4
    n_step: Reach = 10
    value_weight: Weight = 1.0
    priority_exponent: Share = 0.5
    importance_exponent: Share = 1.0


class Targets(NamedTuple):
    """For a position and the `unroll` that follow: arrays start with [unroll + 1], and face each one's mover."""

    moves: Array
    policy: Array  # [..., moves]
    values: Array  # [..., seats]
    rewards: Array  # [..., seats], paid by that position's move
    turn: Array  # how many seats on the next mover sits
    known: Array  # false past the newest move, and past a time limit
    live: Array  # known, and the game is not over


def unrolled(game: Game, line: Move, returns: Array, played: Array, key: Array) -> Targets:
    """From a line of stored moves, of which `played` follow the first. Past a game's end any move may be made, and
    pays nothing, since search cannot tell that it has got there."""
    places, last = jnp.arange(len(line.done)), jnp.argmax(line.done)
    ended = line.done[last] & (last <= played) & (places > last)
    live, facing = (places <= played) & ~ended, jax.vmap(jnp.roll)
    return Targets(
        moves=jnp.where(live, line.move, jax.random.randint(key, live.shape, 0, game.num_moves)),
        policy=line.policy,
        values=jnp.where(live[:, None], facing(returns, -line.seat), 0),
        rewards=jnp.where(live[:, None], facing(line.rewards, -line.seat), 0),
        turn=(jnp.roll(line.seat, -1) - line.seat) % game.seats,
        known=live | (ended & ~game.out_of_time(line.capped[last])),
        live=live,
    )


def prioritised(stored: Replay, key: Array, size: int, usable: Array, exponent: float) -> tuple[Array, Array, Array]:
    """Slots and columns, drawn by how far the return lay from the search's value; and how much likelier than an even
    draw each was. `usable` marks the columns to draw from."""
    errors = jnp.abs(compress(stored.returns) - compress(stored.moves.values)).sum(axis=-1) * usable[None]
    count = len(errors) * usable.sum()
    # The floor keeps every position in reach, and so bounds the importance weights.
    priority = (errors + 0.1 * errors.sum() / count + 1e-6) ** exponent * usable[None]
    chance = (priority / priority.sum()).ravel()
    drawn = jax.random.choice(key, len(chance), (size,), p=chance)
    return *jnp.divmod(drawn, len(usable)), count * chance[drawn]


def half_gradient(x: Array) -> Array:
    return 0.5 * (x + lax.stop_gradient(x))


@final
class MuZero(Algorithm):
    Settings = Settings
    searches = learns_rules = True
    sized_by: ClassVar = Algorithm.sized_by | {"play": "parallel_games or sims"}

    @staticmethod
    def objection(game: Game) -> str | None:
        return "its search assumes that every seat sees the whole position" if game.hidden_information else None

    @staticmethod
    def preset(game: Game, devices: Devices, seconds: float) -> dict[str, Any]:
        return presets.muzero(game, devices.platform, devices.count, seconds)

    def empty_replay(self, network: Any, games: State, key: Array) -> Replay:
        _, move = jax.eval_shape(partial(self._self_play, sims=1), network, games, key)
        return replay.empty(move, self.settings.replay_size, 1 + max(self.settings.unroll, self.settings.n_step))

    def play(self, state: LearnerState, rivals: list[Rival], key: Array, clock: Clock) -> tuple[LearnerState, Move]:
        games, move = self._self_play(state.network, state.games, key, self.settings.sims, rivals)
        stored = replay.add(self.game, state.replay, move, clock.step, decay=1, reach=self.settings.n_step)
        return state._replace(games=games, replay=stored), move

    def _self_play(
        self, model: Any, games: State, key: Array, sims: int, rivals: Sequence[Rival] = ()
    ) -> tuple[State, Move]:
        def think(states: State, key: Array) -> Found:
            return search_in_model(self.game, cast_to(self.dtype, model), states, key, sims, 1.0, settings.value_scale)

        settings = self.settings
        games, move = play_move(self.game, think, games, key, settings.random_share(games), rivals)
        return games, move._replace(candidates=None)

    def loss(self, model: Any, earlier: None, stored: Replay, key: Array, clock: Clock) -> tuple[Array, dict]:
        game, settings, (draw_key, symmetry_key, moves_key) = self.game, self.settings, jax.random.split(key, 3)
        size, length = settings.batch_size // self.devices.count, stored.to_end.shape[1]
        ages = (clock.step - jnp.arange(length)) % length
        usable = ages < ring.window(game, stored.moves, clock.step, settings.window)
        slot, column, likelier = prioritised(stored, draw_key, size, usable, settings.priority_exponent)
        slot, columns = slot[:, None], (column[:, None] + jnp.arange(settings.unroll + 1)[None]) % length
        symmetry = jax.random.randint(symmetry_key, (size, 1), 0, len(game.symmetries.cells))
        lines, keys = ring.read(game, stored.moves, slot, columns, symmetry), jax.random.split(moves_key, size)
        targets = jax.vmap(partial(unrolled, game))(lines, stored.returns[slot, columns], ages[column], keys)
        seen = ring.read(game, stored.moves, slot[:, 0], column, symmetry[:, 0]).observation  # not the whole line's

        each = jax.vmap(partial(self._unroll, cast_to(self.dtype, model)))(as_input(game, seen, self.dtype), targets)
        importance = jnp.where(likelier > 0, likelier, jnp.inf) ** -settings.importance_exponent
        losses = {name: (importance * loss).mean() for name, loss in each.items()}
        return sum(losses.values()) + (settings.value_weight - 1) * losses["value_loss"], losses

    def _unroll(self, model: Model, observation: Array, targets: Targets) -> dict[str, Array]:
        """One position's losses. Its imagined steps together weigh as much as the real one."""
        hidden, rewards, turns = [model.represent(observation)], list[Array](), list[Array]()
        for move in targets.moves[:-1]:
            after = model.advance(half_gradient(hidden[-1]) if rewards else hidden[-1], move)
            hidden, rewards, turns = [*hidden, after.hidden], [*rewards, after.rewards], [*turns, after.turn]
        logits, values = jax.vmap(model.judge)(jnp.stack(hidden))

        def error(logits: Array, returns: Array) -> Array:
            return optax.softmax_cross_entropy(logits, model.support.encode(returns)).mean(axis=1)

        share = jnp.array([1, *[1 / len(rewards)] * len(rewards)])
        turn_errors = optax.softmax_cross_entropy_with_integer_labels(jnp.stack(turns), targets.turn[:-1])
        return {
            # Not masked: below the root, only the policy can keep search from moves that are illegal.
            "policy_loss": (share * targets.live) @ optax.softmax_cross_entropy(logits, targets.policy),
            "value_loss": (share * targets.known) @ error(values, targets.values),
            "reward_loss": (share[1:] * targets.known[:-1]) @ error(jnp.stack(rewards), targets.rewards[:-1]),
            "turn_loss": (share[1:] * targets.live[1:]) @ turn_errors,
        }
