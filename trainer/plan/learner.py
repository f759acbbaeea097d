"""Which learner a request gets."""

from zero.players.rules import load_game
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.runtime.devices import use_devices
from zero.trainer.algorithms import algorithm_name, suited_learner
from zero.trainer.plan.request import Request


def algorithm_for(registry: Registry, request: Request) -> str:
    """For a new run: the one that is asked for, or else the one that suits the game."""
    if request.algorithm:
        return algorithm_name(request.algorithm)
    use_devices(request.platform)
    return suited_learner(load_game(registry, game_name(registry, request.game), request.game))[0]
