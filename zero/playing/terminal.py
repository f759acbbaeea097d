"""`zero play`: a person against an agent, by typing."""

import sys
from dataclasses import replace

import numpy as np

from zero.boards.layout import board_view
from zero.boards.moves import legal_moves, typed_moves
from zero.errors import UsageError, suggest
from zero.games.game_node import GameNode
from zero.players.player import RESIGN
from zero.playing.competitor import Competitor
from zero.playing.drawing import (
    chances,
    draw_analysis,
    draw_board,
    draw_pieces,
    move_text,
    piece_legend,
    position_words,
    returns_text,
    seat_name,
    told_move,
)
from zero.playing.go_referee import AreaCount, assessment_of, chains
from zero.runtime.console import say

_HELP = "Type a move, or: hint, undo, moves, quit."
_WORDS = ("hint", "undo", "moves", "quit", "help", "?", "")
_MOVES_IN_PROMPT = 8


def play(competitor: Competitor, seat: int) -> None:
    """The person has `seat`, from 0, and the agent all the others. The agent's seed also decides cards and dice."""
    game = competitor.agent.rules
    node: GameNode | None = GameNode.start(game, competitor.play_options.seed)
    assert node
    say(f"{game.name} against {competitor.agent.label}.", *filter(None, [game.rules_note, piece_legend(game)]))
    say(f"You are {seat_name(game, seat)}. {_HELP}")
    competitor.compile(node)
    while node:
        if node.state.done:
            node = _after_the_end(node, seat)
        else:
            node = _persons_turn(competitor, node, seat) if node.state.seat == seat else _reply(competitor, node, seat)


def _reply(competitor: Competitor, node: GameNode, seat: int) -> GameNode | None:
    game, choice = node.game, competitor.choose(node)
    mover, move = seat_name(game, int(node.state.seat)), int(choice.move)
    if move == RESIGN:
        say(f"{mover} resigns. You win.", f"The moves: {position_words(node)}")
        return None
    say(move_text(node := node.after(move), seat))
    return node


def _persons_turn(competitor: Competitor, node: GameNode, seat: int) -> GameNode | None:
    """The node to go on from, or None to stop."""
    agent, game, state = competitor.agent, node.game, node.state
    typed = typed_moves(node)
    legal = [
        name if typed.get(name.lower()) == move else game.move_names[move]
        for move, (name, *_) in legal_moves(node).items()
    ]
    _show(node, seat)
    if not agent.spec.is_slow and (value := competitor.advise(node).value) is not None:
        share = chances(game, value)
        say(f"It expects you to get {value:+z.2f}." if share is None else f"It puts your chances at {share:.0%}.")
    choices = f" ({', '.join(legal)})" * (len(legal) <= _MOVES_IN_PROMPT)
    while (word := (text := _ask(f"Your move{choices}: ")).lower()) != "quit":
        if (move := _typed_move(node, text, typed)) is not None:
            if told := told_move(node := node.after(move), seat):
                say(told)
            return node
        if word == "undo":
            if earlier := _turn_before(node, seat):
                return earlier
        elif word == "hint":
            say(draw_analysis(node, competitor.advise(node)))
        elif word == "moves":
            say((", " if any(" " in name for name in legal) else " ").join(legal))
        elif (move := game.move_numbers.get(word)) is not None:
            why = game.why_illegal(state, move) or "Type `moves` for those that are."
            say(f"{game.move_names[move]} is not legal now. {why}")
        else:
            mistyped = f"{word[:20]!r} is no move. {suggest(word, [*legal, 'hint', 'undo', 'moves', 'quit'])}"
            say(_HELP if word in _WORDS else mistyped)
    return None


def _typed_move(node: GameNode, text: str, typed: dict[str, int]) -> int | None:
    """Chess is first read as SAN, where letter case matters: `bxc3` is a pawn's move, and `Bxc3` a bishop's."""
    usual = typed.get(text.lower())
    if node.game.chess_variant != "chess" or text.lower() in _WORDS:
        return usual
    try:
        from zero.games import chess_notation
    except UsageError as missing:
        if usual is None:
            say(str(missing))
        return usual
    board = chess_notation.board_after(node.game, node.moves, node.fen)
    move = chess_notation.legal_move(node.game, board, text)
    return usual if move is None else chess_notation.number(node.game, board, move)


def _after_the_end(node: GameNode, seat: int) -> GameNode | None:
    assessment = assessment_of(node)
    count = assessment.count if assessment else None
    _show_result(node, seat, count)
    question = "A stone to mark dead or alive, undo to play on, or quit? "
    while (word := _ask(question if count else "undo or quit? ").lower()) != "quit":
        if word == "undo":
            if earlier := _turn_before(node, seat):
                return earlier
        elif count and (chain := _chain_at(count, node.game.move_numbers.get(word))) is not None:
            _show_result(node, seat, count := replace(count, dead=count.dead ^ chain))
        else:
            say("The game is over.")
    return None


def _chain_at(count: AreaCount, move: int | None) -> np.ndarray | None:
    return next((chain for _, chain in chains(count.stones) if move in np.flatnonzero(chain)), None)


def _show(node: GameNode, seat: int) -> None:
    game = node.game
    lists_moves = not game.hidden_information and not board_view(game) and game.describe(node.state, seat) is None
    lines = [draw_board(node, seat), f"Moves so far: {node.position}" * lists_moves]
    say("", *filter(None, lines))


def _show_result(node: GameNode, seat: int, count: AreaCount | None) -> None:
    game = node.game
    if count and (view := board_view(game)):
        dead = {int(point): "xo"[count.stones.flat[point]] for point in np.flatnonzero(count.dead)}
        say("\n" + draw_pieces(view, count.stones, marks=dead), *["x and o are dead."] * bool(dead))
        black, white = ((count.area == side).sum() for side in (1, -1))
        say(f"X has {black} points, and O {white} and {count.komi:g} of komi.")
        returns, summary = count.returns, f"{game.ending(node.state)}, {count.score}"
    else:
        _show(node, seat)
        returns, summary = node.returns, game.summary(node.state)
    own, others = returns[seat], np.delete(returns, seat)
    if len(others):
        verdict = "You win" if own > others.max() else "You lose" if own < others.max() else "A draw"
        say(f"{verdict}: {summary}." if summary else f"{verdict}.")
    else:
        say(f"Your return is {own:g}.")
    say(*filter(None, [returns_text(game, returns, seat)]), f"The moves: {position_words(node)}")


def _ask(prompt: str) -> str:
    say(prompt, end="")
    if not (typed := sys.stdin.readline()):
        say()
        return "quit"
    if not sys.stdin.isatty():  # nothing has echoed it
        say(typed.rstrip("\r\n"))
    return typed.strip()


def _turn_before(node: GameNode, seat: int) -> GameNode | None:
    found = next((earlier for earlier in node.line()[-2::-1] if earlier.state.seat == seat), None)
    if found is None:
        say("You have made no move yet.")
    return found
