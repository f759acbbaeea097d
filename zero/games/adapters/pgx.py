"""`pgx:NAME`. pgx declares no traits, so they are listed here."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, final

import jax
import jax.numpy as jnp
import numpy as np
import pgx
from jax import Array

from zero.errors import UsageError, suggest
from zero.games.adapters.pgx_display import DISPLAYS, Display
from zero.games.display import pick
from zero.games.game import Game, State, Symmetries
from zero.games.grid import square_symmetries

_HIDDEN = {"chance": True, "hidden_information": True}
_TRAITS: dict[str, dict[str, Any]] = {
    "2048": {"max_plies": 2000, "chance": True},
    "animal_shogi": {"max_plies": 256},
    "backgammon": {"max_plies": 1000, "chance": True, "max_return": 3.0},
    "chess": {"max_plies": 512, "chess_variant": "chess"},
    "connect_four": {"max_plies": 42},
    "gardner_chess": {"max_plies": 256, "chess_variant": "gardner"},
    "go_9x9": {"max_plies": 162},
    "go_19x19": {"max_plies": 722},
    "hex": {"max_plies": 122},
    "kuhn_poker": {"max_plies": 4, "max_return": 2.0, **_HIDDEN},
    "leduc_holdem": {"max_plies": 10, "max_return": 13.0, **_HIDDEN},
    **{
        f"minatar-{game}": {"max_plies": 2500, "chance": True}
        for game in ("asterix", "breakout", "freeway", "seaquest", "space_invaders")
    },
    "othello": {"max_plies": 128},
    "shogi": {"max_plies": 512},
    "sparrow_mahjong": {"max_plies": 64, "max_return": math.inf, "zero_sum": False, **_HIDDEN},
    "tic_tac_toe": {"max_plies": 9},
}
_SQUARE = {"go_9x9", "go_19x19", "othello", "tic_tac_toe"}  # alike under all turns and reflections


class Board(NamedTuple):
    state: Any  # pgx's
    first: Array  # pgx draws which player moves first; that one is seat 0


def pgx_game(name: str, game: str, options: dict[str, Any]) -> Game:
    if game == "bridge_bidding":
        raise UsageError("pgx:bridge_bidding is scored from a file of solved deals, which pgx does not include.")
    if game not in pgx.available_envs():
        raise UsageError(f"pgx has no game {game!r}. {suggest(game, pgx.available_envs())}")
    if game not in _TRAITS:
        raise UsageError(f"zero does not know whether {name} has chance or hidden information. Wrap it in a Game.")
    if odd := set(options) - {"max_plies"}:
        raise UsageError(f"{name} has no option {odd.pop()!r}. Its only one is max_plies.")
    env, traits = pgx.make(game), _TRAITS[game] | options
    rules = Pgx(name, env, traits.pop("max_plies"))
    vars(rules).update(traits, seats=env.num_players, rules_version=int(env.version.removeprefix("v")))
    vars(rules).update(rules_note=rules.display.note or None, board_style=rules.display.style)
    return rules


@final
@dataclass(frozen=True)
class Pgx(Game):
    env: Any
    cap: int

    @cached_property
    def move_names(self) -> tuple[str, ...]:
        return tuple(map(str, range(jax.eval_shape(self.env.init, jax.random.key(0)).legal_action_mask.size)))

    @property
    def max_plies(self) -> int:
        return self.cap

    @cached_property
    def symmetries(self) -> Symmetries:
        if self.env.id not in _SQUARE:
            return super().symmetries
        cells = square_symmetries(self.observation_spec.shape[0])
        passes = np.tile(np.arange(self.cells, self.num_moves), (len(cells), 1))
        return Symmetries(cells, np.hstack([cells, passes]))

    def init(self, key: Array) -> State:
        state = self.env.init(key)
        return self._state(Board(state, state.current_player))

    def play(self, state: State, move: Array, key: Array) -> State:
        return self._state(state.board._replace(state=self.env.step(state.board.state, move, key)))

    def at_fen(self, start: State, fen: str) -> State:
        """The network also sees seven earlier boards. pgx would show it the usual start and empty ones."""
        from pgx.experimental.chess import from_fen

        state = from_fen(fen)
        state = state.replace(_x=state._x._replace(board_history=jnp.tile(state._x.board, (8, 1))))
        return self._state(Board(state.replace(observation=self._observe(state, state.current_player)), jnp.int32(0)))

    @cached_property
    def _observe(self) -> Any:
        return jax.jit(self.env._observe)

    def observe(self, state: State) -> Array:
        return state.board.state.observation

    def capped(self, state: State) -> Array:
        return state.board.state.truncated & ~state.board.state.terminated

    @property
    def display(self) -> Display:
        return DISPLAYS.get(self.env.id, Display(""))

    def picture(self, state: State) -> np.ndarray | None:
        return self.display.pieces(state.board.state)[0] if self.display.pieces else None

    def piece_kinds(self, state: State) -> np.ndarray | None:
        return self.display.pieces(state.board.state)[1] if self.display.pieces else None

    def caption(self, state: State) -> str | None:
        return self.display.caption(state.board.state) if self.display.caption else None

    def describe(self, state: State, seat: int) -> str | None:
        player = (seat + state.board.first) % self.seats
        return self.display.describe(state.board.state, player) if self.display.describe else None

    def name_move(self, state: State, move: int) -> str | None:
        return pick(self.display.names, move) if self.display.names else None

    def describe_move(self, state: State, before: State, move: int, seat: int) -> str | None:
        """In the card games that have names, every move is made in the open."""
        name = self.name_move(before, move) if self.hidden_information else None
        return name and f"Seat {before.seat} plays {name}."

    def _state(self, board: Board) -> State:
        state, first = board
        seat, done = (state.current_player - first) % self.seats, state.terminated | state.truncated
        return State(seat, state.legal_action_mask, jnp.roll(state.rewards, -first), done, jnp.int32(0), board)
