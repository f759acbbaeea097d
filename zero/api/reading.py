"""What a home knows of its runs and games."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from zero.api.arguments import Home, as_list
from zero.players.parse import find_ladder
from zero.registry import Registry
from zero.registry.ladders import RungRow
from zero.registry.records import RATED_SIMS
from zero.registry.selectors import find_run
from zero.registry.standings import ReachStanding, Standing
from zero.reports import listing
from zero.reports.curves import RunSummary, summarize
from zero.reports.records import Record, game_records

if TYPE_CHECKING:
    from zero.reports.comparison import Comparison


def list_agents(
    game: str | None = None,
    *,
    every_checkpoint: bool = False,
    sims: int | None = None,
    home: Home = None,
    anchor: str | None = None,
) -> list[Standing]:
    """The rows of `zero ls`: one for each run's newest checkpoint, or for every checkpoint."""
    rows = listing.rows(Registry(home), game, every_checkpoint, sims, anchor)
    return [row for row in rows if every_checkpoint or row.status != "removed"]


def reach(
    target: str | float,
    game: str | None = None,
    *,
    sims: int | None = None,
    anchor: str | None = None,
    home: Home = None,
) -> list[ReachStanding]:
    """The rows of `zero ls --reach`: what each run spent to reach `target`, an Elo or an agent's strength."""
    return listing.reach(Registry(home), str(target), game, sims, anchor)


def show_run(run: str, *, sims: int = RATED_SIMS, anchor: str | None = None, home: Home = None) -> RunSummary:
    """A run's settings, metrics, checkpoints and milestones."""
    return summarize(Registry(home), run, sims, anchor)


def compare(
    runs: Sequence[str] | str, *, x: str = "time", sims: int = RATED_SIMS, anchor: str | None = None, home: Home = None
) -> "Comparison":
    """Runs side by side, by their names or by patterns. The result can `save` a figure or a table."""
    from zero.reports.comparison import compare

    return compare(Registry(home), as_list(runs), x, sims, anchor)


def list_records(game: str, *, home: Home = None) -> list[Record]:
    """The stored games, oldest first."""
    return game_records(Registry(home), game)


def list_rungs(game: str, *, home: Home = None) -> list[RungRow]:
    """The rows of `zero ladder`, weakest first."""
    return find_ladder(Registry(home), game).rows()


def rename_run(run: str, name: str, *, home: Home = None) -> None:
    """Rename a run, which keeps its checkpoints, ratings and tags."""
    registry = Registry(home)
    registry.rename(find_run(registry, run), name)
