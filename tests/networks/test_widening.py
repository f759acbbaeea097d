import jax
import jax.numpy as jnp
import numpy as np
import pytest

from helpers import encoded
from zero.networks.architectures import make_network
from zero.networks.network import predict
from zero.networks.widening import widened
from zero.storage.manifest import NetworkSpec


def before_and_after(game, kind, old, new):
    """The small network has no weight at zero, as after training."""
    small = make_network(game, NetworkSpec(kind, *old), jax.random.key(0))
    small = jax.tree.map(lambda x: x + 0.1 * jnp.cos(jnp.arange(x.size, dtype=x.dtype)).reshape(x.shape), small)
    untrained = make_network(game, NetworkSpec(kind, *new), jax.random.key(1))
    return small, widened(small, untrained, old[1], new[1]), untrained


def observations(game):
    return np.random.default_rng(0).integers(0, 2, (3, *game.observation_spec.shape), np.uint8)


@pytest.mark.parametrize(
    ("name", "kind", "old", "new"),
    [
        ("go5", "rings", (1, 4), (2, 6)),
        ("go5", "rings2", (2, 4), (4, 4)),
        ("go5", "rings2", (1, 4), (2, 6)),
        ("go5", "resnet", (1, 4), (1, 9)),
        ("connect4", "windows2", (1, 4), (2, 6)),
        ("tictactoe", "lines", (0, 1), (1, 3)),
        ("tictactoe", "conv", (0, 4), (0, 6)),
        ("nothanks", "dense", (1, 4), (2, 6)),
    ],
)
def test_a_widened_network_computes_what_it_did(name, kind, old, new):
    game = encoded(name)

    @jax.jit
    def both(seen):
        small, wide, untrained = before_and_after(game, kind, old, new)
        assert jax.tree.map(jnp.shape, wide) == jax.tree.map(jnp.shape, untrained)
        return predict(game, small, seen), predict(game, wide, seen)

    before, after = both(observations(game))
    assert before.logits.std() > 0.01
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), before, after)


def test_new_channels_and_blocks_can_learn():
    game = encoded("nothanks")

    @jax.jit
    def gradients(seen):
        _, wide, _ = before_and_after(game, "dense", (1, 8), (2, 24))
        return jax.grad(lambda network: jnp.square(predict(game, network, seen).logits).sum())(wide)

    found = gradients(observations(game))
    assert found.policy.weight[8:].any() and found.blocks[1][1].weight.any()
