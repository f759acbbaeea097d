"""`--until`: the rating, the player or the exploitability at which a run stops."""

from zero.arena.exploitability import tree_of
from zero.arena.ladders.conditions import mismatch
from zero.errors import UsageError
from zero.games.game import Game
from zero.players.build import build_player
from zero.players.parse import Exploitability, is_ranked, parse_elo, parse_exploitability, parse_player
from zero.players.spec import PlayerSpec
from zero.registry import Registry
from zero.registry.records import Run
from zero.runtime.devices import Devices

_BEYOND_THE_TOP = 400  # Elo


Target = float | PlayerSpec | Exploitability


def find_target(
    registry: Registry, game: Game, devices: Devices, typed: str, run: Run | None, searches: bool
) -> Target:
    if most := parse_exploitability(typed, "--until", game.hidden_information and game.seats > 1):
        if searches or tree_of(game) is None:
            raise UsageError(
                f"--until {typed} needs exact exploitability, which is only for OpenSpiel's small games and for agents "
                "without search. Train with --for, and then run `zero exploit`."
            )
        return most
    if (elo := parse_elo(typed, "--until")) is not None:
        found = registry.ladders.find(game.name, game.rules_digest)
        is_fixed = found and not found.ladder.self_built and not mismatch(found.ladder, game)
        if found and is_fixed and elo > (top := found.ladder.rungs[-1].elo) + _BEYOND_THE_TOP:
            raise UsageError(
                f"The ladder {found.ladder.title} ends at {top}, so it cannot show that an agent has reached {elo:g}. "
                f"Give --until at most {top + _BEYOND_THE_TOP}."
            )
        return elo
    spec = parse_player(registry, typed, game.name)
    if run and is_ranked(typed):
        raise UsageError(f"{typed} may by now be a checkpoint of {run.name} itself. Give --until an agent's name.")
    build_player(registry, game, devices, spec).close()  # one that cannot play is refused before any training
    return spec
