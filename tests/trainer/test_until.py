import pytest

from helpers import TINY, TINY_FLAGS, stored_games, zero
from zero import train

WORDS = ("train", "tictactoe", "--name", "run", *TINY_FLAGS)


@pytest.mark.slow
def test_a_run_stops_on_beating_its_target_and_says_what_that_cost(registry):
    status, out, _ = zero(*WORDS, "--iterations", 200, "--until", "random")
    (checkpoint,) = registry.runs.newest_checkpoints()
    cost, games = checkpoint.cost, len(stored_games(registry))
    assert status == 0 and cost.iteration < 20 and checkpoint.run.status == "finished"
    assert f"Reached random at iteration {cost.iteration}, after {cost.games:,} games and" in out

    again = zero(*WORDS, "--until", "random", "--json").json
    assert (again["iteration"], again["reached"]) == (cost.iteration, True) and len(stored_games(registry)) == games
    further = train("tictactoe", name="run", iterations=cost.iteration + 1, settings=TINY, until=5000, quiet=True)
    assert (further.iteration, further.reached, further.status) == (cost.iteration + 1, False, "finished")


def test_a_rating_is_a_target_without_a_ladder_too(trained):
    words = ("train", "tictactoe", "--name", "first")
    assert zero(*words, "--until=-300", "--json").json["reached"] is True
    assert "Not shown to be above 3000 by iteration 4" in zero(*words, "--until", 3000).out
