"""Strength beside cost: the rows of `zero ls` and `zero arena`."""

from msgspec.structs import replace

from zero.games.catalog import base_name
from zero.registry import Registry
from zero.registry.gains import fall_in
from zero.registry.game_names import game_name
from zero.registry.ratings import HomeRatings, Ratings
from zero.registry.records import Checkpoint, Rated, Rating, Run, scale_of


class _Strength(Rated, frozen=True, kw_only=True):
    """A player's rating, and what it is measured against."""

    rated_games: int = 0
    sims: int | None = None  # the search that the rating is for
    searches: bool | None = None  # if not, `sims` is always 0
    ladder: str | None = None  # the title of the rating's ladder; without one, the rating holds only in this home
    ladder_margin: int | None = None  # if that ladder built itself: the margin of its top rung's distance from random
    above_ladder: bool | None = None  # it is rated above the top rung
    anchor: str | None = None  # only with `--anchor`: the player that the rating is relative to
    landmark: str | None = None  # such as `expected to score 70% against GNU Go level 10`
    landmark_score: float | None = None  # from 0 to 1, against the landmark that `landmark` names
    improving: bool | None = None  # whether more training is likely to pay; None where the games cannot tell
    last_doubling: str | None = None  # what the last doubling of training gained, in words that follow the run's name
    stake: float | None = None  # in a game with stakes: the gap in return that counts as a whole win
    exploitability: float | None = None  # exact, in the few games where training records it
    network_elo: float | None = None  # the same weights with no search
    network_elo_low: float | None = None
    network_elo_high: float | None = None
    network_mean_return: float | None = None
    network_mean_return_low: float | None = None
    network_mean_return_high: float | None = None

    @property
    def rating(self) -> Rating:
        return Rating.from_fields(self, games=self.rated_games)

    @property
    def network_rating(self) -> Rating:
        return Rating.from_fields(self, "network_")

    def strength(self) -> float:
        """For sorting: the rating, else its bound, else less than any."""
        return self.rating.strength


class _StrengthAndCost(_Strength, frozen=True, kw_only=True):
    """Adds the cost of a checkpoint's training."""

    train_games: int | None = None
    train_seconds: float | None = None
    startup_seconds: float | None = None  # of `train_seconds`: starting and compiling
    device: str | None = None
    device_hours: float | None = None
    hours_by_device: dict[str, float] | None = None
    comparisons: int | None = None  # the judge's comparisons so far, if the run learns its reward
    recorded_games: int | None = None  # that it or an ancestor has learned from, if it did not start from nothing
    parent: str | None = None  # the agent that the run started from
    inherited_seconds: float | None = None  # training that the parent and its own ancestors had; not in `train_seconds`


class Standing(_StrengthAndCost, frozen=True):
    """An agent, with its strength and cost. What is unknown or does not apply is None."""

    agent: str
    run: str | None = None
    game: str | None = None
    algorithm: str | None = None
    iteration: int | None = None
    status: str | None = None
    note: str | None = None
    tags: tuple[str, ...] = ()
    has_weights: bool | None = None
    rules_version: int | None = None
    rules_digest: str | None = None  # of a user's game. Rows share a scale only if it and `rules_version` agree.
    player: str | None = None  # of a tracked run: the class that plays its files
    reached: bool | None = None  # only with `--reach` or `--until`


class ReachStanding(Standing, frozen=True, kw_only=True):
    """A row of `--reach`. It has a forecast where `reached` is False."""

    outlook: str | None = None  # the kind of forecast, or why there is none
    forecast: str | None = None  # in words, which follow the run's name
    forecast_seconds: float | None = None  # the total training that it will probably take
    forecast_seconds_low: float | None = None  # an 80% range; alone, this one is a bound
    forecast_seconds_high: float | None = None


def named_standing(ratings: Ratings, name: str, game: str) -> Standing:
    """The row of a player that has no checkpoint."""
    rating = ratings.named(name)
    context = ratings.context((name, None))
    return Standing(name, game=game, scale=ratings.scale, rated_games=rating.games, **rating.as_fields(), **context)


