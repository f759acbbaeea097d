"""A ladder that builds itself: an agent that is clearly above the top rung becomes the next one."""

import secrets
from dataclasses import replace

from msgspec import structs

from zero.arena.arena import Arena
from zero.arena.ladders.candidates import TOP_SIMS, filler, rung_of
from zero.arena.ladders.conditions import conditions_of
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.limits import Limits
from zero.arena.schedule.rounds import play_rounds
from zero.games.catalog import short_name
from zero.players.loading import load_weights
from zero.players.spec import CheckpointSpec
from zero.registry import locks
from zero.registry.names import nearest_name
from zero.registry.records import Rating
from zero.runtime import usercode
from zero.storage.archive import read_networks, write_ladder
from zero.storage.ladder import FORMAT, MAX_RUNGS, MIN_GAP, Ladder, Rung
from zero.storage.zips import MAX_BYTES

_PROBE_GAMES = 32  # against the top rung, before a player can become the next
_FIRST_GAMES = 16  # which show a sweep
_STEPS = (0, 6)  # simulations
_SWEEP = 0.88  # a score, about 350 Elo; a wider gap takes too many games to measure
_MOST_FILLERS = 16  # for one agent


class Climber:
    """Raises the arena's ladder toward its agents. It plans from stored games alone, so it may stop at any time."""

    def __init__(self, arena: Arena, limits: Limits) -> None:
        self._arena, self._limits = arena, limits

    def climb(self, spec: CheckpointSpec) -> None:
        """`approach` the agent, and make it the top rung if it is a step above the present one."""
        if not self._is_inside(*self._arena.pool.enter([spec])):
            self.approach(spec)
            self._promote(spec)

    def approach(self, spec: CheckpointSpec) -> None:
        """Add rungs until the top is within the agent's reach. They are its own weights, with less search or with
        random moves."""
        if not self._can_be_rung(spec) or self._limits.are_reached():
            return
        # Games with little search are cheap, so far from the top it pays to come from below.
        below = [] if self._is_near(spec) else [replace(spec, sims=sims) for sims in _STEPS if sims < spec.sims]
        for number, each in enumerate([*below, spec]):
            self._place(each)
            self._bridge(each, below[:number], below[:number])
            if each is not spec:
                self._promote(each)

    def _promote(self, spec: CheckpointSpec) -> None:
        arena, registry = self._arena, self._arena.registry
        if spec.sims > TOP_SIMS or not self._can_be_rung(spec):
            return
        with locks.reorganising(registry.home):
            arena.follow_ladder()  # another process may have raised it
            if not self._can_be_rung(spec):
                return
            (player,) = arena.pool.enter([spec])
            arena.rating_list.refit()
            rating, top = arena.rating_list.ratings[player], arena.ladder.ladder.rungs[-1].elo if arena.ladder else 0
            is_a_step = rating.value is not None and rating.value - top >= max(MIN_GAP, rating.margin)
            if is_a_step and self._has_probed(player) and not self._sweeps(player):
                self._add(rung_of(spec, rating.strength, rating.margin), spec, rating.games)

    def _is_near(self, spec: CheckpointSpec) -> bool:
        """Whether the agent, or the checkpoint before it, has a rating already."""
        rating_list, iteration = self._arena.rating_list, spec.checkpoint.cost.iteration
        recent = [
            each
            for each in self._arena.registry.runs.checkpoints(spec.checkpoint.run)
            if each.cost.iteration <= iteration
        ][-2:]
        ids = (rating_list.ids.get(replace(spec, checkpoint=each).identity) for each in recent)
        return any(id_ in rating_list.ratings and rating_list.ratings[id_].value is not None for id_ in ids)

    def _place(self, spec: CheckpointSpec) -> None:
        """A few games against the rungs, which end as soon as it has swept the top one."""
        if self._arena.ladder:
            (player,), limits = self._arena.pool.enter([spec]), self._limits
            until_swept = limits._replace(affordable=lambda: 0 if self._sweeps(player) else limits.affordable())
            play_rounds(self._arena, [player], Goal(_FIRST_GAMES), limits=until_swept)

    def _bridge(self, spec: CheckpointSpec, below: list[CheckpointSpec], tried: list[CheckpointSpec]) -> None:
        """Bisect between the agent and the variants of it that are `below` it, for as long as it sweeps the top."""
        arena, (player,) = self._arena, self._arena.pool.enter([spec])
        arena.rating_list.refit()
        tried.append(spec)
        while not self._limits.are_reached() and self._can_be_rung(spec):
            if self._sweeps(player):
                if len(tried) > _MOST_FILLERS or (weaker := filler(spec, below, tried)) is None:
                    return
                self._bridge(weaker, below, tried)
                self._promote(weaker)
                below.append(weaker)
            elif self._has_probed(player) or self._is_inside(player):
                return
            else:
                games = _FIRST_GAMES if self._against_the_top(player)[0] < _FIRST_GAMES else _PROBE_GAMES
                arena.play_until((player, self._top), games, self._limits)

    @property
    def _top(self) -> int:
        return (self._arena.rungs or self._arena.anchors[:1])[-1]

    def _against_the_top(self, player: int) -> tuple[float, float]:
        games, points = self._arena.rating_list.points([player], [self._top])
        return games.item(), points.item()

    def _sweeps(self, player: int) -> bool:
        games, points = self._against_the_top(player)
        return (games >= _FIRST_GAMES or self._has_probed(player)) and points > _SWEEP * games

    def _has_probed(self, player: int) -> bool:
        is_complete = (player, self._top) in self._arena.rating_list.complete
        return is_complete or self._against_the_top(player)[0] >= _PROBE_GAMES

    def _is_inside(self, player: int) -> bool:
        ratings = self._arena.rating_list.ratings
        return (own := ratings.get(player, Rating())).value is not None and own.strength < ratings[
            self._top
        ].strength + MIN_GAP

    def _can_be_rung(self, spec: CheckpointSpec) -> bool:
        """A rung must always play alike, which code of the user's need not. With stakes, no player sweeps another, so
        all are rated well without rungs."""
        arena, game = self._arena, self._arena.game
        has_room = not (found := arena.ladder) or (
            found.ladder.self_built
            and len(found.ladder.rungs) < MAX_RUNGS
            and found.path.stat().st_size < MAX_BYTES / 2
        )
        is_ours = not usercode.split(spec.info.own_code) and spec.checkpoint.has_weights
        return has_room and is_ours and game.seats > 1 and not arena.rating_list.games.stake

    def _add(self, rung: Rung, spec: CheckpointSpec, games: int) -> None:
        arena, registry, game = self._arena, self._arena.registry, self._arena.game
        if found := arena.ladder:
            path, networks = found.path, read_networks(found.path, found.ladder)
            ladder = structs.replace(found.ladder, rungs=(*found.ladder.rungs, rung), games=found.ladder.games + games)
        else:
            name = f"{nearest_name(short_name(game.name))[:40]}-{secrets.token_hex(3)}"
            ladder = Ladder(FORMAT, name, 1, game.name, conditions_of(game), (Rung(), rung), games, "", self_built=True)
            path, networks = registry.ladders.next_path(game.name), {}
        networks[spec.checkpoint.sha256] = load_weights(registry, spec.checkpoint)
        write_ladder(path, ladder, networks.values())
        arena.follow_ladder()
