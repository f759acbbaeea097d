"""Outside programs as players. A command is run only when the caller has just named it, and never through a shell."""

import shlex

from zero.errors import UsageError
from zero.games.game import Game
from zero.players.engines.gomocup import GomocupEngine
from zero.players.engines.gtp import GtpEngine
from zero.players.engines.player import Engine, EnginePlayer
from zero.players.engines.uci import UciEngine
from zero.players.player import Player
from zero.players.spec import EngineSpec

# Our rules: area scoring, positional superko, and no stone is dead until it is captured.
_GNUGO = "gnugo --mode gtp --chinese-rules --capture-all-dead --positional-superko --level"
_PROTOCOLS: dict[str, type[Engine]] = {"gtp": GtpEngine, "gnugo": GtpEngine, "gomocup": GomocupEngine, "uci": UciEngine}


def engine_player(game: Game, spec: EngineSpec) -> Player:
    """Nothing starts until the first move."""
    if not (protocol := _PROTOCOLS[spec.kind]).plays(game):
        raise UsageError(
            f"{spec.name} cannot play {game.name}: gtp: and gnugo: are for Go, gomocup: for five in a row, and uci: "
            "for pgx:chess, openspiel:chess and pgx:gardner_chess."
        )
    command = f"{_GNUGO} {spec.command}" if spec.kind == "gnugo" else spec.command
    return EnginePlayer(protocol, spec.name, shlex.split(command), dict(spec.options), spec.timeout)
