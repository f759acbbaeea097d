"""Does a landmark's curve predict real matches, for agents that took no part in its fit?

    python benchmarks/landmark_scores.py GAME GAMES NAME=PLAYER AGENT...

NAME is the landmark's, and PLAYER is how to run it. Each agent is rated by the rungs alone before any of them meets it.
Use a home in which they have not met it yet.
"""

import sys

import zero
from zero.players.parse import parse_player
from zero.registry import Registry

PRECISION = 40


def rating_of(game: str, agent: str) -> zero.Rating:
    name = parse_player(Registry(), agent, game).name
    return next(row.rating for row in zero.run_arena(game, agent, precision=PRECISION, seed=0) if row.agent == name)


def main(game: str, games: str, landmark: str, *agents: str) -> None:
    name, _, player = landmark.partition("=")
    curve = next(each for each in Registry().ladders.find(game).ladder.landmarks if each.name == name)
    for agent, rating in [(each, rating_of(game, each)) for each in agents]:
        match = zero.run_match(agent, player, game=game, games=int(games), seed=0)
        predicted, scored = curve.expected_score(rating.value), (match.wins + match.draws / 2) / match.games
        print(f"{agent}, {rating}: predicted {predicted:.0%}, scored {scored:.0%} in {match.games} games", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
