"""`--like`: a request to repeat a run."""

from dataclasses import replace

import msgspec

from zero.errors import UsageError
from zero.games.catalog import canonical_name
from zero.registry import Registry
from zero.registry.records import Budget
from zero.registry.selectors import find_run
from zero.trainer.algorithms import LEARNERS, algorithm_name
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import checked, with_defaults


def repeating(registry: Registry, name: str, request: Request) -> Request:
    """What `request` leaves open becomes as that run has it. An empty `game` is open."""
    run = find_run(registry, name)
    origin = run.origin
    if origin.player:
        raise UsageError(f"{run.name} was trained by a program of your own, so zero cannot repeat it.")
    if request.name and (same := registry.runs.named(request.name)) and same.id == run.id:
        raise UsageError(f"--like starts a new run, so give another --name. To go on with {run.name}, drop --like.")
    if request.algorithm and algorithm_name(request.algorithm) != origin.algorithm:
        raise UsageError(f"The settings of {run.name} are for {origin.algorithm}. Drop --algo, or --like.")
    kind = LEARNERS[algorithm_name(origin.algorithm)].Settings
    try:
        settings = with_defaults(origin.algorithm, origin.config)
    except msgspec.ValidationError as error:
        raise UsageError(f"The settings of {run.name} are not this zero's ({error}).") from None
    given = checked(kind, request.settings)
    fixed = {f"max_{key}": 0 for key in given if f"max_{key}" in settings}  # a size that is chosen does not grow
    budget = Budget(request.seconds, request.iterations)
    if budget == Budget():
        budget = run.budget
    if budget == Budget() and (checkpoints := registry.runs.checkpoints(run)):  # an export does not record one
        budget = Budget(checkpoints[-1].cost.seconds)
    same_game = not request.game or canonical_name(request.game) == run.game
    parent = origin.ancestors[0].agent if origin.ancestors and same_game else None
    opponents = [each.typed if each.agent.startswith("rung:") else each.agent for each in origin.opponents]
    # A stored name may run only code that this home has been given.
    network = given.get("network") or registry.sources.locate(settings["network"])
    return replace(
        request,
        game=request.game or registry.sources.locate(run.game),
        seconds=budget.seconds,
        iterations=budget.iterations,
        seed=origin.seed if request.seed is None else request.seed,
        algorithm=origin.algorithm,
        settings=settings | fixed | given | {"network": network},
        start_from=request.start_from or parent,
        opponents=request.opponents or opponents,
    )
