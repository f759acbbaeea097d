from functools import partial

import jax
import jax.export
import jax.numpy as jnp
import mctx
import numpy as np
import pytest

from zero.search.halving import considered_moves, sequential_halving
from zero.search.tree import GumbelSelection, gumbel_search

BATCH, MOVES = 12, 6


def judge(states, moves=MOVES):
    """A made-up game. Whole sixteenths keep its outputs exact however they are compiled."""
    numbers = ((states[:, None] * jnp.arange(3, 2 * moves + 9, 2, dtype=jnp.uint32)[None]) >> 20) % 33
    numbers = numbers.astype(jnp.float32) / 16 - 1
    return mctx.RecurrentFnOutput(
        reward=numbers[:, 0] / 4,
        discount=jnp.sign(numbers[:, 1]),  # the turn passes or stays, and now and then the game ends
        value=numbers[:, 2],
        prior_logits=3 * numbers[:, 3:] + jnp.arange(moves)[None] % 8 / 64,
    )


def expand(key, moves, states, count=MOVES):
    states = states * np.uint32(2654435761) + moves.astype(jnp.uint32) * np.uint32(40503 * 2**15 + 1)
    return judge(states, count), states


def searched_twice(moves, share_allowed, sims, room, noise, options):
    """By zero, and by mctx."""
    rng, wide = np.random.default_rng(sims), partial(expand, count=moves)
    states = jnp.asarray(rng.integers(2**32, size=BATCH, dtype=np.uint32))
    allowed = (rng.random((BATCH, moves)) < share_allowed) | np.eye(moves, dtype=bool)[np.arange(BATCH) % moves]
    allowed, start = jnp.asarray(allowed), judge(states, moves)
    root = mctx.RootFnOutput(prior_logits=start.prior_logits, value=start.value, embedding=states)
    key, qtransform = jax.random.key(1), partial(mctx.qtransform_completed_by_mix_value, **options)

    ours = jax.jit(lambda halving: gumbel_search(key, root, wide, GumbelSelection(halving, allowed, qtransform, noise)))
    stock = partial(mctx.gumbel_muzero_policy, qtransform=qtransform, max_num_considered_actions=considered_moves(sims))
    theirs = jax.jit(lambda: stock(None, key, root, lambda _, *rest: wide(*rest), sims, ~allowed, gumbel_scale=noise))
    return ours(sequential_halving(sims, room)), theirs()


@pytest.mark.parametrize(
    ("sims", "room", "noise", "options"),
    [(1, 0, 0.0, {}), (7, 0, 1.0, {"rescale_values": False, "value_scale": 1.2}), (23, 32, 1.0, {}), (200, 0, 1.0, {})],
)
def test_the_move_the_policy_and_the_whole_tree_are_those_of_mctx(sims, room, noise, options):
    ours, theirs = searched_twice(MOVES, 0.6, sims, room, noise, options)
    for mine, other in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        mine = mine[tuple(map(slice, other.shape))]  # without the room that is left
        np.testing.assert_allclose(np.asarray(mine, float), np.asarray(other, float), atol=1e-4, rtol=0)
    assert sims < 200 or (ours.search_tree.parents > 100).any()  # the trees are deep


@pytest.mark.parametrize(
    ("sims", "room", "noise", "options"), [(2, 0, 1.0, {}), (20, 24, 0.0, {"rescale_values": False})]
)
def test_a_tree_that_holds_only_the_best_of_many_moves_searches_as_mctx_does(sims, room, noise, options):
    ours, theirs = searched_twice(200, np.linspace(0, 1, BATCH)[:, None] ** 2, sims, room, noise, options)
    mine, other = ours.search_tree, theirs.search_tree
    assert mine.children_visits.shape[-1] < 30 and (ours.action == theirs.action).all()
    np.testing.assert_array_equal(mine.embeddings[:, : sims + 1], other.embeddings)
    np.testing.assert_allclose(mine.node_values[:, : sims + 1], other.node_values, atol=1e-4)
    np.testing.assert_allclose(ours.action_weights, theirs.action_weights, atol=1e-4)


@pytest.mark.parametrize("backend", ["cpu", "tpu"])
def test_only_on_a_tpu_does_the_tree_do_without_gathers_and_scatters(backend, monkeypatch):
    def search(states, allowed):
        start = judge(states, 40)
        root = mctx.RootFnOutput(prior_logits=start.prior_logits, value=start.value, embedding=states)
        selection = GumbelSelection(sequential_halving(8), allowed, mctx.qtransform_completed_by_mix_value, 1.0)
        return gumbel_search(jax.random.key(0), root, partial(expand, count=40), selection)

    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    exported = jax.export.export(jax.jit(lambda *both: search(*both).action_weights), platforms=[backend])
    text = exported(np.zeros(BATCH, np.uint32), np.ones((BATCH, 40), bool)).mlir_module()
    assert ("stablehlo.gather" in text) == ("stablehlo.scatter" in text) == (backend == "cpu")
