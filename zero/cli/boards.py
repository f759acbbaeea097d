"""Printing analyses."""

import textwrap
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from zero.boards.moves import legal_moves
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.games.positions import parse_position, set_up
from zero.players.analysis import Analysis
from zero.playing.drawing import chances, draw_analysis, position_words, seat_name
from zero.playing.review import TURNING_LOSS, Review, first_seats_value
from zero.runtime.console import say

_BARS = "▁▂▃▄▅▆▇█"
_MOVES_A_LINE = 60


def print_positions(game: Game, analyses: Sequence[Analysis]) -> None:
    for number, (each, node) in enumerate(zip(analyses, _nodes(game, analyses), strict=True)):
        say("\n" * bool(number) + f"Position: {position_words(node)}\n{draw_analysis(node, each)}")


def print_reviews(game: Game, reviews: Sequence[Review]) -> None:
    for number, review in enumerate(reviews):
        if len(reviews) > 1:
            say("\n" * bool(number) + review.where)
        _print_review(game, review)


def _print_review(game: Game, review: Review) -> None:
    """Print the first seat's winning chances after each move, each turning point, and the last position."""
    nodes, reviewed = review.nodes, review.rows
    values = [first_seats_value(each) for each in reviewed]
    shares = [None if value is None else chances(game, value) for value in values]
    if any(each.value is not None for each in reviewed):
        bars = "".join(" " if share is None else _BARS[min(7, int(8 * share))] for share in shares[1:])
        marks = "".join(" ^"[each.turned] for each in reviewed)
        say(f"The chances of {seat_name(game, 0)}, who moves first, after each move. ^ marks where the game turned.")
        for start in range(0, len(bars), _MOVES_A_LINE):
            part = slice(start, start + _MOVES_A_LINE)
            say(f"{start + 1:>4} {bars[part]}\n     {marks[part]}".rstrip())
        if "^" not in marks:
            say(f"No move cost as much as {50 * TURNING_LOSS:.0f} points of them.")
    turns = [number for number, each in enumerate(reviewed) if each.turned]
    *boards, last = (draw_analysis(nodes[n], reviewed[n]) for n in (*turns, -1))
    for number, board in zip(turns, boards, strict=True):
        each, before, after = reviewed[number], shares[number] or 0, shares[number + 1] or 0
        fall = f"{1 - before:.0%} to {1 - after:.0%}" if each.seat else f"{before:.0%} to {after:.0%}"
        move = game.move_numbers[str(each.played).lower()]
        name = shown.name if (shown := legal_moves(nodes[number]).get(move)) else each.played
        turn = f"Move {number + 1}: {seat_name(game, each.seat or 0)} played {name}, and its chances fell from {fall}."
        say(f"\n{textwrap.fill(turn, 80)}\n{board}")
    say(f"\nAfter the last move:\n{last}")


def _nodes(game: Game, analyses: Sequence[Analysis]) -> Iterator[GameNode]:
    """A board marks its last move, so all moves before that are played in batches."""
    positions = [parse_position(game, analysis.position) for analysis in analyses]
    batches = set_up(game, [replace(each, moves=each.moves[:-1]) for each in positions])
    earlier = (GameNode.of_batch(batch, row) for batch in batches for row in range(len(batch.moves)))
    for node, position in zip(earlier, positions, strict=True):
        yield node.after(position.moves[-1]) if position.moves else node
