"""The loop of Gumbel search. The tree, the Q-transforms and the rule below the root are mctx's, and so are the results.

What differs is how a batch moves through the tree. mctx maps a loop over the batch, which rewrites whole trees at
each step of a backup, and works out the root's rule at every depth. Here one loop serves the whole batch. And mctx
compiles anew for each number of simulations, which here is an argument.

A node's moves are first tried in the order of their logits, so a short search reaches only the best few. In a game with
many moves, a node's *edges* are just those, and a last one that holds the prior of all the rest. Else edges are moves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import mctx
from jax import Array, lax
from mctx import Tree

from zero.runtime.indexing import add, get, look_up, pick, put, set_, spread
from zero.search.halving import MOST_CONSIDERED, Halving, considered_moves

Expand = Callable[[Array, Array, Any], tuple[mctx.RecurrentFnOutput, Any]]  # from a key, moves and their parents

_STATISTICS = ["raw_values", "node_values", "node_visits"]  # of a node and its edges
_STATISTICS += [f"children_{name}" for name in ("prior_logits", "values", "rewards", "discounts", "visits")]

_MOVES_PER_EDGE = 4  # with fewer, finding the best moves costs more than it saves


class Extra(NamedTuple):
    root_gumbel: Array  # [batch, edges]
    root_logits: Array | None = None  # [batch, moves]. Both of these are None where edges are moves.
    moves: Array | None = None  # [batch, nodes, edges]


@dataclass(frozen=True)
class GumbelSelection:
    """Gumbel search's rules for choosing moves, at the root and below it, for a batch of trees."""

    halving: Halving
    allowed: Array  # [batch, moves], at the root
    qtransform: Callable[[Tree, Array], Array]
    noise: float

    def start(self, key: Array, root: mctx.RootFnOutput) -> tuple[Array, Tree]:
        key, noise_key = jax.random.split(key)
        logits = _masked(root.prior_logits, self.allowed)
        gumbel = self.noise * jax.random.gumbel(noise_key, logits.shape) if self.noise else jnp.zeros_like(logits)
        room, allowed, extra = self.halving.room, self.allowed, Extra(gumbel)
        if logits.shape[1] > _MOVES_PER_EDGE * (reachable := max(room, considered_moves(room))):
            moves = _best_moves(logits + gumbel, reachable)
            table = put(jnp.zeros((len(moves), room + 1, reachable + 1), jnp.int32), Tree.ROOT_INDEX, moves)
            extra = Extra(pick(gumbel, moves), logits, table)
            allowed = jnp.pad(pick(allowed, moves[:, :-1]), ((0, 0), (0, 1)))
            logits = pick(logits, moves)  # the rest's is never needed at the root
        empty = _empty(root, room + 1, allowed, extra)
        return key, _with_node(empty, Tree.ROOT_INDEX, logits, root.value, root.embedding)

    def at_root(self, tree: Tree) -> Array:
        visits, allowed = tree.children_visits[:, Tree.ROOT_INDEX], ~tree.root_invalid_actions
        due = look_up(self.halving.visits, allowed.sum(axis=1).clip(max=MOST_CONSIDERED), visits.sum(axis=1))
        scores = self._root_scores(tree)[0].clip(min=-1e9)
        return jnp.argmax(jnp.where(allowed & (visits == due[:, None]), scores, -jnp.inf), axis=1)

    def below(self, tree: Tree, nodes: Array) -> Array:
        """The edge whose share of the visits lags most behind the improved policy."""
        own = {name: get(getattr(tree, name), nodes) for name in _STATISTICS}  # mctx would gather from the whole tree
        alone = tree.replace(**{name: each[:, None] for name, each in own.items()})
        completed, visits = jax.vmap(self.qtransform, (0, None))(alone, Tree.ROOT_INDEX), own["children_visits"]
        lag = jax.nn.softmax(own["children_prior_logits"] + completed) - visits / (1 + visits.sum(1, keepdims=True))
        return jnp.argmax(lag if tree.extra_data.moves is None else lag[:, :-1], axis=1)

    def attach(
        self, tree: Tree, node: Array, parents: Array, edges: Array, logits: Array, values: Array, states: Any
    ) -> Tree:
        if (table := tree.extra_data.moves) is not None:
            moves = _best_moves(logits, table.shape[2] - 1)
            tree = tree.replace(extra_data=tree.extra_data._replace(moves=put(table, node, moves)))
            logits = _with_the_rest(logits, pick(logits, moves[:, :-1]))
        return _with_node(tree, node, logits, values, states).replace(
            parents=put(tree.parents, node, parents),
            action_from_parent=put(tree.action_from_parent, node, edges),
            children_index=set_(tree.children_index, jnp.full_like(parents, node), parents, edges),
        )

    def finish(self, tree: Tree) -> mctx.PolicyOutput:
        logits, visits = tree.children_prior_logits[:, Tree.ROOT_INDEX], tree.children_visits[:, Tree.ROOT_INDEX]
        finalists = ~tree.root_invalid_actions & (visits == visits.max(axis=1, keepdims=True))
        scores, completed = self._root_scores(tree)
        if (table := tree.extra_data.moves) is not None:  # the last edge has the value of every move that is not tried
            logits = tree.extra_data.root_logits
            completed = spread(completed[:, :-1], table[:, Tree.ROOT_INDEX, :-1], completed[:, -1], logits.shape[1])
        edges = jnp.argmax(jnp.where(finalists, scores, -jnp.inf), axis=1)
        return mctx.PolicyOutput(
            action=moves_of(tree, jnp.full_like(edges, Tree.ROOT_INDEX), edges),
            action_weights=jax.nn.softmax(_masked(logits + completed, self.allowed)),
            search_tree=tree,
        )

    def _root_scores(self, tree: Tree) -> tuple[Array, Array]:
        """What the root's moves are ranked by, and the part of that which is their completed Q-values."""
        completed = jax.vmap(self.qtransform, (0, None))(tree, Tree.ROOT_INDEX)
        logits = tree.children_prior_logits[:, Tree.ROOT_INDEX]
        return tree.extra_data.root_gumbel + (logits - logits.max(axis=1, keepdims=True)) + completed, completed


