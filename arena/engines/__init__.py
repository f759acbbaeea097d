"""Outside programs as players. A command is run only when the caller has just named it, and never through a shell."""

import shlex

from zero.agents.players import Player
from zero.arena.engines.gomocup import GomocupEngine
from zero.arena.engines.gtp import GtpEngine
from zero.arena.engines.player import EnginePlayer
from zero.errors import UsageError
from zero.games.game import Game

ENGINE_VERSION = 1  # raise it when the same engine would be told anything else, such as another time limit
USUAL_TIMEOUT = 60.0  # seconds for one answer

# Our rules: area scoring, positional superko, and no stone is dead until it is captured.
_GNUGO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko --level"


def engine_player(game: Game, name: str, timeout: float) -> Player:
    """`name` is `gtp:COMMAND`, `gnugo:LEVEL` or `gomocup:COMMAND`. Nothing starts until the first move."""
    kind, _, rest = name.partition(":")
    protocol = GomocupEngine if kind == "gomocup" else GtpEngine
    if not protocol.plays(game):
        raise UsageError(f"{name} cannot play {game.name}: gtp: and gnugo: are for Go, and gomocup: for five in a row.")
    return EnginePlayer(protocol, name, shlex.split(f"{_GNUGO} {rest}" if kind == "gnugo" else rest), timeout)