def checkpoint_standing(
    ratings: Ratings, checkpoint: Checkpoint, sims: int | None = None, name: str | None = None
) -> Standing:
    sims = ratings.sims(checkpoint) if sims is None else checkpoint.run.sims(sims)
    cost, rating = checkpoint.cost, ratings.of(checkpoint, sims)
    exact = ratings.exploitabilities[checkpoint.run.id]
    gain = fall_in(exact, cost.iteration) or (None if sims is None else ratings.gains.get((checkpoint.id, sims)))
    return Standing(
        name or checkpoint.name,
        iteration=cost.iteration,
        train_games=cost.games,
        train_seconds=cost.seconds,
        startup_seconds=cost.startup_seconds,
        device=cost.device,
        device_hours=cost.device_hours,
        hours_by_device=cost.hours_by_device,
        comparisons=cost.comparisons if checkpoint.run.info.judging else None,
        recorded_games=checkpoint.run.info.recorded_games(cost),
        sims=sims,
        has_weights=checkpoint.has_weights,
        tags=ratings.tags.get(checkpoint.id, ()),
        rated_games=rating.games,
        exploitability=exact.get(cost.iteration),
        improving=gain.improving if gain else None,
        last_doubling=gain.text(cost.iteration) if gain else None,
        **rating.as_fields(),
        **ratings.of(checkpoint, 0).as_fields("network_"),
        **ratings.context((checkpoint.id, sims)),
        **_run_fields(checkpoint.run),
    )


def timed_standing(ratings: Ratings, checkpoint: Checkpoint, budget: str, name: str) -> Standing:
    """The row of a checkpoint that has a time for each move."""
    rating = ratings.timed(checkpoint, budget)
    fields = rating.as_fields() | dict.fromkeys(("above_ladder", "landmark", "landmark_score"))
    fields |= dict.fromkeys(("improving", "last_doubling"))
    fields |= ratings.context((checkpoint.id, budget))
    return replace(checkpoint_standing(ratings, checkpoint, name=name), sims=None, rated_games=rating.games, **fields)


def runs_of(registry: Registry, game: str | None) -> list[Run]:
    """A game named without options stands for all its variants."""
    name = game and game_name(registry, game)
    return [run for run in registry.runs.all() if name in (None, run.game, base_name(run.game))]


def standings(
    registry: Registry,
    game: str | None = None,
    every_checkpoint: bool = False,
    sims: int | None = None,
    ratings: HomeRatings | None = None,
) -> list[Standing]:
    """A row for each run's newest checkpoint, or for every checkpoint. Oldest run first."""
    by_run: dict[int, list[Checkpoint]] = {}
    shown = registry.runs.checkpoints() if every_checkpoint else registry.runs.newest_checkpoints()
    for checkpoint in sorted(shown, key=lambda checkpoint: checkpoint.cost.iteration):
        by_run.setdefault(checkpoint.run.id, []).append(checkpoint)
    ratings, rows = ratings or HomeRatings(registry), []
    for run in runs_of(registry, game):
        if checkpoints := by_run.get(run.id):
            rows += [checkpoint_standing(ratings.of(run), each, sims) for each in checkpoints]
        elif not every_checkpoint:
            rows.append(bare_standing(ratings.of(run), run))
    return rows


def standing_of(registry: Registry, checkpoint: Checkpoint) -> Standing:
    """A checkpoint's row, with its run's current status."""
    return next(row for row in standings(registry, checkpoint.run.game, True) if row.agent == checkpoint.name)


def bare_standing(ratings: Ratings, run: Run) -> Standing:
    """A row that names no checkpoint."""
    return Standing(run.name, **ratings.context(), **_run_fields(run))


def _run_fields(run: Run) -> dict:
    fields: dict = {"run": run.name, "game": run.game, "algorithm": run.info.algorithm, "status": run.status}
    fields |= {"note": run.note or None, "scale": scale_of(run.info.seats), "rules_version": run.info.rules_version}
    fields |= {"searches": run.info.searches, "player": run.info.player, "rules_digest": run.rules_digest or None}
    if ancestors := run.info.ancestors:
        fields |= {"parent": ancestors[0].agent, "inherited_seconds": sum(each.cost.seconds for each in ancestors)}
    return fields
