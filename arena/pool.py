"""The players that can play in one command: those of `--pool`, the rungs, the anchors, and their partners."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from zero.arena.rating.rating_list import RatingList
from zero.errors import ZeroError
from zero.games.game import Game
from zero.players.build import check_can_play
from zero.players.own import BotPlayer
from zero.players.player import Player
from zero.players.rules import check_run_has_rules
from zero.players.spec import CheckpointSpec, PlayerSpec, as_it_is_now
from zero.registry import Registry
from zero.registry.identities import PlayerIdentity

_LOADED_BYTES = 2**29  # of weights; a preset's network takes under a thousandth of that
_RUNNING_BOTS = 8  # each has processes, and a tracked run has a bot for each checkpoint


class Pool:
    """Only entered players can play, so no engine or bot ever runs just because the registry names it."""

    def __init__(
        self, registry: Registry, rating_list: RatingList, game: Game, build: Callable[[PlayerSpec], Player]
    ) -> None:
        self._registry, self._rating_list, self._game, self._build = registry, rating_list, game, build
        self.specs: dict[int, PlayerSpec] = {}
        self._players: dict[PlayerIdentity, Player] = {}  # least recently used first
        self._stochastic: dict[PlayerIdentity, bool] = {}  # kept after eviction, so that asking reloads nothing

    def enter(self, specs: Sequence[PlayerSpec]) -> list[int]:
        specs = [as_it_is_now(self._registry, spec) for spec in specs]
        for spec in specs:  # refuse a missing engine, a broken bot or the wrong game before anyone gets a row
            check_can_play(self._game, spec)
            if isinstance(agent := spec.untimed, CheckpointSpec):  # an agent whose rules are unknown plays unrated
                check_run_has_rules(self._registry, self._game, agent.checkpoint.run)
            if spec.is_external:
                self._built(spec)
        formerly = {spec.identity: spec.former_identity for spec in specs}
        ids = self._rating_list.enter([spec.identity for spec in specs], formerly)
        self.specs |= dict(zip(ids, specs, strict=True))
        return ids

    def enter_without_search(self, ids: Iterable[int], only_played: bool = False) -> list[int]:
        """Enter the checkpoints of these players again, with 0 simulations."""
        rating_list = self._rating_list
        played = {rating_list.players[id_] for id_, rating in rating_list.ratings.items() if rating.games}
        specs = (replace(spec, sims=0) for spec in map(self.specs.get, ids) if isinstance(spec, CheckpointSpec))
        return self.enter([spec for spec in specs if spec.identity in played or not only_played])

    def player(self, id_: int) -> Player:
        return self._built(self.specs[id_])

    def is_stochastic(self, id_: int) -> bool:
        if (identity := self.specs[id_].identity) not in self._stochastic:
            self.player(id_)
        return self._stochastic[identity]

    def can_play(self, id_: int) -> bool:
        """False for a checkpoint whose weights are gone, damaged or made for other input planes."""
        try:
            self.is_stochastic(id_)
        except ZeroError:
            return False
        return True

    def close(self) -> None:
        while self._players:
            self._players.popitem()[1].close()

    def _built(self, spec: PlayerSpec) -> Player:
        if (player := self._players.pop(spec.identity, None)) is None:
            player = self._build(spec)
            self._stochastic[spec.identity] = player.stochastic
            self._make_room(player.memory)
        self._players[spec.identity] = player
        for idle in [each for each in self._players.values() if isinstance(each, BotPlayer)][:-_RUNNING_BOTS]:
            idle.close()
        return player

    def _make_room(self, needed: int) -> None:
        loaded = {identity: player.memory for identity, player in self._players.items() if player.memory}
        while loaded and sum(loaded.values()) + needed > _LOADED_BYTES:
            del self._players[oldest := next(iter(loaded))], loaded[oldest]
