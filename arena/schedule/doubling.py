"""The games that tell whether a run is still improving: a checkpoint against the one with half its training."""

from dataclasses import replace

from zero.arena.arena import Arena
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.limits import Limits
from zero.arena.schedule.rounds import play_rounds
from zero.players.spec import CheckpointSpec
from zero.registry.gains import Gain, nearest_to_half

FIRST_LOOK, _LAST_LOOK = 32, 128  # games; each look has twice as many as the one before
_DECISIVE = 1.3  # margins; stopping at a lead that is only just significant would find too many false gains


def play_doubling(arena: Arena, spec: CheckpointSpec, limits: Limits, most_games: int = _LAST_LOOK) -> None:
    """Play until the answer is clear, or the two have `most_games`. Stored games count."""
    if limits.are_reached():
        return
    rating_list, games = arena.rating_list, FIRST_LOOK
    others = {
        each.cost.iteration: each for each in arena.registry.runs.playable(spec.checkpoint.run) if each.cost.games
    }
    halves = nearest_to_half(spec.checkpoint.cost.iteration, others)
    player, *earlier = arena.pool.enter([spec, *(replace(spec, checkpoint=others[each]) for each in halves)])
    if (half := next(filter(arena.pool.can_play, earlier), None)) is None:
        return
    rating_list.refit()
    while games <= most_games and not (limits.are_reached() or _is_clear(rating_list.gains.get(player))):
        if arena.game.seats == 1:
            play_rounds(arena, [player, half], Goal(games), limits=limits)
        else:
            arena.play_until((player, half), games, limits)
        games *= 2


def _is_clear(gain: Gain | None) -> bool:
    if gain is None or gain.improving is None:
        return False
    return not gain.improving or gain.lead.value is None or gain.lead.value > _DECISIVE * gain.lead.margin
