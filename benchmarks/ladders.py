"""What a ladder that builds itself is worth, for games that come with none.

    python benchmarks/ladders.py FOLDER GAME... [--for 5m] [--cores 0,1] [--outsider BOT]

Each game gets an empty home and an empty compilation cache. A first run builds the ladder, and a second seed is rated
on it. Then come the checks: a match between the two, the first one's export in another home, and matches against an
outsider that has been rated on the ladder too.
"""

import argparse
import re
from pathlib import Path

from commands import print_table, rating, zero


def predicted_and_played(folder: Path, elos: dict[str, float | None], games: int, cores: str | None) -> str:
    """The score of the first of two players, whose ratings are from before the match."""
    match, (a, b) = zero(folder, "match", *elos, "--games", games, "--seed", 0, cores=cores).result, elos.values()
    predicted = "a bound" if a is None or b is None else f"{1 / (1 + 10 ** ((b - a) / 400)):.0%}"
    return f"{predicted}, and {(match['wins'] + match['draws'] / 2) / match['games']:.0%}"


def measure(game: str, given: argparse.Namespace) -> list[object]:
    folder, cores = given.folder / re.sub(r"\W", "_", game), given.cores
    finished = zero(folder, "train", game, "--for", given.time, "--name", "first", cores=cores)
    first, exported = finished.result, (folder / "first.zero").absolute()
    cells = [
        f"`{game}`",
        rating(first),
        f"±{first['ladder_margin']}",
        f"{finished.seconds / first['train_seconds'] - 1:.0%}",
    ]
    zero(folder, "export", "first", "-o", exported, cores=cores)
    zero(folder / "other", "import", exported, "--game", game, cores=cores)
    rows = zero(folder / "other", "arena", game, "--pool", "first", "--precision", 70, cores=cores).result
    cells.append(rating(next(row for row in rows if row["run"])))
    zero(folder, "train", game, "--for", given.time, "--name", "second", "--seed", 1, cores=cores)
    first, second = zero(folder, "ls").result
    cells.append(predicted_and_played(folder, {"second": second["elo"], "first": first["elo"]}, 200, cores))
    if given.outsider:
        rows = zero(folder, "arena", game, "--pool", given.outsider, cores=cores).result
        outsider = next(row for row in rows if "(" in row["agent"] and not row["run"])
        for player, elo in {"second": second["elo"], "second,sims=0": second["network_elo"]}.items():
            cells.append(predicted_and_played(folder, {player: elo, given.outsider: outsider["elo"]}, 64, cores))
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--for", dest="time", default="5m")
    parser.add_argument("--cores")
    parser.add_argument("--outsider")
    given = parser.parse_args()
    titles = ["game", "Elo", "the ladder's height", "time beyond the budget", "Elo in another home"]
    titles += [
        "second seed against first: predicted, and played",
        *["second against the outsider", "its network alone"] * bool(given.outsider),
    ]
    print_table(titles, *(measure(game, given) for game in given.games))
