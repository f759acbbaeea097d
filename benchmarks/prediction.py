"""Does a ladder predict matches between players that took no part in its calibration?

python benchmarks/prediction.py GAME A B [C D]...

It rates each player by the rungs alone, and only then plays A against B, C against D, and so on. Use a home in which
those pairs have not met.
"""

import sys

import zero
from zero.players.parse import parse_player
from zero.registry import Registry

PRECISION, GAMES = 30, 300


def main(game: str, *players: str) -> None:
    ratings = {}
    for player in dict.fromkeys(players):
        name = parse_player(Registry(), player, game).name
        own = next(row for row in zero.run_arena(game, player, precision=PRECISION, seed=0) if row.agent == name)
        ratings[player] = own.rating
        print(f"{player}: {own.rating}, from {own.rated_games} games", flush=True)
    for a, b in zip(players[::2], players[1::2], strict=True):
        predicted = 1 / (1 + 10 ** ((ratings[b].value - ratings[a].value) / 400))
        match = zero.run_match(a, b, game=game, games=GAMES, seed=0)
        scored = (match.wins + match.draws / 2) / match.games
        print(f"{a} against {b}: predicted {predicted:.0%}, scored {scored:.0%} in {match.games} games", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
