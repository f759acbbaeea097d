"""A game as a file records it, and how far our rules can follow it."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from zero.errors import UsageError
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.games.positions import Respell, parse_position
from zero.games.standards import is_go

MAX_GAME_BYTES = 2**21
_log = logging.getLogger("zero")


class Stone(NamedTuple):
    seat: int | None  # None if the record leaves that to the rules
    move: int
    is_played: bool = True  # False for a setup stone
    is_chosen: bool = True  # False for a move of an opening that the players were given


class GameRecord(NamedTuple):
    where: str  # for messages: its file, and its number there
    stones: Iterable[Stone]  # iterating raises ValueError at a stone that cannot be read
    to_move: int | None = None  # only in a record that names the side to move and has no moves
    score: float | None = None  # the first seat's points, if the game was decided on the board
    komi: float | None = None
    seed: int = 0  # these two are as in a `History`
    fen: str = ""


def listed_record(game: Game, where: str, text: str, given: int = 0, respell: Respell | None = None) -> GameRecord:
    """From a line of a positions file, whose first `given` moves are an opening that the players did not choose."""
    position = parse_position(game, text, where, respell)
    stones = [Stone(None, move, is_chosen=ply >= given) for ply, move in enumerate(position.moves)]
    return GameRecord(where, stones, seed=position.seed, fen=position.fen)


class RecordedPly(NamedTuple):
    node: GameNode
    played: int | None  # None after the last move


def follow(game: Game, record: GameRecord) -> list[RecordedPly]:
    """Replay a record: each move with the node before it, then the last node. A bad move ends it, with a warning.

    Our games start from an empty board and alternate, so in Go the other side passes between stones of one colour.
    """
    node, steps, last = GameNode.start(game, record.seed, record.fen), list[RecordedPly](), None
    if record.komi not in (None, game.go_komi):
        if not (with_komi := getattr(game, "with_komi", None)):
            raise UsageError(
                f"{record.where} has komi {record.komi:g}, and {game.name} can only have {game.go_komi:g}."
            )
        node = replace(node, state=with_komi(node.state, np.float32(record.komi)), komi=record.komi)
    try:
        for stone in record.stones:
            before = node
            if is_go(game) and stone.seat not in (None, node.state.seat) and not node.state.done:
                before = node.after(game.num_moves - 1)
                if last and last.is_played and stone.is_played:
                    _log.warning(f"{record.where}: move {len(steps) + 1} is by the same side, so the other has passed.")
            if before.state.done:
                _log.warning(f"{record.where} goes on after move {len(steps)}, but by our rules it ends there.")
                break
            if problem := _why_unplayable(before, stone):
                if not stone.is_played and not steps:
                    raise UsageError(f"{record.where}: the stones cannot be set up. {problem}.")
                raise ValueError(problem)
            if stone.is_played and not before.state.legal[stone.move]:
                _log.warning(f"{record.where}: move {len(steps) + 1} breaks the opening rule of {game.name}.")
            steps += [RecordedPly(before, stone.move)] * stone.is_played
            node, last = before.after(stone.move), stone
    except ValueError as error:
        problem = f"{record.where}: move {len(steps) + 1} cannot be followed. {error}."
        if last is None:
            raise UsageError(problem) from None
        _log.warning(f"{problem} The game is read up to there.")
    return [*steps, RecordedPly(_with_side_to_move(node, record), None)]


def _why_unplayable(node: GameNode, stone: Stone) -> str | None:
    """Why a stone cannot be placed, or None. K in a row allows any empty cell, for puzzles and other opening rules."""
    game, name = node.game, node.game.move_names[stone.move]
    name = name if stone.seat is None else f"{'BW'[stone.seat]} {name}"
    if stone.seat not in (None, node.state.seat):
        return f"{name} is out of turn: in {game.name} the sides alternate, and Black is first"
    if node.state.legal[stone.move] or (game.k_in_a_row and not game.on_host and stone.move not in node.moves):
        return None
    why = game.why_illegal(node.state, stone.move) or ""
    return f"{name} is illegal in {game.name}. {why}".rstrip(". ")


def _with_side_to_move(node: GameNode, record: GameRecord) -> GameNode:
    game = node.game
    if not node.state.done and record.to_move not in (None, node.state.seat):
        if is_go(game):
            return node.after(game.num_moves - 1)
        raise UsageError(
            f"{record.where} names the wrong side to move: in {game.name}, the count of stones decides that."
        )
    return node
