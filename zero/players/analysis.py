"""A player's view of positions."""

from collections.abc import Iterator, Sequence

import jax
import numpy as np
from msgspec import Struct

from zero.games.batch import History, take
from zero.games.game import Game, State
from zero.games.game_node import GameNode
from zero.games.positions import AT_ONCE, Position, set_up
from zero.players.player import RESIGN, Choice, Player
from zero.search.summary import ROOT


class Candidate(Struct, frozen=True):
    """A move that search tried."""

    move: str
    visits: int
    value: float  # for the seat that makes it


class Analysis(Struct, frozen=True):
    """An agent's view of one position. Fields may be added, never renamed."""

    position: str
    move: str | None
    value: float | None  # the expected return of the seat to move
    policy: dict[str, float]
    legal: list[str]
    result: list[float] | None
    seat: int | None = None  # to move
    candidates: list[Candidate] = []  # the moves that search tried: `move`, and then the most visited
    line: list[str] = []  # what search expects, from `move` on
    samples: bool = False  # the agent plays each move with its chance in `policy`, and `move` is one such draw

    @staticmethod
    def finished(position: str, returns: np.ndarray) -> "Analysis":
        return Analysis(position, None, None, {}, [], returns.tolist())


def analyze(game: Game, player: Player, positions: Sequence[Position]) -> list[Analysis]:
    rng = np.random.default_rng(0)
    for _ in set_up(game, positions[AT_ONCE:]):  # find a bad line before the slow work starts
        pass
    found = list[Analysis]()
    for batch in set_up(game, positions):
        histories = [batch.history(row) for row in range(len(batch.moves))]
        found += _analyze(game, player, batch.states, histories, batch.returns, rng)
    return found


def analyze_nodes(game: Game, player: Player, nodes: Sequence[GameNode]) -> list[Analysis]:
    states = jax.tree.map(lambda *rows: np.stack(rows), *(node.state for node in nodes))
    histories, returns = [node.history for node in nodes], np.stack([node.returns for node in nodes])
    return list(_analyze(game, player, states, histories, returns, np.random.default_rng(0)))


def analysis_of(game: Game, position: str, state: State, choice: Choice, samples: bool) -> Analysis:
    """The analysis of one live game, from a player's choice in it."""
    names, move, tree = game.move_names, int(choice.move), choice.tree
    shares = {names[each]: float(choice.policy[each]) for each in np.flatnonzero(state.legal)}
    name, value = "resign" if move == RESIGN else names[move], None if np.isnan(choice.value) else float(choice.value)
    candidates, line = [], [name]
    if tree is not None and move != RESIGN:
        nodes = tree.children(ROOT, first=move)
        candidates = [Candidate(names[tree.move[n]], int(tree.visits[n]), float(tree.value[n])) for n in nodes]
        line = [names[tree.move[node]] for node in tree.main_line(move)] or line
    return Analysis(position, name, value, shares, list(shares), None, int(state.seat), candidates, line, samples)


def _analyze(
    game: Game,
    player: Player,
    states: State,
    histories: Sequence[History],
    returns: np.ndarray,
    rng: np.random.Generator,
) -> Iterator[Analysis]:
    if len(live := np.flatnonzero(~states.done)):
        choices = player.act(game, take(states, live), [histories[row] for row in live.tolist()], rng)
    for row, number in enumerate(np.cumsum(~states.done) - 1):
        if states.done[row]:
            yield Analysis.finished(histories[row].text(game), returns[row])
        else:
            yield analysis_of(game, histories[row].text(game), take(states, row), take(choices, number), player.samples)
