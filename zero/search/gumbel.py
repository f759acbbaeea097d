"""Gumbel search over a game's true rules ("Policy improvement by planning with Gumbel", Danihelka et al., 2022)."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import mctx
from jax import Array

from zero.games.batch import step_batch
from zero.games.game import Game, State
from zero.networks.network import Prediction
from zero.recipes.encoded import EncodedGame
from zero.runtime.indexing import get
from zero.search.general_tree import EvaluateLeaves, general_search
from zero.search.halving import Halving, sequential_halving
from zero.search.summary import TreeSummary, summarize_tree
from zero.search.terminal import leaf_values
from zero.search.tree import GumbelSelection, gumbel_search, of_root_edges

VALUE_SCALE = 0.3  # how far a lead in value moves the policy; see mctx.qtransform_completed_by_mix_value
MASKED = -1e9  # the logit of a move that is not allowed
_RESCALED_SPAN = 3  # so that VALUE_SCALE comes to mctx's own 0.1


class PolicyOutput(NamedTuple):
    """The output of a policy, with or without search, for a batch of positions."""

    move: Array  # [batch]
    policy: Array  # [batch, moves], the prior improved by the search
    values: Array  # [batch, seats], the mover's first
    owners: Array | None  # as the network predicts them
    tree: TreeSummary | None = None
    logits: Array | None = None  # [batch, moves], of the prior
    surprise: Array | None = None  # [batch], for a learner that wants it stored


def mask_logits(logits: Array, allowed: Array) -> Array:
    return jnp.where(allowed, logits, MASKED)


def evaluate_leaves(game: EncodedGame, evaluate: Callable[[State], Prediction], states: State) -> tuple[Array, ...]:
    """The logits of the candidate moves, followed by the two results of `leaf_values`."""
    logits, values, *_ = evaluate(states)
    return mask_logits(logits, jax.vmap(game.candidates)(states)), *leaf_values(game, states, values)


def search(
    game: EncodedGame,
    evaluate: Callable[[State], Prediction],
    states: State,
    key: Array,
    sims: int | Halving,
    noise: float = 0.0,
    value_scale: float = VALUE_SCALE,
) -> PolicyOutput:
    """Search each state of a batch with `sims` simulations. Only `noise` and the game's own chance use `key`."""
    states = jax.vmap(game.for_search)(states)
    logits, values, owners, *_ = evaluate(states)
    root = mctx.RootFnOutput(prior_logits=logits, value=values[:, 0], embedding=states)
    halving = sims if isinstance(sims, Halving) else sequential_halving(sims)
    selection = GumbelSelection(halving, jax.vmap(game.candidates)(states), _completed_q(game, value_scale), noise)
    at_leaves = partial(evaluate_leaves, game, evaluate)
    if game.seats == 2 and game.zero_sum and not game.chance and game.discount == 1:
        result, returns = _two_player_search(game, at_leaves, key, root, selection)
    else:
        result, returns = general_search(game, at_leaves, key, root, selection)
    # The root's own mean counts the bad moves that were tried, so weigh the tried moves by the improved policy.
    tree = result.search_tree
    weights = jnp.where(tree.summary().visit_counts > 0, of_root_edges(tree, result.action_weights) + 1e-9, 0)[
        ..., None
    ]
    values = (weights * returns).sum(axis=1) / weights.sum(axis=1)
    prior = mask_logits(logits, selection.allowed)
    return PolicyOutput(result.action, result.action_weights, values, owners, summarize_tree(tree), prior)


def tree_bytes(game: EncodedGame, sims: int) -> int:
    """Roughly the memory of one position's search: for each node a state, and six numbers for each move."""
    return (sims + 1) * (_state_bytes(game) + 6 * 4 * game.num_moves)


@cache
def _state_bytes(game: EncodedGame) -> int:
    state = jax.eval_shape(lambda: game.for_search(game.init(jax.random.key(0))))
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(state))


def value_scaling(game: Game, value_scale: float = VALUE_SCALE) -> tuple[float, bool]:
    """The Q-transform's scale, and whether it rescales each node's values to a span of 1. That magnifies small
    differences, so only unbounded returns get it."""
    unbounded = math.isinf(game.max_return)
    return value_scale / (_RESCALED_SPAN if unbounded else game.max_return), unbounded


def _completed_q(game: EncodedGame, value_scale: float) -> Callable[[mctx.Tree, Array], Array]:
    scale, rescales = value_scaling(game, value_scale)
    return partial(mctx.qtransform_completed_by_mix_value, rescale_values=rescales, value_scale=scale)


def _two_player_search(
    game: EncodedGame, evaluate: EvaluateLeaves, key: Array, root: mctx.RootFnOutput, selection: GumbelSelection
) -> tuple[mctx.PolicyOutput, Array]:
    """mctx backs up one number: here the mover's return, negated wherever the turn passes to the other seat.

    Besides the result, it gives the returns after each edge of the root: [batch, edges, seats], the mover's first.
    """

    def expand(key: Array, moves: Array, parents: State) -> tuple[mctx.RecurrentFnOutput, State]:
        children = step_batch(game, parents, moves, key)
        logits, values, is_terminal = evaluate(children)
        side = jnp.where(children.seat == parents.seat, 1.0, -1.0)
        # mctx keeps expanding below a terminal node. So its value is paid as a reward, and nothing after it counts.
        output = mctx.RecurrentFnOutput(
            reward=get(children.rewards, parents.seat) + jnp.where(is_terminal, side * values[:, 0], 0),
            discount=jnp.where(is_terminal, 0.0, side),
            prior_logits=logits,
            value=values[:, 0],
        )
        return output, children

    result = gumbel_search(key, root, expand, selection)
    own = result.search_tree.summary().qvalues
    return result, jnp.stack([own, -own], axis=-1)
