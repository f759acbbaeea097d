import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from zero.networks.layers import Linear
from zero.trainer.algorithms.optimiser import make_optimiser


def test_muon_takes_optax_s_step_along_the_nesterov_momentum():
    rng, shapes = np.random.default_rng(0), ((48, 16), (16, 64), (48, 16), (16, 16))
    weights, first, second = (
        [scale * rng.normal(size=shape).astype(np.float32) for shape in shapes]
        for scale in (1, 0.01, 0.01)  # gradients too small to be clipped
    )
    momentum = [new + 0.85 * (new + 0.85 * old) for old, new in zip(first, second, strict=True)]
    muon, reference = make_optimiser("muon", 0.01, 0.85), optax.contrib.muon(1.0, weight_decay=0.01)
    ours = jax.jit(lambda: muon.update(second, muon.update(first, muon.init(weights), weights)[1], weights)[0])()
    theirs = jax.jit(lambda: reference.update(momentum, reference.init(weights), weights)[0])()
    for a, b in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-3)


def last_step(weights, gradients):
    """Shampoo's, with no momentum or decay, after a stack of gradients."""
    shampoo = make_optimiser("shampoo", 0, 0)

    def update(state, gradient):
        return shampoo.update(gradient, state, weights)[::-1]

    _, steps = jax.jit(lambda: jax.lax.scan(update, shampoo.init(weights), gradients))()
    return jax.tree.map(lambda x: np.asarray(x[-1]), steps)


def as_layer(matrix):
    layer = Linear(matrix.shape[-2] - 1, matrix.shape[-1], jax.random.key(0))
    return eqx.tree_at(lambda each: (each.weight, each.bias), layer, (matrix[..., :-1, :], matrix[..., -1, :]))


def test_shampoo_undoes_correlations_among_a_layer_s_inputs_its_bias_and_its_outputs():
    rng = np.random.default_rng(0)
    turns = [np.linalg.qr(rng.normal(size=(side, side)))[0] for side in (6, 4)]
    left, right = (turn * np.geomspace(1, 20, len(turn)) @ turn.T for turn in turns)
    white = rng.normal(size=(400, 6, 4))
    gradients = np.float32(1e-5 * left @ white @ right)
    step = last_step(as_layer(gradients[0]), as_layer(gradients))
    step = np.vstack([step.weight, step.bias])
    assert np.corrcoef(-step.ravel(), white[-1].ravel())[0, 1] > 0.99
    assert np.corrcoef(gradients[-1].ravel(), white[-1].ravel())[0, 1] < 0.7
    assert np.square(step).sum(axis=0).mean() == pytest.approx(1)


def test_shampoo_moves_a_user_s_arrays_of_any_shape_downhill():
    rng, shapes = np.random.default_rng(0), [(), (3,), (2, 5), (4, 1, 1), (4, 2, 3, 3), (2, 2000)]
    gradients = [1e-3 * rng.normal(size=(100, *shape)).astype(np.float32) for shape in shapes]
    steps = last_step([each[0] for each in gradients], gradients)
    for step, gradient in zip(steps, (each[-1] for each in gradients), strict=True):
        assert step.shape == gradient.shape
        assert np.vdot(-step, gradient) > 0.9 * np.linalg.norm(step) * np.linalg.norm(gradient) > 0


def test_shampoo_leaves_a_layer_alone_until_it_has_a_gradient():
    """As are the inner layers of a block that growth has just added."""
    asleep = np.zeros((15, 3, 2), np.float32)
    woken = jnp.asarray(asleep).at[-1].set(0.1)
    still, moved = last_step([asleep[0], asleep[0]], [asleep, woken])
    assert not still.any()
    np.testing.assert_allclose(moved, -(0.5**0.5), atol=1e-4)
