"""What a page can compute of a game and its agent: the routines that `rules.js` and `agent.js` call by name."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from zero.boards.layout import board_view, random_game
from zero.boards.view import BoardView
from zero.games.batch import key_at, take
from zero.games.game import Game, State
from zero.games.game_node import GameNode
from zero.games.standards import board_size, is_go
from zero.networks.network import Network, evaluate
from zero.playing.drawing import observation_text
from zero.playing.go_referee import ownership_of
from zero.playing.go_turns import without_the_pass
from zero.recipes.encoded import EncodedGame
from zero.search.terminal import leaf_values
from zero.sharing.standalone.program import Program
from zero.sharing.standalone.texts import Arguments, Template, trace_text

_SEED, _NUMBER = np.uint32(0), np.int32(0)
_MOST_PLIES, _CASES = 1000, 40  # of the random game on which texts are checked


class Routines(NamedTuple):
    program: Program
    texts: dict[str, Template]  # each has the routine of its name
    view: BoardView | None


def trace_routines(seen: EncodedGame, network: Network) -> Routines:
    game, program, nodes = seen.game, Program(), random_game(seen.game, 0, _MOST_PLIES)
    state, network = nodes[0].state, jax.device_get(network)

    def play(state: State, move: Array, seed: Array) -> State:
        return game.step(state, move, key_at(seed, state.ply + 1))

    def predict(state: State) -> list[Array]:
        logits, values, *_ = evaluate(seen, network, batch := take(state, None))
        return [logits, seen.candidates(state), values, *leaf_values(seen, batch, values)]

    program.add("start", lambda seed: game.init(key_at(seed, 0)), _SEED)
    program.add("play", play, state, _NUMBER, _SEED)
    program.add("forSearch", seen.for_search, state)
    program.add("predict", predict, searched := jax.eval_shape(seen.for_search, state))
    if searched != jax.eval_shape(lambda same: same, state):
        program.add("imagine", play, searched, _NUMBER, _SEED)
    if view := _traceable(board_view(game), state):
        program.add("pieces", view.pieces, state)
        program.add("cells", view.move_cells, state, state, _NUMBER)
    if view and view.placed and is_go(game):
        program.add("ownership", partial(ownership_of, board_size(game)), np.zeros(view.placed, np.int8))
        program.add("withoutThePass", partial(without_the_pass, game), state)
    return Routines(program, _add_texts(program, game, view, nodes), view)


def _traceable(view: BoardView | None, state: State) -> BoardView | None:
    """Where the picture cannot be traced, the observation may show the same board."""
    if view is None:
        return None
    try:
        jax.eval_shape(view.pieces, state)
    except Exception as error:
        if view.found and view.has_picture:
            return replace(view, has_picture=False)
        _leave_out("picture", error)
        return None
    return view


def _add_texts(program: Program, game: Game, view: BoardView | None, nodes: list[GameNode]) -> dict[str, Template]:
    texts, seats, state = dict[str, Template](), np.arange(game.seats, dtype=np.int32), nodes[0].state
    steps = [(node.before.state, np.int32(node.moves[-1]), node.state) for node in nodes if node.before]
    steps = steps[::-1][:: 1 + len(steps) // _CASES]

    def add(name: str, example: Arguments, cases: list[Any], method: Callable[..., str | None] | None = None) -> None:
        try:
            template, values = trace_text(method or getattr(game, name), example, cases)
            if template:
                program.add(name, values, *example)
                texts[name] = template
        except Exception as error:
            _leave_out(name, error)

    by_seat = [(after, seat) for *_, after in steps for seat in seats]
    if not (view and game.picture(state) is not None):
        add("describe", (state, _NUMBER), by_seat)
    if not view and "describe" not in texts:
        add("describe", (state, _NUMBER), by_seat, partial(observation_text, game))
    if not game.hidden_information:
        add("caption", (state,), [(after,) for *_, after in steps])
    if not (view and view.placed and is_go(game)):  # there the page counts, without the dead stones
        add("summary", (state,), [(after,) for *_, after in steps if after.done])
    told = [(after, before, move, seat) for before, move, after in steps for seat in seats]
    add("describe_move", (state, state, _NUMBER, _NUMBER), told)
    add("name_move", (state, _NUMBER), [(before, move) for before, move, _ in steps])
    illegal = [(before, np.int32(before.legal.argmin())) for before, *_ in steps if not before.legal.all()]
    add("why_illegal", (state, _NUMBER), illegal)
    return texts


def _leave_out(method: str, error: Exception) -> None:
    cause = str(error).strip().splitlines()[0][:200]
    advice = "docs/sharing.md says what a page can follow."
    logging.getLogger("zero").warning(f"The page goes without the game's `{method}`: {cause}\n{advice}")
