"""`zero play`: a person against an agent, by typing."""

import sys

import numpy as np

from zero.errors import suggest
from zero.games.game_node import GameNode
from zero.players.player import RESIGN
from zero.playing.agent import ReadyAgent
from zero.playing.drawing import chances, draw_analysis, draw_board, seat_name
from zero.runtime.console import say

_HELP = "Type a move, or: hint, undo, moves, quit."
_MOVES_IN_PROMPT = 8


def play(agent: ReadyAgent, seat: int, seed: int) -> None:
    """The person has `seat`, from 0, and the agent all the others."""
    node: GameNode | None = GameNode.start(agent.rules, seed)
    assert node
    say(f"{agent.rules.name} against {agent.label}.\nYou are {seat_name(agent.rules, node.state, seat)}. {_HELP}")
    while node:
        its_turn = not node.state.done and node.state.seat != seat
        node = _reply(agent, node) if its_turn else _persons_turn(agent, node, seat)


def _reply(agent: ReadyAgent, node: GameNode) -> GameNode | None:
    game, move = node.game, int(agent.choose(node).move)
    mover = seat_name(game, node.state, int(node.state.seat))
    if move == RESIGN:
        say(f"{mover} resigns. You win.")
        return None
    say(f"{mover} plays {game.move_names[move]}.")
    return node.after(move)


def _persons_turn(agent: ReadyAgent, node: GameNode, seat: int) -> GameNode | None:
    """The node to go on from, or None to stop."""
    game, state = node.game, node.state
    legal = [game.move_names[move] for move in np.flatnonzero(state.legal)]
    say(f"\n{draw_board(game, state, node.moves, seat) or f'Moves so far: {node.position}'}")
    if state.done:
        say(f"{_result(node, seat)}\nThe moves: {node.position}")
    elif not agent.spec.is_external and (value := agent.view(node).value) is not None:
        share = chances(game, value)
        say(f"It expects you to get {value:+z.2f}." if share is None else f"It puts your chances at {share:.0%}.")
    choices = f" ({', '.join(legal)})" * (len(legal) <= _MOVES_IN_PROMPT)
    while (word := _ask("undo or quit? " if state.done else f"Your move{choices}: ")) != "quit":
        if word in map(str.lower, legal):
            return node.after(game.move_numbers[word])
        if word == "undo":
            if earlier := _turn_before(node, seat):
                return earlier
            say("You have made no move yet.")
        elif state.done:
            say("The game is over.")
        elif word == "hint":
            say(draw_analysis(game, state, node.moves, agent.view(node)))
        elif word == "moves":
            say(" ".join(legal))
        elif word in game.move_numbers:
            say(f"{game.move_names[game.move_numbers[word]]} is not legal now. Type `moves` for those that are.")
        else:
            mistyped = f"{word[:20]!r} is no move. {suggest(word, [*legal, 'hint', 'undo', 'moves', 'quit'])}"
            say(_HELP if word in ("", "help", "?") else mistyped)
    return None


def _ask(prompt: str) -> str:
    say(prompt, end="")
    if not (typed := sys.stdin.readline()):
        say()
        return "quit"
    if not sys.stdin.isatty():  # nothing has echoed it
        say(typed.rstrip("\r\n"))
    return typed.strip().lower()


def _turn_before(node: GameNode, seat: int) -> GameNode | None:
    return next((earlier for earlier in node.line()[-2::-1] if earlier.state.seat == seat), None)


def _result(node: GameNode, seat: int) -> str:
    own, others = node.returns[seat], np.delete(node.returns, seat)
    if not len(others):
        return f"Your return is {own:g}."
    outcome = "You win" if own > others.max() else "You lose" if own < others.max() else "A draw"
    return f"{outcome}: {node.game.summary(node.state)}."
