"""A game's balance in tables and sentences, which the terminal and the report share."""

import math
from collections.abc import Sequence

from zero.runtime.durations import format_duration
from zero.storage.studies import Balance, FirstMove, Level

_FIRST_MOVES, _UNUSED_MOVES = 3, 12  # that are named


def levels_table(balance: Balance) -> list[list[str]]:
    """A row for each level of play, after the titles."""
    titles = ["played by", "games", *_seat_titles(balance), "draws", "moves"]
    return [titles, *([level.agent, f"{level.games:,}", *_cells(level)] for level in balance.levels)]


def variants_table(balances: Sequence[Balance]) -> list[list[str]]:
    """A row for each game, after the titles."""
    widest, settled = max(balances, key=lambda each: len(each.seats)), {True: "yes", False: "no", None: "unknown"}
    titles = ["game", *_seat_titles(widest), "draws", "moves", "edge", "settled"]
    rows = (
        [each.game, *_cells(each, len(widest.seats)), f"{each.edge:.2f} ±{each.edge_margin:.2f}", settled[each.settled]]
        for each in balances
    )
    return [titles, *rows]


def facts(balance: Balance) -> dict[str, str]:
    """By title. All are of the strongest agent's games."""
    seats = zip(balance.seat_names, balance.seats, strict=True)
    unused = balance.unused_moves
    more = f" and {len(unused) - _UNUSED_MOVES} more" * (len(unused) > _UNUSED_MOVES)
    endings = (f"{'by the rules' if name == 'rules' else name} {share:.0%}" for name, share in balance.endings.items())
    found = {
        "Agent": f"{balance.agent}{_cost(balance)}. It scores {balance.score_against_random:.0%} against random play.",
        "Returns": ", ".join(
            f"{name} {each.mean_return:+.2f} ({each.mean_return_low:+.2f} to {each.mean_return_high:+.2f})"
            for name, each in seats
        ),
        "Endings": f"{', '.join(endings)}; {balance.distinct_games:,} different games in {balance.games:,}",
        **_best_and_worst([each for each in balance.openings if each.mean_return is not None and not each.same_as]),
        "Never used": " ".join(unused[:_UNUSED_MOVES]) + more,
    }
    return {title: text for title, text in found.items() if text}


def _seat_titles(balance: Balance) -> list[str]:
    return [f"{name.split()[1]} wins" for name in balance.seat_names]


def _cells(level: Level, seats: int = 0) -> list[str]:
    wins = [
        f"{each.win_share:.0%} ±{math.ceil(50 * (each.win_share_high - each.win_share_low))}" for each in level.seats
    ]
    return [*wins, *[""] * (seats - len(wins)), f"{level.draw_share:.0%}", f"{level.mean_plies:.1f}"]


def _cost(balance: Balance) -> str:
    if balance.train_seconds is None:
        return ""
    inherited = f" on top of the {format_duration(balance.inherited_seconds or 0)} of {balance.parent}"
    return f", trained for {format_duration(balance.train_seconds)}{inherited * bool(balance.parent)}"


def _best_and_worst(tried: Sequence[FirstMove]) -> dict[str, str]:
    ranges = [(each.mean_return_low, each.mean_return_high) for each in tried]
    known = [(low, high) for low, high in ranges if low is not None and high is not None]
    if not known or max(low for low, _ in known) <= min(high for _, high in known):
        return {"First moves": "The games show no difference between them." * (len(tried) > 1)}
    means = [each.mean_return or 0 for each in tried]
    better = sum(mean > (means[0] + means[-1]) / 2 for mean in means)
    best, worst = tried[:better][:_FIRST_MOVES], tried[better:][::-1][:_FIRST_MOVES]
    return {"Best first": _first_moves(best), "Worst first": _first_moves(worst)}


def _first_moves(moves: Sequence[FirstMove]) -> str:
    def text(each: FirstMove) -> str:
        low, high = each.mean_return_low, each.mean_return_high
        return f"{each.move} {each.mean_return:+.2f}" + (
            "" if low is None or high is None else f" ±{(high - low) / 2:.2f}"
        )

    return ", ".join(map(text, moves))
