from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads

from helpers import encoded, played, state_after
from zero.networks.architectures import make_network
from zero.networks.layers import RINGS, OrbitConv
from zero.networks.network import evaluate
from zero.storage.manifest import NetworkSpec

POSITIONS = {"connect4": "4 4", "caro": "e5 a2", "go5": "B3 pass A1"}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("dense", "connect4"),
        ("resnet", "caro"),
        ("resnet", "go5"),
        ("rings", "go5"),
        ("rings2", "go5"),
        ("lines", "connect4"),
        ("lines", "caro"),
        ("windows2", "caro"),
    ],
)
def test_networks_fit_each_kind_of_move_and_agree_across_precisions(kind, name):
    game = encoded(name)
    states = played(game, "-", POSITIONS[name]).states

    @jax.jit
    def both():
        network = make_network(game, NetworkSpec(kind, 1, 8), jax.random.key(0))
        return [evaluate(game, network, states, dtype) for dtype in (jnp.float32, jnp.bfloat16)]

    exact, rough = both()
    assert exact.logits.shape == (2, game.num_moves) and rough.logits.dtype == jnp.float32
    np.testing.assert_allclose(exact.values[:, 0], -exact.values[:, 1], atol=1e-6)
    assert 0 < np.abs(exact.logits - rough.logits).max() < 0.02
    assert (rough.logits != rough.logits.astype(jnp.bfloat16)).any()  # the last layer keeps float32


@pytest.mark.parametrize(("kind", "name"), [("rings2", "go5"), ("windows2", "connect4"), ("windows2", "caro")])
def test_a_turned_board_gets_the_turned_answer_alone_or_in_a_batch(kind, name):
    game = encoded(name)
    cells, moves = game.symmetries

    @jax.jit
    def answers(state):
        network = make_network(game, NetworkSpec(kind, 2, 8), jax.random.key(0))
        planes = game.observe(state).astype(jnp.float32)
        return network(planes), network.on_batch(planes.reshape(cells.shape[1], -1)[cells].reshape(-1, *planes.shape))

    alone, turned = jax.device_get(answers(state_after(game, POSITIONS[name])))
    assert np.ptp(alone.logits) > 1e-2
    np.testing.assert_allclose(turned.logits, alone.logits[moves], atol=1e-4)
    places = moves[:, : alone.extra_logits.shape[1]]
    np.testing.assert_allclose(turned.extra_logits, alone.extra_logits[:, places].swapaxes(0, 1), atol=1e-4)
    np.testing.assert_allclose(turned.values, np.tile(alone.values, (len(cells), 1)), atol=1e-4)


def test_a_ring_convolution_and_its_gradient_are_those_of_a_convolution_with_tied_weights():
    x = jax.random.normal(jax.random.key(0), (3, 5, 4, 2))  # channels, rows, columns, batch
    ring = OrbitConv(3, 6, jax.random.key(1))

    def tied(ring, x):
        rings = ring.kernel.weight.reshape(3, 3, 6) * np.array([1, 0.4, 0.4], np.float32)[:, None, None]
        kernel = rings[np.array([[2, 1, 2], [1, 0, 1], [2, 1, 2]])]
        y = jax.lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=("CHWN", "HWIO", "CHWN"))
        return y + ring.kernel.bias[:, None, None, None]

    ours, theirs = (
        jax.jit(jax.value_and_grad(lambda *both, f=f: jnp.sin(f(*both)).sum(), (0, 1)))(ring, x)
        for f in (OrbitConv.__call__, tied)
    )
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-4), ours, theirs)


@pytest.mark.parametrize("orbits", [RINGS, (((0, 0),), ((1, 0),), ((0, -1), (0, 1)), ((-1, 1),))])
def test_the_whole_convolution_of_an_accelerator_is_the_same_function(orbits):
    x, conv = jax.random.normal(jax.random.key(0), (3, 5, 4, 1)), OrbitConv(3, 6, jax.random.key(1), orbits=orbits)
    by_orbit, whole = jax.jit(lambda: (conv(x)[..., 0], conv.channels_last(x[..., 0].transpose(1, 2, 0))))()
    np.testing.assert_allclose(by_orbit, whole.transpose(2, 0, 1), atol=1e-5)


@pytest.mark.parametrize("name", ["connect4", "tictactoe", "connect2"])
def test_sliding_windows_give_the_answers_and_the_gradient_of_a_product_with_the_lines(name):
    game = encoded(name)
    seen = np.random.default_rng(0).normal(size=(3, *game.observation_spec.shape)).astype(np.float32)

    def total(network):
        return sum(jnp.sin(each).sum() for each in jax.tree.leaves(network.on_batch(seen)))

    def with_gradient(kind):
        network = make_network(game, NetworkSpec(kind, 2, 4), jax.random.key(0))
        return jax.tree.leaves((network.on_batch(seen), jax.grad(total)(network)))

    ours, theirs = jax.jit(lambda: (with_gradient("windows"), with_gradient("lines")))()
    jax.tree.map(partial(np.testing.assert_allclose, atol=1e-4, rtol=1e-4), ours, theirs)


def test_a_convolution_with_one_way_orbits_has_the_gradient_of_its_function():
    forward_and_back = (((0, 0),), ((1, 0),), ((-1, 0),), ((1, -1), (1, 1)), ((0, -1), (0, 1)))
    conv, x = (
        OrbitConv(2, 3, jax.random.key(0), 1, forward_and_back),
        jax.random.normal(jax.random.key(1), (2, 4, 5, 2)),
    )
    check_grads(jax.jit(OrbitConv.__call__), (conv, x), order=1, modes=["rev"], eps=0.1)
