"""The agent that judges a game: one that was named, one that is at hand, or one that is trained for it."""

import hashlib
import signal
from collections.abc import Iterator, Sequence
from dataclasses import replace

from zero.errors import UsageError, ZeroError
from zero.games.catalog import are_variants, short_name
from zero.games.game import Game
from zero.players import shipped
from zero.players.exports import find_export, parse_player_or_game
from zero.players.loading import load_network
from zero.players.rules import rules_of
from zero.players.spec import AnchorSpec, CheckpointSpec, ExportSpec, PlayerSpec
from zero.registry import Registry
from zero.registry.names import nearest_name
from zero.registry.records import RATED_SIMS, Checkpoint
from zero.registry.selectors import best_first
from zero.runtime.console import tell
from zero.sharing.transfer import import_agent
from zero.storage.manifest import Budget
from zero.trainer.monitoring.progress import watch
from zero.trainer.plan.request import Request
from zero.trainer.train import train

DEFAULT_SECONDS = 120
_WEAKER = ((1 / 4, 1 / 8), (1 / 2, 1 / 3))  # shares of the strongest agent's training, and of its simulations
_MOST_DONORS = 8


def named_agent(registry: Registry, agent: str, typed_game: str, game: Game) -> PlayerSpec:
    """The agent may be for another variant of the game."""
    try:
        return parse_player_or_game(registry, agent, typed_game).spec
    except UsageError as error:
        try:
            spec = parse_player_or_game(registry, agent).spec
        except UsageError:
            raise error from None
        if not are_variants(spec.game or "", game.name):
            raise
        return spec


def plays(spec: PlayerSpec, game: Game) -> bool:
    """Whether the player is for these very rules."""
    if isinstance(agent := spec.untimed, CheckpointSpec):
        return agent.checkpoint.run.rules == rules_of(game)
    return not isinstance(agent, ExportSpec) or (agent.game, agent.info.rules_digest) == (game.name, game.rules_digest)


def agent_at_hand(registry: Registry, game: Game) -> PlayerSpec | None:
    """The home's best agent for these rules, or else the one that comes with zero."""
    finished = (each for each in registry.runs.playable() if each.cost.games and each.run.rules == rules_of(game))
    if own := [each for each in finished if each.run.name != run_name(game, None)]:
        return CheckpointSpec(best_first(registry, own)[0])
    return find_export(registry, name) if (name := shipped.newest(game.name)) else None


def trained_agent(
    registry: Registry, game: Game, request: Request, named: PlayerSpec | None, quiet: bool
) -> CheckpointSpec:
    """Train for the request's time, from the `named` agent or else from any whose weights fit. A second call goes on
    with the same run."""
    request, sims = replace(request, name=run_name(game, named), rate=False), (named and named.sims) or RATED_SIMS
    if (run := registry.runs.named(request.name or "")) and run.status != "removed":
        request = replace(request, seconds=request.seconds or run.budget.seconds)
        for newest in registry.runs.playable(run)[-1:]:
            if run.status == "finished" and Budget(request.seconds).is_spent(newest.cost):
                return CheckpointSpec(newest, sims)
    else:
        parent = next((each for each in _donors(registry, game, named) if _fits(registry, game, each)), None)
        if named and not parent and not quiet:
            tell(f"The weights of {named.name} do not fit {game.name}, so its agent starts from nothing.")
        seconds = request.seconds or DEFAULT_SECONDS
        request = replace(request, seconds=seconds, start_from=parent.name if parent else None)
    with watch(registry, request) as observer:
        outcome = train(registry, request, *[observer] * (not quiet))
    if outcome.signal:
        tell(f"Saved {outcome.checkpoint.name}. The same command goes on from here.")
        signal.raise_signal(outcome.signal)
    return CheckpointSpec(outcome.checkpoint, sims)


def run_name(game: Game, named: PlayerSpec | None) -> str:
    key = (*rules_of(game), game.observation_checksum and f"{game.observation_checksum:.4g}", named and named.name)
    return f"{nearest_name(short_name(game.name))[:32]}-balance-{hashlib.sha256(repr(key).encode()).hexdigest()[:6]}"


def levels_of(registry: Registry, top: PlayerSpec) -> Sequence[PlayerSpec]:
    """From random play to `top`, by way of its weights with less training and less search."""
    weaker: list[PlayerSpec] = []
    for training, search in _WEAKER:
        if isinstance(agent := top.untimed, CheckpointSpec):
            wanted = training * agent.checkpoint.cost.iteration
            earlier = min(
                registry.runs.playable(agent.checkpoint.run), key=lambda each: abs(each.cost.iteration - wanted)
            )
            weaker.append(replace(agent, checkpoint=earlier, sims=round(search * agent.sims)))
        elif isinstance(agent, ExportSpec):
            weaker.append(replace(agent, sims=round(search * agent.sims)))
    return list({spec.name: spec for spec in (AnchorSpec(), *weaker, top)}.values())


def _donors(registry: Registry, game: Game, named: PlayerSpec | None) -> Iterator[Checkpoint]:
    """Agents of this game's variants, with the most training first. One that comes with zero is imported."""
    if named:
        agent = named.untimed
        assert isinstance(agent, CheckpointSpec | ExportSpec)
        yield agent.checkpoint if isinstance(agent, CheckpointSpec) else import_agent(registry, agent.file).checkpoint
        return
    newest = {each.run.id: each for each in registry.runs.playable() if are_variants(each.run.game, game.name)}

    def positions(checkpoint: Checkpoint) -> int:
        return checkpoint.cost.positions + sum(each.cost.positions for each in checkpoint.run.info.ancestors)

    yield from sorted(newest.values(), key=positions, reverse=True)[:_MOST_DONORS]
    if names := [name for name in reversed(shipped.files()) if are_variants(shipped.game_of(name), game.name)]:
        nearest = max(names, key=lambda name: game.name.startswith(shipped.game_of(name)))  # Caro's, for caro11
        yield import_agent(registry, nearest).checkpoint


def _fits(registry: Registry, game: Game, checkpoint: Checkpoint) -> bool:
    try:
        return not load_network(registry, game, checkpoint)[0].recipe.network.model
    except ZeroError:
        return False
