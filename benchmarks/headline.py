"""The headline figures: train three games with their presets, test each agent, and print the table.

    python benchmarks/headline.py FOLDER

It takes about 20 minutes of two idle cores, and needs GNU Go and the extra `plots`. It leaves FOLDER/strength.svg.
"""

import argparse
from collections import Counter
from pathlib import Path

from commands import print_table, rating, zero
from hard_connect4 import mistakes


def tictactoe(folder: Path, run: str) -> str:
    """Plays every line that an opponent could choose, from both seats."""
    results = Counter[float]()
    lines = [(seat, "-") for seat in (0, 1)]
    while lines:
        (folder / "positions.txt").write_text("\n".join(line for _, line in lines))
        views = zero(folder, "analyze", run, "--positions", "positions.txt").result
        results.update(view["result"][seat] for (seat, _), view in zip(lines, views, strict=True) if view["result"])
        lines = [
            (seat, f"{line.strip('-')} {move}")
            for (seat, line), view in zip(lines, views, strict=True)
            if not view["result"]
            for move in ([view["move"]] if view["seat"] == seat else view["legal"])
        ]
    return f"Loses {results[-1]} of the {results.total()} possible games."


def connect4(folder: Path, run: str) -> str:
    return f"{mistakes(folder, run):.1%} mistakes in hard positions."


def go9(folder: Path, run: str) -> str:
    zero(folder, "compare", run, "-o", "strength.svg")
    match = zero(folder, "match", run, "gnugo:10", "--sims", 64, "--games", 100, "--seed", 0).result
    return f"Wins {match['wins']} of {match['games']} games against GNU Go at level 10."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir()
    rows, costs = [], []
    for test, minutes in ((tictactoe, 1), (connect4, 5), (go9, 5)):
        game = test.__name__
        row, seconds, peak = zero(folder, "train", game, "--for", f"{minutes}m", "--name", "a-" + game, cache=game)
        elo = f"{rating(row)} on `{row['ladder']}`" if row["ladder"] else ""
        rows.append([f"`{game}`", minutes, row["iteration"], f"{row['train_games']:,}", elo, test(folder, row["run"])])
        extra = seconds - row["train_seconds"]
        costs.append([f"`{game}`", f"{extra:.0f} s", f"{peak:.1f} GB"])
    print_table(["game", "minutes", "iterations", "games", "Elo", "result"], *rows)
    print_table(["game", "rating, on top of the minutes", "peak memory"], *costs)
