"""Gumbel search for games that one number cannot describe: with chance, or with other than two opposed seats.

It keeps mctx's tree and selection rules, but backs up a return for each seat, and each seat picks what is best for
itself (max-n). An edge holds the mean over all its visits, for the seat that chooses it. With chance, every visit
rolls anew, and each outcome that comes up gets a node of its own under that edge.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import mctx
from jax import Array, lax
from mctx import Tree

from zero.games.batch import step_batch
from zero.games.game import State, select
from zero.recipes.encoded import EncodedGame
from zero.runtime.indexing import add, get, put, set_
from zero.search.tree import GumbelSelection, descend, moves_of, states_at

EvaluateLeaves = Callable[[State], tuple[Array, ...]]  # `gumbel.evaluate_leaves`, for one game and network


class _Search(NamedTuple):
    tree: Tree
    hashes: Array  # [batch, nodes] uint32, a hash of each node's outcome
    totals: Array  # [batch, edges, seats], the summed returns of each edge of the root


def general_search(
    game: EncodedGame, evaluate: EvaluateLeaves, key: Array, root: mctx.RootFnOutput, selection: GumbelSelection
) -> tuple[mctx.PolicyOutput, Array]:
    """The result, and the mean returns after each edge of the root: [batch, edges, seats], the mover's first."""
    key, tree = selection.start(key, root)
    tree = tree.replace(children_discounts=jnp.ones_like(tree.children_discounts))  # edges' values include rewards

    def simulate(node: Array, search: _Search) -> _Search:
        tree, step_key = search.tree, jax.random.fold_in(key, node)
        if game.chance:
            parents, edges, states = _descend_with_chance(game, search, selection, step_key)
        else:
            parents, edges = descend(tree, selection)
            states = step_batch(game, states_at(tree, parents), moves_of(tree, parents, edges), step_key)
        hashes = put(search.hashes, node, _outcome_hash(game, states)) if game.chance else search.hashes
        logits, values, is_terminal = evaluate(states)
        values = jax.vmap(jnp.roll)(values, states.seat)
        # A proven position is stored as the end of its game, with its value paid at once.
        paid = jnp.where((is_terminal & ~states.done)[:, None], values, 0)
        states, values = states._replace(done=is_terminal, rewards=states.rewards + game.discount * paid), values - paid
        tree = selection.attach(tree, node, parents, edges, logits, get(values, states.seat), states)
        return _back_up(game, _Search(tree, hashes, search.totals), jnp.full_like(parents, node), values)

    totals = jnp.zeros((*tree.root_invalid_actions.shape, game.seats))
    start = _Search(tree, jnp.zeros(tree.parents.shape, jnp.uint32), totals)
    tree, _, totals = lax.fori_loop(1, selection.halving.sims + 1, simulate, start)
    returns = totals / jnp.maximum(tree.children_visits[:, Tree.ROOT_INDEX, :, None], 1)
    return selection.finish(tree), jax.vmap(partial(jnp.roll, axis=-1))(returns, -root.embedding.seat)


def _descend_with_chance(
    game: EncodedGame, search: _Search, selection: GumbelSelection, key: Array
) -> tuple[Array, Array, State]:
    """Descends to a node, an edge of it, and an outcome of its move which is new or ends the game."""
    tree = search.tree

    def deeper(at: tuple[Array, Array, State, Array, Array]) -> tuple[Array, Array, State, Array, Array]:
        nodes, edges, found, going, key = at
        key, roll = jax.random.split(key)
        before = states_at(tree, nodes)
        before = before._replace(done=before.done | ~going)  # so that descents which have ended cost no host call
        after = step_batch(game, before, moves_of(tree, nodes, edges), roll)
        found = jax.vmap(select)(going, after, found)
        same = (tree.parents == nodes[:, None]) & (tree.action_from_parent == edges[:, None])
        same &= search.hashes == _outcome_hash(game, after)[:, None]
        going &= same.any(axis=1) & ~after.done
        nodes = jnp.where(going, same.argmax(axis=1), nodes)
        return nodes, jnp.where(going, selection.below(tree, nodes), edges), found, going, key

    edges = selection.at_root(tree)
    roots = jnp.full_like(edges, Tree.ROOT_INDEX)
    start = (roots, edges, states_at(tree, roots), jnp.ones(len(edges), bool), key)
    return lax.while_loop(lambda at: at[3].any(), deeper, start)[:3]


def _back_up(game: EncodedGame, search: _Search, leaves: Array, values: Array) -> _Search:
    tree = search.tree

    def climb(at: tuple[Array, ...]) -> tuple[Array, ...]:
        nodes, returns, means, visits, totals = at
        going = nodes != Tree.ROOT_INDEX
        parents, edges = get(tree.parents, nodes).clip(min=0), get(tree.action_from_parent, nodes).clip(min=0)
        discount = jnp.where(get(tree.embeddings.done, parents), 1, game.discount)  # no time passes in a finished game
        returns = get(tree.embeddings.rewards, nodes) + discount[:, None] * returns
        own, count = get(returns, get(tree.embeddings.seat, parents)), get(visits, parents, edges)
        mean = (get(means, parents, edges) * count + own) / (count + 1)
        written = jnp.where(going, parents, tree.num_simulations + 1)  # past the end, where nothing is stored
        totals = add(totals, jnp.where((going & (parents == Tree.ROOT_INDEX))[:, None], returns, 0), edges)
        return parents, returns, set_(means, mean, written, edges), set_(visits, count + 1, written, edges), totals

    start: tuple[Array, ...] = (leaves, values, tree.children_values, tree.children_visits, search.totals)
    _, _, means, visits, totals = lax.while_loop(lambda at: jnp.any(at[0] != Tree.ROOT_INDEX), climb, start)
    return _Search(tree.replace(children_values=means, children_visits=visits), search.hashes, totals)


def _outcome_hash(game: EncodedGame, states: State) -> Array:
    """[batch]: equal for outcomes that look alike."""
    parts = (jax.vmap(game.observe)(states), states.legal, states.rewards, states.seat)
    flat = jnp.concatenate([part.reshape(len(part), -1).astype(jnp.float32) for part in parts], axis=1)
    mixed = lax.bitcast_convert_type(flat, jnp.uint32) + jnp.arange(flat.shape[1], dtype=jnp.uint32)[None]
    for shift in (16, 13):
        mixed = (mixed ^ (mixed >> shift)) * jnp.uint32(0x9E3779B1)
    return (mixed ^ (mixed >> 16)).sum(axis=1)
