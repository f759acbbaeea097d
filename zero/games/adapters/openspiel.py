"""`openspiel:NAME`, as a Python game."""

import math
import random
import re
import struct
from typing import Any

import numpy as np
import pyspiel

from zero.errors import UsageError, suggest
from zero.games.adapters.python_protocol import FEN_WORD
from zero.games.limits import MAX_MOVES, MAX_SEATS
from zero.games.standards import CHESS_PIECES

_DEFAULT_CAP = 1000
_ONE = np.ones((), np.float32)
_MOST_FEATURES = 2**20
_LARGEST_BOUND = 4  # a larger one is rarely near what games really pay


class OpenSpiel:
    chance_is_assumed = True  # some options take all chance out of a game that declares it
    asks_in_turn = True  # a simultaneous game is played through OpenSpiel's own turn-based form

    def __init__(self, game: str, options: dict[str, Any]) -> None:
        options, types = dict(options), pyspiel.GameType
        cap = options.pop("max_plies", None)
        loaded = _load(game, options)
        self.simultaneous = loaded.get_type().dynamics == types.Dynamics.SIMULTANEOUS
        self.game = pyspiel.convert_to_turn_based(loaded) if self.simultaneous else loaded
        kind = self.game.get_type()
        self._tensor = "observation_tensor" if kind.provides_observation_tensor else "information_state_tensor"
        try:
            self._shape = getattr(self.game, f"{self._tensor}_shape")()
        except pyspiel.SpielError:
            raise _refusal(game, "it has no observation in numbers") from None
        if self.game.num_distinct_actions() > MAX_MOVES or not 0 < math.prod(self._shape) <= _MOST_FEATURES:
            raise _refusal(game, "it has too many moves, or an observation that is empty or too large")
        if self.game.num_players() > MAX_SEATS:
            raise _refusal(game, f"it has more than {MAX_SEATS} players")

        self.seats, self.move_names = self.game.num_players(), range(self.game.num_distinct_actions())
        cells = math.prod(self._shape[1:]) if len(self._shape) == 3 else 1
        self._movers = [row.repeat(cells).tobytes() for row in np.eye(self.seats, dtype=np.float32)]
        self._format = f"{math.prod(self._shape)}f"
        self.max_plies = cap or min(self.game.max_game_length(), _DEFAULT_CAP)
        self.chance = kind.chance_mode != types.ChanceMode.DETERMINISTIC
        self.hidden_information = kind.information != types.Information.PERFECT_INFORMATION
        self.perfect_recall = not kind.provides_observation_tensor
        recalled = self.hidden_information and kind.provides_information_state_tensor and not self.perfect_recall
        size = self.game.information_state_tensor_size() if recalled else 0
        self.has_information_state, self._recalled = 0 < size <= _MOST_FEATURES, struct.Struct(f"{size}f")
        self.zero_sum = kind.utility == types.Utility.ZERO_SUM and self.seats > 1
        bound = max(abs(self.game.min_utility()), abs(self.game.max_utility()))
        self.max_return = bound if 0 < bound <= _LARGEST_BOUND else math.inf
        is_chess = kind.short_name == "chess"
        self.chess_variant = "chess" if is_chess and not options.get("chess960") else None
        self.board_style = (
            {"cells": "chequered", "pieces": CHESS_PIECES, "seats": ("White", "Black")} if is_chess else {}
        )

    @staticmethod
    def default_options(game: str, **_: Any) -> dict[str, Any]:
        known = (each for each in pyspiel.registered_games() if each.short_name.lower() == game)
        return next((each.parameter_specification for each in known), {})

    def copy(self) -> "OpenSpiel":
        return self.at(self._state.clone(), self._first)

    def at(self, state: Any, first: int) -> "OpenSpiel":
        """This game in a state of OpenSpiel's, in which the player `first` has moved first."""
        twin = object.__new__(OpenSpiel)  # `copy.copy` takes longer than a move
        twin.__dict__ = self.__dict__ | {"_state": state, "_first": first}
        return twin

    def reset(self) -> None:
        self._state = self.game.new_initial_state()
        self._roll()
        self._first = max(0, self._state.current_player())  # that one is seat 0
        self._paid, self._fen = [0.0] * self.seats, b""

    @property
    def seat(self) -> int:
        return (max(0, self._state.current_player()) - self._first) % self.seats

    def legal_moves(self) -> list[int]:
        return self._state.legal_actions()

    def play(self, move: int) -> list[float] | None:
        if move > FEN_WORD:
            self._fen += (move - FEN_WORD).to_bytes(3, "little").rstrip(b"\0")
        elif move == FEN_WORD:
            self._state = self.game.new_initial_state(self._fen.decode())
        else:
            self._state.apply_action(move)
        self._roll()
        paid, self._paid = self._paid, self._state.returns()
        if paid == self._paid:
            return None
        rewards = [now - before for now, before in zip(self._paid, paid, strict=True)]
        return rewards[self._first :] + rewards[: self._first]

    def is_over(self) -> bool:
        return self._state.is_terminal()

    def observe(self) -> np.ndarray:
        """OpenSpiel's tensor and the player to move, which many games leave out. Large counts are log-scaled."""
        player = max(0, self._state.current_player())  # at the end, the first one looks
        tensor = struct.pack(self._format, *getattr(self._state, self._tensor)(player))  # far quicker than NumPy
        seen = _log_scaled(tensor + self._movers[player])
        return seen.reshape(-1, *self._shape[1:]).transpose(1, 2, 0) if len(self._shape) == 3 else seen

    def information_state(self) -> np.ndarray:
        return _log_scaled(self._recalled.pack(*self._state.information_state_tensor()))

    def picture(self) -> list[list[int]] | None:
        return [[-1 if each == "." else int(each.islower()) for each in rank] for rank in self._ranks()] or None

    def piece_kinds(self) -> list[list[int]]:
        return [["".join(CHESS_PIECES).find(each) for each in rank.upper()] for rank in self._ranks()]

    def _ranks(self) -> list[str]:
        """In chess, from its FEN. The boards of other games are found in their observations."""
        if not self.board_style:
            return []
        return re.sub(r"\d", lambda gap: "." * int(gap[0]), str(self._state).split()[0]).split("/")[::-1]

    def name_move(self, move: int) -> str:
        return " ".join(self._state.action_to_string(self._state.current_player(), move).split())

    def describe_move(self, before: "OpenSpiel", move: int, seat: int) -> str | None:
        """The move in OpenSpiel's words, if no other move would have looked the same to that seat."""
        state, player = before._state, (seat + self._first) % self.seats
        if self.hidden_information and seat != before.seat:
            if not self.game.get_type().provides_information_state_string:
                return None
            looks = {each: state.child(each).information_state_string(player) for each in state.legal_actions()}
            if len(looks) == 1 or list(looks.values()).count(looks[move]) > 1:
                return None
        return f"Seat {before.seat} plays {before.name_move(move)}."

    def describe(self, seat: int) -> str | None:
        """OpenSpiel's own text for that seat."""
        state, kind, player = self._state, self.game.get_type(), (seat + self._first) % self.seats
        if kind.provides_information_state_string and (self.hidden_information or not kind.provides_observation_string):
            return state.information_state_string(player).rstrip()
        return state.observation_string(player).rstrip() if kind.provides_observation_string else None

    def _roll(self) -> None:
        while self._state.is_chance_node():
            self._state.apply_action(random.choices(*zip(*self._state.chance_outcomes(), strict=True))[0])


