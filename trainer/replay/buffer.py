"""The replay buffer of a learner that searches: transitions, with value targets that are kept up to date."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from zero.games.game import Game
from zero.storage.array_names import stored_as
from zero.trainer.replay import ring
from zero.trainer.selfplay import Transition

_OVERSAMPLING = 4  # positions that are drawn evenly, for each one that is then picked by weight
_MOST_SURPRISE = 6  # times the mean, so that no position fills a batch
_LEAST_UNCERTAINTY = 0.1  # so that decided positions are still learned from


@stored_as(transitions="moves", moves_to_end="to_end")
class ReplayBuffer(NamedTuple):
    """Every array starts with [slots, length], as in a ring."""

    transitions: Transition
    returns: Array  # [..., seats], the value target of each seat
    moves_to_end: Array  # [...] int32, moves until the last of this game; negative while it goes on

    def cut(self, step: int) -> "ReplayBuffer":
        return self._replace(transitions=ring.cut(self.transitions, step))


class Batch(NamedTuple):
    observation: Array  # [batch, rows, columns, planes]
    legal: Array  # [batch, moves]
    candidates: Array  # [batch, moves]
    policy: Array  # [batch, moves]
    values: Array  # [batch, seats], the mover's first
    owners: Array | None  # [batch, cells]: 1 ends as the mover's, 0 as another's, 0.5 as nobody's
    next_observation: Array  # of the position that followed
    next_policy: Array  # [batch, moves], likewise
    has_next: Array  # [batch]: the game went on, and that position is stored
    turn_passed: Array  # [batch]: another seat was to move there


def empty(move: Transition, positions: int, shortest: int = 1) -> ReplayBuffer:
    moves = ring.empty(move, positions, shortest)
    return ReplayBuffer(moves, jnp.zeros_like(moves.values), jnp.zeros_like(moves.seat))


def add(
    game: Game, buffer: ReplayBuffer, move: Transition, step: Array, td_lambda: float, n_step: int | None = None
) -> ReplayBuffer:
    """Store one transition of every slot, and bring the targets of the games that it belongs to up to date.

    A target is a lambda-return: search values further on weigh less by `td_lambda` each move, and the result takes the
    rest. It stops at a `bootstrap` transition, and at the newest, so that positions can be learned from before their
    game ends. Those more than `n_step` moves back are left alone, so a td_lambda of 1 makes n-step returns.
    """
    length, moves = buffer.moves_to_end.shape[1], ring.write(buffer.transitions, move, step)
    if moves.owners is not None and length > 1:  # only the last of a game are ever read, and zeros take no room on disk
        before = jnp.where(moves.done[:, (step - 1) % length], length, (step - 1) % length)
        moves = moves._replace(owners=moves.owners.at[jnp.arange(len(before)), before].set(0, mode="drop"))
    horizon = min(game.max_plies if n_step is None else n_step + 1, length)
    columns = (step - jnp.arange(horizon)) % length  # newest first
    values, rewards, done, bootstrap = (
        x[:, columns] for x in (moves.values, moves.rewards, moves.done, moves.bootstrap)
    )
    ages = jnp.arange(horizon)[None]
    stops = bootstrap | (ages == 0) & ~done
    own = jnp.where(stops[..., None], values, (1 - td_lambda) * values + td_lambda * rewards)
    returns = _discounted_sums(own, jnp.where(stops | done, 0.0, td_lambda * game.discount)[..., None])
    ends = lax.cummax(jnp.where(done, ages, -1), axis=1)
    moves_to_end = buffer.moves_to_end.at[:, columns].set(jnp.where(ends < 0, -1, ages - ends))
    return ReplayBuffer(moves, buffer.returns.at[:, columns].set(returns), moves_to_end)


def _discounted_sums(terms: Array, factors: Array) -> Array:
    """Along axis 1, `sums[n] = terms[n] + factors[n] * sums[n - 1]`, where the first factor is 0.

    Each round doubles the length of the sums. A round for each term would leave an accelerator idle between kernels.
    """

    def doubled(number: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
        (sums, factors), earlier = so_far, [jnp.roll(each, 1 << number, axis=1) for each in so_far]
        return sums + factors * earlier[0], factors * earlier[1]

    return lax.fori_loop(0, (terms.shape[1] - 1).bit_length(), doubled, (terms, factors))[0]


def sample(
    game: Game,
    buffer: ReplayBuffer,
    key: Array,
    size: int,
    step: Array,
    window: Array,
    uncertainty_exponent: float = 0,
    surprise_share: float = 0,
) -> Batch:
    """Positions from the `window` steps up to `step`, each under a random symmetry.

    They are drawn by the uncertainty of their result, to that exponent, and that share of them by their `surprise`.

    Owners are those at the end of the game or, while it goes on, those predicted for its newest position.
    """
    is_weighted = uncertainty_exponent or surprise_share
    slot, age, symmetry = ring.draw(game, buffer.transitions, key, size * (_OVERSAMPLING if is_weighted else 1), window)
    if is_weighted:
        places = slot, (step - age) % buffer.returns.shape[1]
        weights = _uncertainty(game, buffer.transitions.values[places]) ** uncertainty_exponent
        if surprise_share:
            surprise = buffer.transitions.surprise[places].clip(min=1e-6)
            relative = (surprise / surprise.mean()).clip(max=_MOST_SURPRISE)
            weights = (1 - surprise_share) * weights / weights.mean() + surprise_share * relative
        picked = _systematic_sample(weights, size)
        slot, age, symmetry = slot[picked], age[picked], symmetry[:size]
    move = ring.read(game, buffer.transitions, slot, step - age, symmetry)
    returns, moves_to_end = (x[slot, (step - age) % x.shape[1]] for x in (buffer.returns, buffer.moves_to_end))
    owners = None
    if move.owners is not None:
        last_step = jnp.where(moves_to_end < 0, step, step - age + moves_to_end)
        last = ring.read(game, buffer.transitions, slot, last_step, symmetry)
        owners = 0.5 + jnp.where(move.seat[:, None] == 0, 0.5, -0.5) * last.owners
    values = jax.vmap(jnp.roll)(returns, -move.seat)
    after = ring.read(game, buffer.transitions, slot, step - age + 1, symmetry)
    following = after.observation, after.policy, (age > 0) & ~move.done, after.seat != move.seat
    return Batch(move.observation, move.legal, move.candidates, move.policy, values, owners, *following)


def _uncertainty(game: Game, values: Array) -> Array:
    """The variance of a result that is a win or a loss, given its expected value. Once a game is decided, all moves
    look alike to search, so its positions teach the policy little."""
    return 1 - jnp.square(values / game.max_return).mean(axis=-1).clip(max=1) + _LEAST_UNCERTAINTY


def _systematic_sample(weights: Array, size: int) -> Array:
    """Indices in proportion to their weights, with as few repeats as can be. The weights come in random order."""
    totals = jnp.cumsum(weights)
    return jnp.searchsorted(totals, (jnp.arange(size, dtype=float) + 0.5) * totals[-1] / size, method="compare_all")
