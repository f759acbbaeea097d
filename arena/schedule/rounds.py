"""Rounds of games toward a goal. `zero arena` and the ratings during training both come from here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from zero.arena.arena import Arena, Line, Pairing
from zero.arena.schedule.chain import Chain
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.placement import Placement
from zero.players.compiled import batch_size


def play_rounds(
    arena: Arena,
    focus: Sequence[int],
    goal: Goal,
    partners: Sequence[int] = (),
    most_games: int | None = None,
    stop: Callable[[], bool] = lambda: False,
    enough: Callable[[], bool] = lambda: False,
    on_round: Callable[[int], None] = lambda games: None,
    origin: int | None = None,
) -> int:
    """Play until the players in `focus` meet the goal, or `most_games` are spent. Returns the games played.

    They play the rungs near them, or without a ladder each other, the anchors and the `partners`. With an `origin`,
    a precision is that of their distance from this player, who is one of them.
    `enough` ends play after the round in hand; `stop` ends it at once. `on_round` gets each round's game count.
    """
    # A block is the games of one pairing: a full batch, unless that would leave some players without any.
    block = min(batch_size(arena.devices), 64)
    if most_games is not None:
        block = min(block, most_games // (2 * len({*arena.anchors, *focus})))
    size = arena.sample_games
    arena.rating_list.refit()
    next_round = _schedule(arena, focus, goal, partners, block, origin)
    played, smallest = 0, (8 if arena.ladder else 2) * batch_size(arena.devices)
    try:
        while not (stop() or enough()):
            # Small rounds adapt best. Large ones fill an accelerator, and spare a long rating list its refits.
            round_games = max(smallest, len(focus) // 8 * block, played // 8, 2 * size)
            if most_games is not None:
                round_games = min(round_games, most_games - played)
            if not (pairs := next_round(round_games // size)):
                break
            games = size * len(arena.play(pairs, stop))
            played += games
            arena.rating_list.refit()
            on_round(games)
    except BaseException:
        arena.rating_list.refit()  # the games that did finish count
        raise
    return played


def _schedule(
    arena: Arena, focus: Sequence[int], goal: Goal, partners: Sequence[int], block: int, origin: int | None
) -> Callable[[int], list[tuple[Pairing, Line]]]:
    """A function from the most samples that a round may have to its pairings and openings."""
    rating_list, samples = arena.rating_list, max(1, block // arena.sample_games)
    if arena.game.seats > 1 and not arena.ladder:
        return Chain(arena, focus, partners, goal, samples, origin or rating_list.anchor).next_round
    fixed = (*rating_list.rungs, rating_list.anchor) if arena.ladder else ()
    if goal.precision and origin not in (None, *fixed):  # each is measured alone, so their variances add up
        goal = replace(goal, precision=goal.precision / math.sqrt(2))
    if arena.ladder:
        return Placement(arena, focus, goal, samples).next_round
    return partial(_single_player_round, arena, [*dict.fromkeys([*focus, *arena.anchors])], goal, max(2, block))


def _single_player_round(
    arena: Arena, focus: Sequence[int], goal: Goal, block: int, max_samples: int
) -> list[tuple[Pairing, Line]]:
    """A single-player game has no pairings to choose, so the players with the fewest games play next."""
    unfinished = [id_ for id_ in focus if goal.needs_games(arena.rating_list.ratings[id_], patient=True)]
    unfinished.sort(key=lambda id_: arena.rating_list.ratings[id_].games)
    return [((id_,), ()) for id_ in [id_ for id_ in unfinished for _ in range(block)][:max_samples]]
