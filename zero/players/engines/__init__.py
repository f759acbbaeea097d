"""Outside programs as players. A command is run only when the caller has just named it, and never through a shell."""

import shlex

from zero.errors import UsageError
from zero.games.game import Game
from zero.players.engines.gomocup import GomocupEngine
from zero.players.engines.gtp import GtpEngine
from zero.players.engines.player import EnginePlayer
from zero.players.player import Player
from zero.players.spec import EngineSpec

# Our rules: area scoring, positional superko, and no stone is dead until it is captured.
_GNUGO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko --level"


def engine_player(game: Game, spec: EngineSpec) -> Player:
    """Nothing starts until the first move."""
    protocol = GomocupEngine if spec.kind == "gomocup" else GtpEngine
    if not protocol.plays(game):
        raise UsageError(
            f"{spec.name} cannot play {game.name}: gtp: and gnugo: are for Go, and gomocup: for five in a row."
        )
    command = f"{_GNUGO} {spec.command}" if spec.kind == "gnugo" else spec.command
    return EnginePlayer(protocol, spec.name, shlex.split(command), spec.timeout)
