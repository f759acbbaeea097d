"""Making a built-in network wider and deeper without changing what it computes (as in Net2Net, Chen et al., 2016)."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

from zero.networks.layers import Linear
from zero.networks.network import Network


def widened(small: Network, untrained: Network, channels: int, new_channels: int) -> Network:
    """`untrained`, which has `new_channels` and at least as many blocks, with the function of `small`.

    New channels keep their random inputs, so that they differ from the start, but no old channel or output reads them
    yet. New blocks come last, and add nothing yet.
    """
    kept = len(_blocks(small))
    added = [(*layers, jax.tree.map(jnp.zeros_like, last)) for *layers, last in _blocks(untrained)[kept:]]
    shallow = eqx.tree_at(_blocks, untrained, _blocks(untrained)[:kept])
    pairs = zip(_layers(small), _layers(shallow), strict=True)
    merged = [_merged(old, new, channels, new_channels) for old, new in pairs]
    wide = jax.tree.unflatten(jax.tree.structure(shallow, _is_layer), merged)
    return eqx.tree_at(_blocks, wide, _blocks(wide) + added, is_leaf=lambda node: node is _blocks(wide))


def _merged(old: Linear, new: Linear, channels: int, new_channels: int) -> Linear:
    """A layer's inputs are some groups of all the channels, such as one for each offset, and then any others."""
    inputs, outputs = old.weight.shape
    extra = new_channels - channels
    groups = (len(new.weight) - inputs) // extra if extra else 0
    rows = np.arange(inputs) + extra * np.minimum(np.arange(inputs) // channels, groups)
    weight = new.weight.at[:, :outputs].set(0).at[rows, :outputs].set(old.weight)
    return eqx.tree_at(lambda layer: (layer.weight, layer.bias), new, (weight, new.bias.at[:outputs].set(old.bias)))


def _blocks(network: Network) -> list[tuple[eqx.Module, ...]]:
    return network.blocks  # type: ignore[attr-defined]


def _layers(network: Network) -> list[Linear]:
    return jax.tree.leaves(network, _is_layer)


def _is_layer(node: object) -> bool:
    return isinstance(node, Linear)
