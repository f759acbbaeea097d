"""What a ladder that builds itself is worth, for games that come with none.

    python benchmarks/ladders.py FOLDER GAME... [--for 5m] [--cores 0,1] [--outsider BOT]

Each game gets an empty home and an empty compilation cache. A first run builds the ladder, and a second seed is rated
on it. Then come the checks: a match between the two, the first one's export in another home, and a match against an
outsider that has been rated on the ladder too.
"""

import argparse
import re
from pathlib import Path

from commands import print_table, rating, zero


def predicted_and_played(folder: Path, a: dict, b: dict, typed: str, games: int, cores: str | None) -> str:
    """The score of A against B, from their ratings before the match."""
    match = zero(folder, "match", a["run"], typed, "--games", games, "--seed", 0, cores=cores).result
    predicted = "a bound" if None in (a["elo"], b["elo"]) else f"{1 / (1 + 10 ** ((b['elo'] - a['elo']) / 400)):.0%}"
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
    cells.append(predicted_and_played(folder, second, first, "first", 200, cores))
    if given.outsider:
        rows = zero(folder, "arena", game, "--pool", given.outsider, cores=cores).result
        outsider = next(row for row in rows if "(" in row["agent"] and not row["run"])
        cells.append(f"{rating(outsider)}: {predicted_and_played(folder, first, outsider, given.outsider, 64, cores)}")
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
        *["the outsider, and first against it"] * bool(given.outsider),
    ]
    print_table(titles, *(measure(game, given) for game in given.games))
