"""Strength beside cost: the rows of `zero ls` and `zero arena`."""

import math

from msgspec import Struct

from zero.games.catalog import base_name, canonical_name
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Agent, Checkpoint, Rating, Run, Scale, scale_of


class Standing(Struct, frozen=True):
    """An agent's strength and cost. What is unknown or does not apply is None. Fields may be added, never renamed."""

    agent: str
    run: str | None = None
    game: str | None = None
    algorithm: str | None = None
    iteration: int | None = None
    train_games: int | None = None
    train_seconds: float | None = None
    device: str | None = None
    device_hours: float | None = None
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    rated_games: int = 0
    status: str | None = None
    sims: int | None = None  # the search that the rating is for
    network_elo: float | None = None  # the same weights with no search
    network_elo_low: float | None = None
    network_elo_high: float | None = None
    hours_by_device: dict[str, float] | None = None
    parent: str | None = None  # the agent that the run started from
    inherited_seconds: float | None = None  # training that the parent and its own ancestors had; not in `train_seconds`
    note: str | None = None
    tags: tuple[str, ...] = ()
    has_weights: bool | None = None
    reached: bool | None = None  # only with `--reach`
    scale: Scale = "elo"  # of the `elo` fields
    rules_version: int | None = None
    searches: bool | None = None  # if not, `sims` is always 0

    @property
    def rating(self) -> Rating:
        return Rating(self.elo, self.elo_low, self.elo_high, self.rated_games, self.scale)

    @property
    def network_rating(self) -> Rating:
        return Rating(self.network_elo, self.network_elo_low, self.network_elo_high, scale=self.scale)

    def strength(self) -> float:
        """For sorting: the rating, else its bound, else less than any."""
        return next((elo for elo in (self.elo, self.elo_low, self.elo_high) if elo is not None), -math.inf)


class Ratings:
    """The stored ratings, read once."""

    def __init__(self, registry: Registry, pool_id: int | None = None) -> None:
        self._ratings = registry.results.ratings(pool_id)
        pool = registry.results.every_pool().get(pool_id) if pool_id else None
        self._scale = scale_of(pool.seats if pool else 2)
        by_games = sorted(self._ratings, key=lambda key: (key[1] == RATED_SIMS, key[1] != 0, self._ratings[key].games))
        self._usual_sims = dict(by_games)
        self._tags: dict[int, tuple[str, ...]] = {}
        for tag, id_ in registry.runs.tags().items():
            self._tags[id_] = (*self._tags.get(id_, ()), tag)

    def named(self) -> dict[str, Rating]:
        """Of the anchors and engines that have played. This means something only for a single pool."""
        return {name: rating for (name, _), rating in self._ratings.items() if isinstance(name, str)}

    def sims(self, checkpoint: Checkpoint) -> int | None:
        """The search at which a checkpoint is best known: the usual one, else the most played, else none at all."""
        return self._usual_sims.get(checkpoint.id)

    def of(self, checkpoint: Checkpoint, sims: int | None) -> Rating:
        return self._ratings.get((checkpoint.id, sims and checkpoint.run.sims(sims)), Rating())

    def standing(self, agent: Agent, game: str, sims: int | None = None) -> Standing:
        if (checkpoint := agent.checkpoint) is None:
            fixed = agent.name == "random" and self._scale == "elo"
            rating = self._ratings.get((agent.name, None), Rating(0, 0, 0) if fixed else Rating())
            return Standing(agent.name, game=game, scale=self._scale, **_rating_fields(rating))
        sims = self.sims(checkpoint) if sims is None else checkpoint.run.sims(sims)
        cost, alone = checkpoint.cost, self.of(checkpoint, 0)
        return Standing(
            agent.name,
            iteration=cost.iteration,
            train_games=cost.games,
            train_seconds=cost.seconds,
            device=cost.device,
            device_hours=cost.device_hours,
            hours_by_device=cost.hours_by_device,
            sims=sims,
            has_weights=checkpoint.has_weights,
            tags=self._tags.get(checkpoint.id, ()),
            network_elo=alone.elo,
            network_elo_low=alone.low,
            network_elo_high=alone.high,
            **_rating_fields(self.of(checkpoint, sims)),
            **_run_fields(checkpoint.run),
        )


def runs_of(registry: Registry, game: str | None) -> list[Run]:
    """A game named without options stands for all its variants."""
    name = game and canonical_name(game)
    return [run for run in registry.runs.all() if name in (None, run.game, base_name(run.game))]


def standings(
    registry: Registry, game: str | None = None, every_checkpoint: bool = False, sims: int | None = None
) -> list[Standing]:
    """A row for each run's newest checkpoint, or for every checkpoint. Oldest run first."""
    by_run: dict[int, list[Checkpoint]] = {}
    shown = registry.runs.checkpoints() if every_checkpoint else registry.runs.newest_checkpoints()
    for checkpoint in sorted(shown, key=lambda checkpoint: checkpoint.cost.iteration):
        by_run.setdefault(checkpoint.run.id, []).append(checkpoint)
    ratings, rows = Ratings(registry), []
    for run in runs_of(registry, game):
        if checkpoints := by_run.get(run.id):
            rows += [ratings.standing(Agent(each.name, each), run.game, sims) for each in checkpoints]
        elif not every_checkpoint:
            rows.append(bare_standing(run))
    return rows


def standing_of(registry: Registry, checkpoint: Checkpoint) -> Standing:
    """With its run's status as it is now."""
    return next(row for row in standings(registry, checkpoint.run.game, True) if row.agent == checkpoint.name)


def bare_standing(run: Run) -> Standing:
    """A row that names no checkpoint."""
    return Standing(run.name, **_run_fields(run))


def _rating_fields(rating: Rating) -> dict:
    return {"elo": rating.elo, "elo_low": rating.low, "elo_high": rating.high, "rated_games": rating.games}


def _run_fields(run: Run) -> dict:
    fields: dict = {"run": run.name, "game": run.game, "algorithm": run.origin.algorithm, "status": run.status}
    fields |= {"note": run.note or None, "scale": scale_of(run.origin.seats), "rules_version": run.origin.rules_version}
    fields["searches"] = run.origin.searches
    if ancestors := run.origin.ancestors:
        fields |= {"parent": ancestors[0].agent, "inherited_seconds": sum(each.cost.seconds for each in ancestors)}
    return fields
