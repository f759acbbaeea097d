import pytest

from helpers import add_run
from zero.registry.identities import PlayerIdentity
from zero.registry.records import Rating, RatingListKey


@pytest.fixture
def two_runs(registry):
    """`fast` gains 400 Elo at each checkpoint and `slow` 150; an iteration takes 10 s. `fresh` is unrated."""
    pool = registry.results.open_list(RatingListKey("connect4", 1, "none"))
    elos = {
        PlayerIdentity(None, None, name, 1): elo
        for name, elo in [("random", 0), ("rollout:256", 700), ("gnugo:1", 5000)]
    }
    for name, step, iterations in [("slow", 150, (2, 4, 8, 16)), ("fast", 400, (1, 2, 8, 19))]:
        checkpoints = add_run(registry, name, iterations=iterations, config={"channels": step, "sims": 8})
        elos |= {PlayerIdentity(each.id, 32, None, 1): step * number for number, each in enumerate(checkpoints, 1)}
    add_run(registry, "fresh", status="stopped")
    ratings = [Rating(elo, elo - elo / 10, elo + elo / 10, 20) for elo in elos.values()]
    registry.results.save_ratings(dict(zip(registry.results.enter(pool, list(elos)), ratings, strict=True)))
    return registry