def _log_scaled(floats: bytes) -> np.ndarray:
    seen = np.frombuffer(floats, np.float32)
    return np.copysign(np.log2(_ONE + np.abs(seen)), seen)


def _load(game: str, options: dict[str, Any]) -> Any:
    known, types = {each.short_name.lower(): each for each in pyspiel.registered_games()}, pyspiel.GameType
    if (kind := known.get(game)) is None:
        raise UsageError(f"OpenSpiel has no game {game!r}. {suggest(game, known)}")
    if not kind.default_loadable:
        raise _refusal(game, "it is made from another game or from a file")
    if odd := set(options) - set(kind.parameter_specification):
        option = odd.pop()
        hint = suggest(option, [*kind.parameter_specification, "max_plies"])
        raise UsageError(f"{game} has no option {option!r}. {hint}")
    try:
        loaded = pyspiel.load_game(kind.short_name, options)
    except pyspiel.SpielError as error:
        raise _refusal(game, f"OpenSpiel cannot load it ({str(error).splitlines()[0]})") from None
    kind = loaded.get_type()
    if kind.dynamics == types.Dynamics.MEAN_FIELD:
        raise _refusal(game, "it is played by a population, and not by seats")
    if kind.chance_mode == types.ChanceMode.SAMPLED_STOCHASTIC:
        raise _refusal(game, "it draws its own random numbers, so its games cannot be played again")
    if not (kind.provides_observation_tensor or kind.provides_information_state_tensor):
        raise _refusal(game, "it has no observation in numbers")
    return loaded


def _refusal(game: str, reason: str) -> UsageError:
    return UsageError(f"zero cannot play openspiel:{game}: {reason}.")
