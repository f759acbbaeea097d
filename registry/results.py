"""Rating lists: their players and games, and the ratings last fitted to those games."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from types import MappingProxyType

from msgspec.structs import asdict, replace
from sqlalchemy import func, insert, select, update
from sqlalchemy.dialects import sqlite

from zero.errors import ZeroError
from zero.registry.database import Database, from_json, to_json
from zero.registry.gains import Gain
from zero.registry.identities import CHECKPOINT_VERSION, PlayerIdentity, own_name, player_name, remarks_on
from zero.registry.records import RATED_SIMS, Outcome, PlayedGame, Rating, RatingListKey, scale_of
from zero.registry.tables import checkpoints, complete_pairings, games, players, pools, ratings, runs
from zero.storage.ladder import Ladder, Rung
from zero.storage.manifest import Rules, RunInfo

Dated = tuple[PlayedGame, float]  # with the time at which it was played

_IDENTITY = (players.c.checkpoint_id, players.c.sims, players.c.name, players.c.version)
_NONE: Mapping[PlayerIdentity, PlayerIdentity] = MappingProxyType({})


class Results:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open_list(self, key: RatingListKey) -> int:
        with self._database.write() as connection:
            connection.execute(sqlite.insert(pools).on_conflict_do_nothing(), asdict(key))
            if found := connection.execute(select(pools.c.id).filter_by(**asdict(key))).scalar():
                return found
        raise ZeroError(f"{key.game} was rated here with another number of seats. Raise its rules_version.")

    def rating_lists(self) -> dict[int, RatingListKey]:
        """By id, oldest first."""
        query = select(pools.c.id, *pools.c[RatingListKey.__struct_fields__]).order_by(pools.c.id)
        return {id_: RatingListKey(*rest) for id_, *rest in self._database.rows(query)}

    def lists_of(self, rules: Rules) -> list[int]:
        return [id_ for id_, key in self.rating_lists().items() if key.rules == rules]

    def list_of(self, game: str | Rules) -> int:
        """The id of a game's newest rating list, or of its newest under those rules. 0 if there is none.

        Ids do not tell, since an import can bring an old list.
        """
        keys = self.rating_lists()
        if len(ids := [id_ for id_, each in keys.items() if game in (each.game, each.rules)]) < 2:
            return max(ids, default=0)
        return max(ids, key=lambda id_: (keys[id_].rules_version, self._last_played(id_), keys[id_].rules_digest, id_))

    def checked_with(self, list_id: int) -> str | None:
        """The fingerprint of the game's code under which the list's games last replayed correctly."""
        return self._database.rows(select(pools.c.checked_with).filter_by(id=list_id))[0][0]

    def set_checked_with(self, list_id: int, fingerprint: str | None) -> None:
        with self._database.write() as connection:
            connection.execute(update(pools).filter_by(id=list_id).values(checked_with=fingerprint))

    def move_list(self, list_id: int, rules_digest: str) -> None:
        """Make the list's games count for the rules with that digest."""
        keys = self.rating_lists()
        if (key := replace(keys[list_id], rules_digest=rules_digest)) not in keys.values():
            with self._database.write() as connection:
                connection.execute(update(pools).filter_by(id=list_id).values(rules_digest=rules_digest))
            return
        target, own = self.open_list(key), self.players_of(list_id)
        ids = dict(zip(own, self.enter(target, list(own.values())), strict=True))
        missing = self.missing_games(target, self.dated_games(list_id), ids)
        self.add_dated_games(
            target, [(replace(game, players=tuple(ids[each] for each in game.players)), at) for game, at in missing]
        )

    def missing_games(self, list_id: int, others: Sequence[Dated], ids: Mapping[int, int]) -> list[Dated]:
        """The games in `others` that this list lacks. `ids` maps the other list's player ids to this list's."""
        own = self.players_of(list_id)

        def facts(game: PlayedGame, seated: Sequence[int], played_at: float) -> tuple:
            """A key for a game that is equal in every list, whatever an engine or a bot is called there."""
            return tuple(own[each].checkpoint_id for each in seated), game.opening, game.moves, played_at

        unmatched, missing = Counter(facts(game, game.players, at) for game, at in self.dated_games(list_id)), []
        for game, at in others:
            unmatched[key := facts(game, [ids[each] for each in game.players], at)] -= 1
            missing += [(game, at)] * (unmatched[key] < 0)
        return missing

    def _last_played(self, list_id: int) -> float:
        return self._database.rows(select(func.max(games.c.played_at)).where(games.c.pool_id == list_id))[0][0] or 0

    def ladders(self) -> dict[int, Ladder]:
        """By list id: the ladder that the stored ratings are on, where there is one."""
        query = select(pools.c.id, pools.c.ladder).where(pools.c.ladder.is_not(None))
        return {id_: from_json(text, Ladder) for id_, text in self._database.rows(query)}

    def stake(self, list_id: int) -> float | None:
        """The stake that the stored ratings were fitted with, or None if the game has no stakes."""
        return next((each for (each,) in self._database.rows(select(pools.c.stake).filter_by(id=list_id))), None)

    def enter(
        self,
        list_id: int,
        identities: Sequence[PlayerIdentity],
        formerly: Mapping[PlayerIdentity, PlayerIdentity] = _NONE,
    ) -> list[int]:
        """The player id of each identity, new or known. A new one takes over the games of its `formerly` identity."""
        with self._database.write() as connection:
            rows = connection.execute(select(players.c.id, *_IDENTITY).where(players.c.pool_id == list_id))
            ids = {PlayerIdentity(*rest).without_secrets(): id_ for id_, *rest in rows}
            for identity in identities:
                if identity not in ids and formerly.get(identity) in ids:
                    ids[identity] = ids.pop(formerly[identity])
                    connection.execute(update(players).filter_by(id=ids[identity]).values(asdict(identity)))
                elif identity not in ids:
                    row = {"pool_id": list_id, **asdict(identity)}
                    ids[identity] = connection.execute(insert(players), row).lastrowid
        return [ids[identity] for identity in identities]

    def players_of(self, list_id: int) -> dict[int, PlayerIdentity]:
        """By player id, oldest first."""
        query = select(players.c.id, *_IDENTITY).where(players.c.pool_id == list_id).order_by(players.c.id)
        return {id_: PlayerIdentity(*rest).without_secrets() for id_, *rest in self._database.rows(query)}

    def player_names(self, list_id: int, default_sims: int = RATED_SIMS) -> dict[int, str]:
        """By player id."""
        identities, ladder = self.players_of(list_id), self.ladders().get(list_id)
        query = select(checkpoints.c.id, runs.c.name, checkpoints.c.iteration).join_from(checkpoints, runs)
        agents = {id_: (run, iteration) for id_, run, iteration in self._database.rows(query)}
        infos = self._database.rows(select(runs.c.name, runs.c.origin))
        searches = {run: from_json(info, RunInfo).searches for run, info in infos}

        def name_of(player: PlayerIdentity) -> str:
            if player.checkpoint_id is None:
                return own_name(player.name or "", player.version, ladder)
            run, iteration = agents[player.checkpoint_id]
            usual = default_sims * searches.get(run, True)
            return player_name(f"{run}@{iteration}", *remarks_on(player), sims=player.sims, default_sims=usual)

        return {id_: name_of(player) for id_, player in identities.items()}

    def add_games(self, list_id: int, played: Sequence[PlayedGame]) -> None:
        now = time.time()
        self.add_dated_games(list_id, [(game, now) for game in played])

    def add_dated_games(self, list_id: int, played: Sequence[Dated]) -> None:
        if not played:
            return
        if not all(math.isfinite(each) for game, _ in played for each in game.returns):
            raise ZeroError("A game's return is not finite, so it was not stored.")  # games cannot be deleted
        rows = [
            asdict(game)
            | {"pool_id": list_id, "played_at": at, "players": to_json(game.players), "returns": to_json(game.returns)}
            for game, at in played
        ]
        with self._database.write() as connection:
            connection.execute(insert(games), rows)

    def games(self, list_id: int, newest: int | None = None) -> list[PlayedGame]:
        """The list's games in the order played. `newest` limits them to that many of the latest."""
        return [game for game, _ in self.dated_games(list_id, newest)]

    def dated_games(self, list_id: int, newest: int | None = None) -> list[Dated]:
        """As `games`, with the time at which each was played."""
        columns = games.c[(*PlayedGame.__struct_fields__, "played_at")]
        query = select(*columns).where(games.c.pool_id == list_id).order_by(games.c.id.desc()).limit(newest)
        return [
            (PlayedGame(tuple(from_json(seats)), sample, opening, moves, tuple(from_json(returns)), ending), at)
            for seats, sample, opening, moves, returns, ending, at in reversed(self._database.rows(query))
        ]

    def outcomes(self, list_id: int) -> list[Outcome]:
        """The results that a fit needs. Reading one text from SQLite is several times as fast as reading rows."""
        text = func.printf("[%s,%s,[%s]]", games.c.players, games.c.returns, func.group_concat(games.c.sample))
        groups = select(text.label("text")).where(games.c.pool_id == list_id).group_by(games.c.players, games.c.returns)
        rows = self._database.rows(select(func.group_concat(groups.subquery().c.text)))
        return from_json(f"[{''.join(whole or '' for (whole,) in rows)}]", list[Outcome])

    def chains(self, list_id: int) -> list[dict[int, int]]:
        """For each run at one search, its checkpoints' player ids by iteration."""
        chain, iteration = (checkpoints.c.run_id, players.c.sims, players.c.version), checkpoints.c.iteration
        query = select(players.c.id, iteration, *chain).join_from(players, checkpoints).order_by(*chain, iteration)
        rows = self._database.rows(query.where(players.c.pool_id == list_id, players.c.name.is_(None)))
        return [{row.iteration: row.id for row in group} for _, group in itertools.groupby(rows, lambda row: row[2:])]

    def by_rung_digest(self, list_id: int) -> dict[int, int]:
        """The id of each checkpoint's player, by the digest that a copy of it has as a rung."""
        query = select(players.c.id, checkpoints.c.sha256, *_IDENTITY).join_from(players, checkpoints)
        rows = (
            (id_, sha256, PlayerIdentity(*rest))
            for id_, sha256, *rest in self._database.rows(query.where(players.c.pool_id == list_id))
        )
        return {
            Rung(network=sha256, sims=each.sims, epsilon=each.epsilon).digest: id_
            for id_, sha256, each in rows
            if each.sims is not None and (each.epsilon or not each.name) and each.version == CHECKPOINT_VERSION
        }

    def add_complete_pairing(self, player: int, opponent: int) -> None:
        """Record that these two have played every opening, and would only repeat their games."""
        row = {"player_id": player, "opponent_id": opponent}
        with self._database.write() as connection:
            connection.execute(sqlite.insert(complete_pairings).on_conflict_do_nothing(), row)

    def complete_pairings(self, list_id: int) -> set[tuple[int, int]]:
        query = select(complete_pairings).join(players, players.c.id == complete_pairings.c.player_id)
        return {(a, b) for a, b in self._database.rows(query.where(players.c.pool_id == list_id))}

    def save_ratings(
        self,
        fitted: Mapping[int, Rating],
        ladder: Ladder | None = None,
        stake: float | None = None,
        gains: Mapping[int, Gain] = MappingProxyType({}),
    ) -> None:
        """Store one list's ratings by player id, with the ladder and the stake that they were fitted with."""
        list_id = select(players.c.pool_id).filter_by(id=next(iter(fitted))).scalar_subquery()
        rows = [
            {"player_id": player, "elo": each.value, "low": each.low, "high": each.high, "games": each.games}
            | {"gain": to_json(gains[player]) if player in gains else None}
            for player, each in fitted.items()
        ]
        with self._database.write() as connection:
            connection.execute(insert(ratings).prefix_with("OR REPLACE"), rows)
            values = {"ladder": ladder and to_json(ladder), "stake": stake}
            connection.execute(update(pools).filter_by(id=list_id).values(values))

    def gains(self, list_id: int) -> dict[tuple[int, int], Gain]:
        """By checkpoint id and simulations."""
        query = select(players.c.checkpoint_id, players.c.sims, ratings.c.gain).join_from(players, ratings)
        query = query.where(players.c.pool_id == list_id, ratings.c.gain.is_not(None)).order_by(players.c.id)
        return {(id_, sims): from_json(text, Gain) for id_, sims, text in self._database.rows(query)}

    def ratings(self, list_id: int) -> list[tuple[PlayerIdentity, Rating]]:
        """Each player's stored rating, oldest player first."""
        query = select(*_IDENTITY, *ratings.c["elo", "low", "high", "games"], pools.c.seats)
        query = query.join_from(players, ratings).join(pools).where(players.c.pool_id == list_id)
        rows = self._database.rows(query.order_by(players.c.id))
        return [
            (PlayerIdentity(*identity).without_secrets(), Rating(elo, low, high, games, scale_of(seats)))
            for *identity, elo, low, high, games, seats in rows
        ]
