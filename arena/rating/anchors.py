"""The anchors of a game: `random`, and the rollout players that carry its scale where it has no ladder."""

from zero.games.traits import Traits
from zero.players.spec import AnchorSpec

_SHORT, _LONG = 64, 200  # plies


def anchors_of(game: Traits) -> list[AnchorSpec]:
    """The game's anchors, weakest first, starting with `random`."""
    return [AnchorSpec(playouts) for playouts in (0, *sorted(set(_playouts(game))))]


def _playouts(game: Traits) -> tuple[int, ...]:
    if game.hidden_information or game.seats == 1:  # playouts would cheat, and a mean return needs no anchors
        return ()
    if game.anchor_playouts is not None:
        return game.anchor_playouts
    if game.max_plies > _LONG:
        return ()
    return (16,) if game.on_host or game.max_plies > _SHORT else (4, 16, 64)