def gumbel_search(key: Array, root: mctx.RootFnOutput, expand: Expand, selection: GumbelSelection) -> mctx.PolicyOutput:
    """The equivalent of `mctx.gumbel_muzero_policy`."""
    key, tree = selection.start(key, root)

    def simulate(node: Array, tree: Tree) -> Tree:
        parents, edges = descend(tree, selection)
        step, states = expand(jax.random.fold_in(key, node), moves_of(tree, parents, edges), states_at(tree, parents))
        tree = selection.attach(tree, node, parents, edges, step.prior_logits, step.value, states).replace(
            children_rewards=set_(tree.children_rewards, step.reward, parents, edges),
            children_discounts=set_(tree.children_discounts, step.discount, parents, edges),
        )
        return _back_up(tree, jnp.full_like(parents, node), step.value)

    return selection.finish(lax.fori_loop(1, selection.halving.sims + 1, simulate, tree))


def states_at(tree: Tree, nodes: Array) -> Any:
    return jax.tree.map(lambda stored: get(stored, nodes), tree.embeddings)


def moves_of(tree: Tree, nodes: Array, edges: Array) -> Array:
    return edges if tree.extra_data.moves is None else get(tree.extra_data.moves, nodes, edges)


def of_root_edges(tree: Tree, by_move: Array) -> Array:
    """From [batch, moves] to [batch, edges]."""
    return by_move if tree.extra_data.moves is None else pick(by_move, tree.extra_data.moves[:, Tree.ROOT_INDEX])


