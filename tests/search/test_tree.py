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


def judge(states):
    """A made-up game. Whole sixteenths keep its outputs exact however they are compiled."""
    numbers = ((states[:, None] * jnp.arange(3, 2 * MOVES + 9, 2, dtype=jnp.uint32)[None]) >> 20) % 33
    numbers = numbers.astype(jnp.float32) / 16 - 1
    return mctx.RecurrentFnOutput(
        reward=numbers[:, 0] / 4,
        discount=jnp.sign(numbers[:, 1]),  # the turn passes or stays, and now and then the game ends
        value=numbers[:, 2],
        prior_logits=3 * numbers[:, 3:] + jnp.arange(MOVES)[None] / 64,
    )


def expand(key, moves, states):
    states = states * np.uint32(2654435761) + moves.astype(jnp.uint32) * np.uint32(40503 * 2**15 + 1)
    return judge(states), states


@pytest.mark.parametrize(
    ("sims", "room", "noise", "options"),
    [(1, 0, 0.0, {}), (7, 0, 1.0, {"rescale_values": False, "value_scale": 1.2}), (23, 32, 1.0, {}), (200, 0, 1.0, {})],
)
def test_the_move_the_policy_and_the_whole_tree_are_those_of_mctx(sims, room, noise, options):
    rng = np.random.default_rng(sims)
    states = jnp.asarray(rng.integers(2**32, size=BATCH, dtype=np.uint32))
    allowed = jnp.asarray((rng.random((BATCH, MOVES)) < 0.6) | np.eye(MOVES, dtype=bool)[np.arange(BATCH) % MOVES])
    root = mctx.RootFnOutput(prior_logits=judge(states).prior_logits, value=judge(states).value, embedding=states)
    key, qtransform = jax.random.key(1), partial(mctx.qtransform_completed_by_mix_value, **options)

    ours = jax.jit(
        lambda halving: gumbel_search(key, root, expand, GumbelSelection(halving, allowed, qtransform, noise))
    )(sequential_halving(sims, room))
    stock = partial(mctx.gumbel_muzero_policy, qtransform=qtransform, max_num_considered_actions=considered_moves(sims))
    theirs = jax.jit(
        lambda: stock(None, key, root, lambda _, *rest: expand(*rest), sims, ~allowed, gumbel_scale=noise)
    )()

    for mine, other in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        mine = mine[tuple(map(slice, other.shape))]  # without the room that is left
        np.testing.assert_allclose(np.asarray(mine, float), np.asarray(other, float), atol=1e-4, rtol=0)
    assert sims < 200 or (ours.search_tree.parents > 100).any()  # the trees are deep


@pytest.mark.parametrize("backend", ["cpu", "tpu"])
def test_only_on_a_tpu_does_the_tree_do_without_gathers_and_scatters(backend, monkeypatch):
    def search(states, allowed):
        root = mctx.RootFnOutput(prior_logits=judge(states).prior_logits, value=judge(states).value, embedding=states)
        selection = GumbelSelection(sequential_halving(8), allowed, mctx.qtransform_completed_by_mix_value, 1.0)
        return gumbel_search(jax.random.key(0), root, expand, selection)

    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    exported = jax.export.export(jax.jit(lambda *both: search(*both).action), platforms=[backend])
    text = exported(np.zeros(BATCH, np.uint32), np.ones((BATCH, MOVES), bool)).mlir_module()
    assert ("stablehlo.gather" in text) == ("stablehlo.scatter" in text) == (backend == "cpu")
