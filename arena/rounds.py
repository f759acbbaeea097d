"""Rounds of games toward a goal. `zero arena` and the ratings during training both come from here."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from zero.agents.players import batch_size
from zero.arena.league import League, Pairing
from zero.arena.ratings import STEP_ELO, Link
from zero.arena.schedule import Planner, forecast
from zero.registry.records import Agent, Rating

_BLOCKS_A_ROUND = 4
_PATIENCE = 3  # times its quota of games that a player may take to get more than a bound


@dataclass(frozen=True)
class Goal:
    """When a player has played enough. With neither field, never."""

    games: int | None = None  # it has this many stored games and a rating
    precision: float | None = None  # its interval reaches at most this far each way

    def wants(self, rating: Rating) -> bool:
        if self.games is not None:
            return rating.games < self.games * (_PATIENCE if rating.elo is None else 1)
        if self.precision is None or rating.elo is None or rating.high is None:
            return True
        return rating.high - rating.elo > self.precision


def play_rounds(
    league: League,
    focus: Sequence[int],
    sims: int,
    goal: Goal,
    most_games: int | None = None,
    stop: Callable[[], bool] = lambda: False,
    enough: Callable[[], bool] = lambda: False,
    on_round: Callable[[int], None] = lambda played: None,
) -> int:
    """Play until the players in `focus` meet the goal, or `most_games` are spent. Returns the games played.

    `enough` ends play after the round in hand; `stop` ends it at once.
    """
    field = [*league.anchors, *focus, *_sparring_partners(league, focus, sims)]
    league.refit()
    played, spent = 0, set[Pairing]()
    try:
        while not (stop() or enough()) and (wanting := [id_ for id_ in focus if goal.wants(league.ratings[id_])]):
            # A block is as many games as one batch holds, unless that would leave some players without any.
            block = min(batch_size(league.devices), max(16, (goal.games or 64) // 2))
            room = _BLOCKS_A_ROUND * block
            if most_games is not None:
                block = min(block, max(2, most_games // (2 * len(set(field[: len(league.anchors) + len(focus)])))))
                room = min(room, most_games - played)
            pairs = _plan(league, field, focus, wanting, goal, block // 2, room // 2, spent)
            if not pairs:
                break
            played += 2 * len(league.play(pairs, stop))
            league.refit()
            on_round(played)
    except BaseException:
        league.refit()  # the games that did finish count
        raise
    return played


def _plan(
    league: League,
    field: Sequence[int],
    focus: Sequence[int],
    wanting: Sequence[int],
    goal: Goal,
    block: int,
    room: int,
    spent: set[Pairing],
) -> list[tuple[Pairing, tuple[int, ...]]]:
    """Up to `room` pairs of games, in blocks of one pairing. `spent` gathers pairings with no opening left."""
    ids = np.array(list(league.index))
    guess = forecast(league.games, len(ids), league.index[league.anchors[0]], [*league.links, *_hunches(league)])
    # A precision is measured from the anchor; otherwise people mostly compare the players with each other.
    aimed_at, among_themselves = (wanting, 0) if goal.precision else (focus, 4)
    planner = Planner(guess, [league.index[id_] for id_ in aimed_at], among_themselves)
    allowed = np.triu(np.outer(*[np.isin(ids, field)] * 2), 1)
    for a, b in spent:
        allowed[league.index[a], league.index[b]] = False
    games = np.array([league.ratings[id_].games for id_ in league.index])
    pairs: dict[tuple[Pairing, int], tuple[int, ...]] = {}
    blocks: dict[Pairing, int] = {}
    for turn in itertools.count():
        # Left alone, the planner would spend everything on the weakest link. Those short of games go first, but
        # every other block is free while some cannot be rated, since the missing link may lie between others.
        short = np.isin(ids, wanting) & (games < (goal.games or 1))
        linked = all(league.ratings[id_].elo is not None for id_ in wanting)
        if goal.games and linked and not short.any() and pairs:
            break
        if not short.any() and goal.games:
            short = np.isin(ids, wanting)
        forced = allowed & (short[:, None] | short[None])
        if goal.games and turn == 0 and not forced.any():
            break
        free = not forced.any() or (turn % 2 if not linked else turn % 4 == 3)
        size = min(block, room - len(pairs))
        if size <= 0 or (picked := planner.pick(allowed if free else forced, 2 * size)) is None:
            break
        pairing = (int(ids[picked[0]]), int(ids[picked[1]]))
        blocks[pairing] = blocks.get(pairing, 0) + size
        openings = league.new_openings(pairing, blocks[pairing])
        pairs |= {(pairing, number): opening for number, opening in enumerate(openings)}
        games[list(picked)] += 2 * size
        if len(openings) < blocks[pairing]:
            allowed[picked] = False
            if not openings:
                spent.add(pairing)
    return [(pairing, opening) for (pairing, _), opening in pairs.items()]


def _sparring_partners(league: League, focus: Sequence[int], sims: int) -> list[int]:
    """Checkpoints that may link the focus to the anchors: those of the same runs, and any that is already rated."""
    league.refit()
    checkpoints = [each for each in league.registry.runs.checkpoints() if each.run.game == league.game.name]
    in_focus = {league.entrants[id_].checkpoint_id for id_ in focus}
    runs = {each.run.id for each in checkpoints if each.id in in_focus}
    rated = {
        each.checkpoint_id
        for id_, each in league.entrants.items()
        if each.sims == sims and league.ratings[id_].elo is not None
    }
    return league.enter(
        [Agent(each.name, each) for each in checkpoints if each.run.id in runs or each.id in rated], sims
    )


def _hunches(league: League) -> list[Link]:
    """Beliefs good enough to plan with: each rung is near the last, and so are the same weights at other sims."""
    groups: dict[int | None, list[int]] = {None: league.anchors}
    for id_, each in league.entrants.items():
        if each.checkpoint_id:
            groups.setdefault(each.checkpoint_id, []).append(id_)
    pairs = (pair for group in groups.values() for pair in itertools.pairwise(group))
    return [Link(league.index[a], league.index[b], STEP_ELO) for a, b in pairs]
