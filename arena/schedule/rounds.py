"""Rounds of games toward a goal. `zero arena` and the ratings during training both come from here."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from zero.arena.arena import Arena, Line, Pairing
from zero.arena.schedule.chain import Chain
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.limits import NO_LIMITS, Limits
from zero.arena.schedule.placement import Placement
from zero.players.compiled import batch_size

Schedule = Callable[[int], list[tuple[Pairing, Line]]]  # from the most samples of a round to its pairings and openings

_OUT_OF_REACH = 400  # Elo above the top rung


def play_rounds(
    arena: Arena,
    focus: Sequence[int],
    goal: Goal,
    partners: Sequence[int] = (),
    most_games: int | None = None,
    limits: Limits = NO_LIMITS,
    origin: int | None = None,
) -> int:
    """Play until the players in `focus` meet the goal, or `most_games` are spent. Returns the games played.

    They play the rungs near them, or without a ladder each other, the anchors and the `partners`. With an `origin`,
    a precision is that of their distance from this player, who is one of them.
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
        while not limits.are_reached():
            # Small rounds adapt best. Large ones fill an accelerator, and spare a long rating list its refits.
            round_games = min(max(smallest, len(focus) // 8 * block, played // 8), limits.affordable())
            round_games = max(round_games, 2 * size)
            if most_games is not None:
                round_games = min(round_games, most_games - played)
            if not (pairs := next_round(round_games // size)):
                break
            games = size * len(arena.play(pairs, limits))
            played += games
            arena.rating_list.refit()
            limits.on_round(games)
    except BaseException:
        arena.rating_list.refit()  # the games that did finish count
        raise
    return played


def _schedule(
    arena: Arena, focus: Sequence[int], goal: Goal, partners: Sequence[int], block: int, origin: int | None
) -> Schedule:
    rating_list, samples = arena.rating_list, max(1, block // arena.sample_games)
    if arena.game.seats > 1 and not arena.ladder:
        return Chain(arena, focus, partners, goal, samples, origin or rating_list.anchor).next_round
    fixed = (*rating_list.rungs, rating_list.anchor) if arena.ladder else ()
    if goal.precision and origin not in (None, *fixed):  # each is measured alone, so their variances add up
        goal = replace(goal, precision=goal.precision / math.sqrt(2))
    if arena.ladder:
        placement = Placement(arena, focus, goal, samples).next_round
        return (
            placement
            if arena.has_calibrated_ladder
            else _beyond_the_top(arena, focus, goal, partners, samples, placement)
        )
    return partial(_single_player_round, arena, [*dict.fromkeys([*focus, *arena.anchors])], goal, max(2, block))


def _beyond_the_top(
    arena: Arena, focus: Sequence[int], goal: Goal, partners: Sequence[int], block: int, placement: Schedule
) -> Schedule:
    """A self-built ladder can end far below a player, such as a tracked run's. A chain of partners then links it."""
    rating_list, chains = arena.rating_list, dict[tuple[int, ...], Chain]()
    top = arena.rungs[-1]
    chain_goal = Goal(goal.games or 1) if goal.games or not goal.precision else goal

    def next_round(max_samples: int) -> list[tuple[Pairing, Line]]:
        ratings, (met,) = rating_list.ratings, rating_list.points([top], focus)[0]
        reach = rating_list.rungs[top] + _OUT_OF_REACH
        is_beyond = (
            (own := ratings[id_]).low is not None and (own.high is None or own.strength > reach) for id_ in focus
        )
        if beyond := tuple(id_ for id_, far, games in zip(focus, is_beyond, met, strict=True) if far and games):
            if beyond not in chains:
                chains[beyond] = Chain(arena, beyond, [*focus, *partners], chain_goal, block, rating_list.anchor)
                rating_list.refit()
            return chains[beyond].next_round(max_samples) or placement(max_samples)
        return placement(max_samples)

    return next_round


def _single_player_round(
    arena: Arena, focus: Sequence[int], goal: Goal, block: int, max_samples: int
) -> list[tuple[Pairing, Line]]:
    """A single-player game has no pairings to choose, so the players with the fewest games play next."""
    unfinished = [id_ for id_ in focus if goal.needs_games(arena.rating_list.ratings[id_], patient=True)]
    unfinished.sort(key=lambda id_: arena.rating_list.ratings[id_].games)
    return [((id_,), ()) for id_ in [id_ for id_ in unfinished for _ in range(block)][:max_samples]]
