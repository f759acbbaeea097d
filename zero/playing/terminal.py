"""`zero play`: a person against an agent, by typing."""

import sys

import numpy as np

from zero.agents.players import RESIGN
from zero.errors import suggest
from zero.playing.agent import ReadyAgent
from zero.playing.drawing import chances, draw_analysis, draw_board, seat_name
from zero.playing.table import Table

_HELP = "Type a move, or: hint, undo, moves, quit."
_MOVES_IN_PROMPT = 8


def play(agent: ReadyAgent, seat: int, seed: int) -> None:
    """The person has `seat`, from 0, and the agent all the others."""
    table: Table | None = Table.start(agent.rules, seed)
    assert table
    print(f"{agent.rules.name} against {agent.label}.\nYou are {seat_name(agent.rules, table.state, seat)}. {_HELP}")
    while table:
        its_turn = not table.state.done and table.state.seat != seat
        table = _reply(agent, table) if its_turn else _persons_turn(agent, table, seat)


def _reply(agent: ReadyAgent, table: Table) -> Table | None:
    game, move = table.game, int(agent.choose(table).move)
    mover = seat_name(game, table.state, int(table.state.seat))
    if move == RESIGN:
        print(f"{mover} resigns. You win.")
        return None
    print(f"{mover} plays {game.move_names[move]}.")
    return table.after(move)


def _persons_turn(agent: ReadyAgent, table: Table, seat: int) -> Table | None:
    """The table to go on from, or None to stop."""
    game, state = table.game, table.state
    legal = [game.move_names[move] for move in np.flatnonzero(state.legal)]
    print(f"\n{draw_board(game, state, table.moves, seat) or f'Moves so far: {table.position}'}")
    if state.done:
        print(f"{_result(table, seat)}\nThe moves: {table.position}")
    elif not agent.is_engine and (value := agent.view(table).value) is not None:
        share = chances(game, value)
        print(f"It expects you to get {value:+z.2f}." if share is None else f"It puts your chances at {share:.0%}.")
    choices = f" ({', '.join(legal)})" * (len(legal) <= _MOVES_IN_PROMPT)
    while (word := _ask("undo or quit? " if state.done else f"Your move{choices}: ")) != "quit":
        if word in map(str.lower, legal):
            return table.after(game.move_numbers[word])
        if word == "undo":
            if earlier := _turn_before(table, seat):
                return earlier
            print("You have made no move yet.")
        elif state.done:
            print("The game is over.")
        elif word == "hint":
            print(draw_analysis(game, state, table.moves, agent.view(table)))
        elif word == "moves":
            print(" ".join(legal))
        elif word in game.move_numbers:
            print(f"{game.move_names[game.move_numbers[word]]} is not legal now. Type `moves` for those that are.")
        else:
            mistyped = f"{word[:20]!r} is no move. {suggest(word, [*legal, 'hint', 'undo', 'moves', 'quit'])}"
            print(_HELP if word in ("", "help", "?") else mistyped)
    return None


def _ask(prompt: str) -> str:
    try:
        typed = input(prompt)
    except EOFError:
        print()
        return "quit"
    if not sys.stdin.isatty():  # nothing has echoed it
        print(typed)
    return typed.strip().lower()


def _turn_before(table: Table, seat: int) -> Table | None:
    earlier = table.before
    while earlier and earlier.state.seat != seat:
        earlier = earlier.before
    return earlier


def _result(table: Table, seat: int) -> str:
    own, others = table.returns[seat], np.delete(table.returns, seat)
    if not len(others):
        return f"Your return is {own:g}."
    outcome = "You win" if own > others.max() else "You lose" if own < others.max() else "A draw"
    return f"{outcome}: {table.game.summary(table.state)}."
