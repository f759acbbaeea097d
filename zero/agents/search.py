"""Gumbel search over a game's true rules ("Policy improvement by planning with Gumbel", Danihelka et al., 2022)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import mctx
from jax import Array

from zero.agents.networks import Prediction
from zero.agents.tree import gumbel_search
from zero.games.game import Game, State, step_batch

VALUE_SCALE = 0.3  # how far a lead in value moves the policy; see mctx.qtransform_completed_by_mix_value


class Found(NamedTuple):
    move: Array  # [batch]
    policy: Array  # [batch, moves], the prior improved by the search
    values: Array  # [batch, seats], the mover's first
    owners: Array | None  # as the network predicts them


def mask_logits(logits: Array, allowed: Array) -> Array:
    return jnp.where(allowed, logits, -1e9)


def search(
    game: Game,
    evaluate: Callable[[State], Prediction],
    states: State,
    key: Array,
    sims: int,
    noise: float = 0.0,
    value_scale: float = VALUE_SCALE,
) -> Found:
    """Search each state of a batch with `sims` simulations. With no `noise`, the result does not depend on `key`.

    mctx backs up one number. Ours is the return of the root's seat, negated wherever another seat is to move. That
    is exact for one seat, and for two in a zero-sum game, whether or not turns alternate.
    """
    states = jax.vmap(game.for_search)(states)
    root_seat, batch = states.seat, jnp.arange(len(states.seat))
    candidates = jax.vmap(game.candidates)

    def side(at: State) -> Array:
        return jnp.where(at.seat == root_seat, 1.0, -1.0)

    def expand(key: Array, moves: Array, parents: State) -> tuple[mctx.RecurrentFnOutput, State]:
        children = step_batch(game, parents, moves, key)
        logits, values, _ = evaluate(children)
        verdict = jax.vmap(game.verdict)(children)
        value = side(children) * values[batch, (root_seat - children.seat) % game.seats]
        output = mctx.RecurrentFnOutput(
            reward=side(parents) * (children.rewards[batch, root_seat] + side(children) * verdict),
            # The search goes on stepping decided games, so nothing after that may count.
            discount=jnp.where(children.done | (verdict != 0), 0.0, side(parents) * side(children)),
            prior_logits=mask_logits(logits, candidates(children)),
            value=jnp.where(children.done, 0.0, value),
        )
        return output, children

    logits, values, owners = evaluate(states)
    root = mctx.RootFnOutput(prior_logits=logits, value=values[:, 0], embedding=states)
    considered = min(16, max(4, sims // 4))  # leave enough simulations to look past the first move
    # Returns already lie between -1 and 1. Rescaling them at each node would blow small differences up into large ones.
    completed_q = partial(mctx.qtransform_completed_by_mix_value, rescale_values=False, value_scale=value_scale)
    result = gumbel_search(key, root, expand, sims, candidates(states), completed_q, considered, noise)

    # The root's own mean counts the bad moves that were tried, so weigh the tried moves by the improved policy.
    summary = result.search_tree.summary()
    weights = jnp.where(summary.visit_counts > 0, result.action_weights + 1e-9, 0)
    value = (weights * summary.qvalues).sum(axis=1) / weights.sum(axis=1)
    if game.zero_sum:
        values -= ((value - values[:, 0]) / (game.seats - 1))[:, None]
    return Found(result.action, result.action_weights, values.at[:, 0].set(value), owners)
