"""Rating lists: their players and games, and the ratings last fitted to those games."""

import itertools
import math
import time
from collections.abc import Mapping, Sequence

from msgspec.structs import asdict
from sqlalchemy import func, insert, select, update
from sqlalchemy.dialects import sqlite

from zero.errors import ZeroError
from zero.registry.database import Database, from_json, to_json
from zero.registry.records import (
    RATED_SIMS,
    Outcome,
    PlayedGame,
    PlayerIdentity,
    PlayerKey,
    Rating,
    RatingListKey,
    by_key,
    own_name,
    player_name,
    scale_of,
)
from zero.registry.tables import checkpoints, games, players, pools, ratings, runs
from zero.storage.ladder import Ladder
from zero.storage.manifest import Origin

_IDENTITY = (players.c.checkpoint_id, players.c.sims, players.c.name, players.c.version)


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

    def list_of(self, game: str, rules_version: int | None = None) -> int:
        """The id of a game's newest rating list, or of its newest under those rules. 0 if there is none.

        Ids do not tell, since an import can bring an old list.
        """
        keys = self.rating_lists()
        ids = [id_ for id_, each in keys.items() if each.game == game and rules_version in (None, each.rules_version)]
        if len(ids) < 2:
            return max(ids, default=0)
        return max(ids, key=lambda id_: (keys[id_].rules_version, self._last_played(id_), id_))

    def _last_played(self, list_id: int) -> float:
        return self._database.rows(select(func.max(games.c.played_at)).where(games.c.pool_id == list_id))[0][0] or 0

    def ladders(self) -> dict[int, Ladder]:
        """By list id: the ladder that the stored ratings are on, where there is one."""
        query = select(pools.c.id, pools.c.ladder).where(pools.c.ladder.is_not(None))
        return {id_: from_json(text, Ladder) for id_, text in self._database.rows(query)}

    def enter(self, list_id: int, identities: Sequence[PlayerIdentity]) -> list[int]:
        """The player id of each identity, new or known."""
        with self._database.write() as connection:
            rows = connection.execute(select(players.c.id, *_IDENTITY).where(players.c.pool_id == list_id))
            ids = {PlayerIdentity(*rest): id_ for id_, *rest in rows}
            for identity in identities:
                if identity not in ids:
                    ids[identity] = connection.execute(
                        insert(players), {"pool_id": list_id, **asdict(identity)}
                    ).lastrowid
        return [ids[identity] for identity in identities]

    def players_of(self, list_id: int) -> dict[int, PlayerIdentity]:
        """By player id, oldest first."""
        query = select(players.c.id, *_IDENTITY).where(players.c.pool_id == list_id).order_by(players.c.id)
        return {id_: PlayerIdentity(*rest) for id_, *rest in self._database.rows(query)}

    def player_names(self, list_id: int, default_sims: int = RATED_SIMS) -> dict[int, str]:
        """By player id."""
        query = select(players.c.id, *players.c["name", "version", "sims"], runs.c.name, checkpoints.c.iteration)
        query = query.select_from(players.outerjoin(checkpoints).outerjoin(runs)).where(players.c.pool_id == list_id)
        origins = self._database.rows(select(runs.c.name, runs.c.origin))
        searches = {run: from_json(origin, Origin).searches for run, origin in origins}
        ladder = self.ladders().get(list_id)
        return {
            id_: player_name(f"{run}@{iteration}", name, sims=sims, default_sims=default_sims * searches[run])
            if run
            else own_name(name, version, ladder)
            for id_, name, version, sims, run, iteration in self._database.rows(query)
        }

    def add_games(self, list_id: int, played: Sequence[PlayedGame]) -> None:
        now = time.time()
        self.add_dated_games(list_id, [(game, now) for game in played])

    def add_dated_games(self, list_id: int, played: Sequence[tuple[PlayedGame, float]]) -> None:
        if not played:
            return
        if not all(math.isfinite(each) for game, _ in played for each in game.returns):
            raise ZeroError("A game's return is not finite, so it was not stored.")  # nor could it be taken out again
        rows = [
            asdict(game)
            | {"pool_id": list_id, "played_at": at, "players": to_json(game.players), "returns": to_json(game.returns)}
            for game, at in played
        ]
        with self._database.write() as connection:
            connection.execute(insert(games), rows)

    def games(self, list_id: int, newest: int | None = None) -> list[PlayedGame]:
        """In the order played: all, or only the `newest` so many."""
        return [game for game, _ in self.dated_games(list_id, newest)]

    def dated_games(self, list_id: int, newest: int | None = None) -> list[tuple[PlayedGame, float]]:
        """Likewise, each with the time at which it was played."""
        columns = games.c[(*PlayedGame.__struct_fields__, "played_at")]
        query = select(*columns).where(games.c.pool_id == list_id).order_by(games.c.id.desc()).limit(newest)
        return [
            (PlayedGame(tuple(from_json(seats)), sample, opening, moves, tuple(from_json(returns)), ending), at)
            for seats, sample, opening, moves, returns, ending, at in reversed(self._database.rows(query))
        ]

    def outcomes(self, list_id: int) -> list[Outcome]:
        """All that a fit needs. As one text from SQLite, it is read several times as fast as row by row."""
        text = func.printf("[%s,%s,[%s]]", games.c.players, games.c.returns, func.group_concat(games.c.sample))
        groups = select(text.label("text")).where(games.c.pool_id == list_id).group_by(games.c.players, games.c.returns)
        rows = self._database.rows(select(func.group_concat(groups.subquery().c.text)))
        return from_json(f"[{''.join(whole or '' for (whole,) in rows)}]", list[Outcome])

    def chains(self, list_id: int) -> list[list[int]]:
        """Player ids of each run's checkpoints at one search, by iteration."""
        chain = (checkpoints.c.run_id, players.c.sims, players.c.version)
        query = select(players.c.id, *chain).join_from(players, checkpoints).order_by(*chain, checkpoints.c.iteration)
        rows = self._database.rows(query.where(players.c.pool_id == list_id, players.c.name.is_(None)))
        return [[row.id for row in group] for _, group in itertools.groupby(rows, lambda row: row[1:])]

    def save_ratings(self, fitted: Mapping[int, Rating], ladder: Ladder | None = None) -> None:
        """By player id, all of one rating list. `ladder` is the one that they are on."""
        list_id = select(players.c.pool_id).filter_by(id=next(iter(fitted))).scalar_subquery()
        rows = [
            {"player_id": player, "elo": each.elo, "low": each.low, "high": each.high, "games": each.games}
            for player, each in fitted.items()
        ]
        with self._database.write() as connection:
            connection.execute(insert(ratings).prefix_with("OR REPLACE"), rows)
            connection.execute(update(pools).filter_by(id=list_id).values(ladder=ladder and to_json(ladder)))

    def ratings(self, list_id: int) -> dict[PlayerKey, Rating]:
        """Of those who have played."""
        query = select(*_IDENTITY, *ratings.c["elo", "low", "high", "games"], pools.c.seats)
        query = query.join_from(players, ratings).join(pools).where(players.c.pool_id == list_id)
        rows = self._database.rows(query.order_by(players.c.id))
        rated = (
            (PlayerIdentity(*identity), Rating(elo, low, high, games, scale_of(seats)))
            for *identity, elo, low, high, games, seats in rows
        )
        return by_key(rated, self.ladders().get(list_id))
