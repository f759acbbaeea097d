"""`--until`: the rating or the player at which a run stops."""

from zero.arena.ladders.conditions import misfit
from zero.errors import UsageError
from zero.games.game import Game
from zero.players.build import check_can_play
from zero.players.parse import is_ranked, parse_elo, parse_player
from zero.players.spec import CheckpointSpec, PlayerSpec
from zero.registry import Registry
from zero.registry.records import Run
from zero.registry.selectors import with_weights

_BEYOND_THE_TOP = 400  # Elo


def find_target(registry: Registry, game: Game, typed: str, run: Run | None) -> float | PlayerSpec:
    if (elo := parse_elo(typed, "--until")) is not None:
        found = registry.ladders.find(game.name)
        if found and not misfit(found.ladder, game) and elo > (top := found.ladder.rungs[-1].elo) + _BEYOND_THE_TOP:
            raise UsageError(
                f"The ladder {found.ladder.title} ends at {top}, so it cannot show that an agent has reached {elo:g}. "
                f"Give --until at most {top + _BEYOND_THE_TOP}."
            )
        return elo
    check_can_play(game, spec := parse_player(registry, typed, game.name))
    if isinstance(spec, CheckpointSpec):
        with_weights(spec.checkpoint)
        if run and is_ranked(typed):
            raise UsageError(f"{typed} may by now be a checkpoint of {run.name} itself. Give --until an agent's name.")
    return spec
