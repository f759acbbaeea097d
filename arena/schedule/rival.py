"""Direct games between a run's last checkpoint and the nearest of another run.

On a self-built ladder, a new run is mostly placed on rungs that it has just added. Their gaps are rough, so without
these games its lead on an earlier run would be rougher than the two intervals suggest.
"""

from zero.arena.arena import Arena
from zero.arena.schedule.limits import Limits
from zero.players.rules import rules_of
from zero.players.spec import CheckpointSpec

_GAMES, _NEAR = 96, 300  # the second in Elo


def play_rival(arena: Arena, spec: CheckpointSpec, limits: Limits) -> None:
    if not arena.ladder or arena.has_calibrated_ladder or limits.are_reached():
        return
    rules, own = rules_of(arena.game), spec.checkpoint.run.id
    newest = (CheckpointSpec(each) for each in arena.registry.runs.newest_checkpoints() if each.run.rules == rules)
    others = [each for each in newest if each.checkpoint.run.id != own and not each.is_slow]
    ids, ratings = arena.rating_list.ids, arena.rating_list.ratings
    (player,) = arena.pool.enter([spec])
    rated = arena.pool.enter([each for each in others if each.identity in ids and each.checkpoint.has_weights])
    gaps = {id_: abs(ratings[id_].strength - ratings[player].strength) for id_ in rated}
    near = sorted((id_ for id_ in gaps if gaps[id_] < _NEAR), key=gaps.__getitem__)
    if (rival := next(filter(arena.pool.can_play, near), None)) is not None:
        arena.play_until((player, rival), _GAMES, limits)
