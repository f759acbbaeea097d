"""The GUI's side of the Universal Chess Interface."""

import re
from typing import final

import numpy as np

from zero.errors import suggest
from zero.games.batch import History
from zero.games.chess_moves import UciLine
from zero.games.game import Game, State
from zero.players.engines.player import Engine

_OPTION = re.compile(r"option\s+name\s+(.+?)\s+type\s+(.*)")


@final
class UciEngine(Engine):
    quit_command = "quit\n"

    @staticmethod
    def plays(game: Game) -> bool:
        return game.chess_variant is not None

    def move(self, state: State, history: History) -> int:
        """Each position is a new game, so that a move does not depend on the other games that this process serves."""
        if self.board_moves is None:
            self._set_up()
        line = UciLine(self.game, history.moves, history.fen)
        self._ask("ucinewgame\nisready", "readyok")
        start, moves = f"fen {history.fen}" if history.fen else "startpos", ["moves"] * bool(line.names) + line.names
        self.process.send(f"position {' '.join([start, *moves])}\n")
        answer = self._ask(f"go nodes {self.options['nodes']}", "bestmove")[-1].split()[1:2]
        for move in np.flatnonzero(state.legal).tolist():
            if [line.name_of(move)] == answer:
                return move
        raise self.process.error(f"gave the illegal move {''.join(answer)[:40]!r} after {' '.join([start, *moves])}.")

    def _set_up(self) -> None:
        offered = {found[1]: found[2] for found in map(_OPTION.match, self._ask("uci", "uciok")) if found}
        wanted = {name: value for name, value in self.options.items() if name != "nodes"}
        if (variant := str(self.game.chess_variant)) != "chess":
            if variant not in offered.get("UCI_Variant", "").split():
                raise self.process.error(f"does not play the variant {variant}. Fairy-Stockfish does.")
            wanted["uci_variant"] = variant
        names = {name.lower(): name for name in offered}
        for name, value in wanted.items():
            if name not in names:
                raise self.process.error(f"has no option {name!r}. {suggest(name, [*offered, 'nodes'])}")
            bounds = re.search(r"min (-?\d+) max (-?\d+)", offered[names[name]])
            if bounds and not (re.fullmatch(r"-?\d{1,18}", value) and int(bounds[1]) <= int(value) <= int(bounds[2])):
                raise self.process.error(f"takes {names[name]} from {bounds[1]} to {bounds[2]}, not {value[:40]!r}.")
            self.process.send(f"setoption name {names[name]} value {value}\n")
        self.board_moves = []

    def _ask(self, command: str, last_word: str) -> list[str]:
        """The lines of the answer, up to the one that starts with `last_word`."""
        self.process.send(command + "\n")
        lines = [self.process.read()]
        while lines[-1].split()[:1] != [last_word]:
            lines = [*(lines if last_word == "uciok" else []), self.process.read()]
        return lines
