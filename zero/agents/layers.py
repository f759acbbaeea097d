"""The layers that a user's network may import from here, as well as from `zero.networks.layers`."""

from zero.networks.layers import Conv, Linear, RingConv

__all__ = ["Conv", "Linear", "RingConv"]