def descend(tree: Tree, selection: GumbelSelection) -> tuple[Array, Array]:
    """Descends from the root to a node and an edge of it that has no child yet."""
    edges = selection.at_root(tree)

    def deeper(at: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        nodes, _, children = at
        nodes = jnp.where(children == Tree.UNVISITED, nodes, children)
        # A descent that has ended chooses its edge again. The tree has not changed, so only the root's would differ.
        chosen = jnp.where(nodes == Tree.ROOT_INDEX, edges, selection.below(tree, nodes))
        return nodes, chosen, get(tree.children_index, nodes, chosen)

    roots = jnp.full_like(edges, Tree.ROOT_INDEX)
    start = (roots, edges, get(tree.children_index, roots, edges))
    return lax.while_loop(lambda at: jnp.any(at[2] != Tree.UNVISITED), deeper, start)[:2]


def _back_up(tree: Tree, leaves: Array, values: Array) -> Tree:
    def climb(at: tuple[Any, ...]) -> tuple[Any, ...]:
        nodes, returns, means, (node_values, node_visits, children_values, children_visits) = at
        # Backups that have reached the root write past the end, where nothing is stored.
        parents, edges = get(tree.parents, nodes).clip(min=0), get(tree.action_from_parent, nodes).clip(min=0)
        written = jnp.where(nodes == Tree.ROOT_INDEX, tree.num_simulations + 1, parents)
        returns = get(tree.children_rewards, parents, edges) + get(tree.children_discounts, parents, edges) * returns
        visits = get(node_visits, parents)
        parent_means = (get(node_values, parents) * visits + returns) / (visits + 1.0)
        parent_means, visits = lax.optimization_barrier((parent_means, visits))  # or XLA copies what it reads from
        tables = (
            set_(node_values, parent_means, written),
            set_(node_visits, visits + 1, written),
            set_(children_values, means, written, edges),
            add(children_visits, jnp.ones_like(visits), written, edges),
        )
        return parents, returns, parent_means, tables

    names = ("node_values", "node_visits", "children_values", "children_visits")
    start = (leaves, values, values, tuple(getattr(tree, name) for name in names))
    *_, tables = lax.while_loop(lambda at: jnp.any(at[0] != Tree.ROOT_INDEX), climb, start)
    return tree.replace(**dict(zip(names, tables, strict=True)))


def _best_moves(scores: Array, count: int) -> Array:
    """[batch, count + 1]: the best first, and then any move for the last edge."""
    return jnp.pad(lax.top_k(scores, count)[1], ((0, 0), (0, 1)))


def _with_the_rest(logits: Array, best: Array) -> Array:
    """The `best` logits, and then one for all the others together."""
    top, least = best[:, :1], best[:, -1:]
    is_rest = logits < least
    ties = logits.shape[1] - is_rest.sum(axis=1, keepdims=True) - best.shape[1]  # with the least of the best
    rest = jnp.where(is_rest, jnp.exp(logits - least), 0).sum(axis=1, keepdims=True) + ties
    return jnp.concatenate([best, least + jnp.log(rest)], axis=1) - top


def _empty(root: mctx.RootFnOutput, nodes: int, allowed: Array, extra: Extra) -> Tree:
    edges = (len(allowed), nodes, allowed.shape[1])
    return Tree(
        **{name: jnp.zeros(edges[:2]) for name in ("raw_values", "node_values")},
        **{name: jnp.full(edges[:2], Tree.NO_PARENT, jnp.int32) for name in ("parents", "action_from_parent")},
        **{f"children_{name}": jnp.zeros(edges) for name in ("prior_logits", "values", "rewards", "discounts")},
        node_visits=jnp.zeros(edges[:2], jnp.int32),
        children_visits=jnp.zeros(edges, jnp.int32),
        children_index=jnp.full(edges, Tree.UNVISITED, jnp.int32),
        embeddings=jax.tree.map(lambda x: jnp.zeros(edges[:2] + x.shape[1:], x.dtype), root.embedding),
        root_invalid_actions=~allowed,
        extra_data=extra,
    )


def _with_node(tree: Tree, node: Any, logits: Array, values: Array, states: Any) -> Tree:
    return tree.replace(
        children_prior_logits=put(tree.children_prior_logits, node, logits),
        raw_values=put(tree.raw_values, node, values),
        node_values=put(tree.node_values, node, values),
        node_visits=put(tree.node_visits, node, jnp.ones(len(values), jnp.int32)),
        embeddings=jax.tree.map(lambda stored, new: put(stored, node, new), tree.embeddings, states),
    )


def _masked(logits: Array, allowed: Array) -> Array:
    return jnp.where(allowed, logits - logits.max(axis=1, keepdims=True), jnp.finfo(logits.dtype).min)
