"""`--opponent`: finding the registered agents that a learner plays against."""

from collections.abc import Sequence
from contextlib import suppress

from zero.errors import UsageError
from zero.games.game import Game
from zero.networks.network import Network
from zero.players.build import check_can_play
from zero.players.loading import load_network, load_rung
from zero.players.parse import is_rung, parse_player
from zero.players.spec import CheckpointSpec, PlayerDefaults, RungSpec, TimedSpec
from zero.registry import Registry
from zero.registry.identities import player_name
from zero.registry.names import name_key
from zero.registry.records import Run
from zero.runtime import usercode
from zero.storage.manifest import Opponent
from zero.trainer.saving.resume import cannot_continue


def find_opponents(
    registry: Registry, game: Game, typed: Sequence[str], sims: int, run: Run | None
) -> tuple[tuple[Opponent, ...], tuple[Network | None, ...]]:
    """Who they are, and for a new run their weights."""
    if typed and game.seats == 1:
        raise UsageError(f"{game.name} is for one player, so there is no seat for --opponent.")
    if run is None:
        found = [_load(registry, game, each, sims) for each in typed]
        return tuple(opponent for opponent, _ in found), tuple(network for _, network in found)
    against = run.info.opponents
    # `best` may mean another agent by now, so the same words count as the same opponent.
    known = [{_key(each.agent), _key(each.typed)} for each in against]
    asked = set(map(_key, typed))
    if asked and not (all(asked & names for names in known) and asked <= set().union(*known)):
        theirs = " and ".join(each.agent for each in against) or "itself"
        raise UsageError(
            f"{run.name} plays against {theirs}. Leave out --opponent, or start a run with another --name."
        )
    return against, ()


def reload_opponents(registry: Registry, game: Game, run: Run) -> tuple[Network | None, ...]:
    """For a run that has no resume state, which would hold their weights whatever had become of the agents."""
    networks, sims = [], run.info.config.get("opponent_sims", 0)
    for each in run.info.opponents:
        found = None
        with suppress(UsageError):
            found, network = _load(registry, game, each.typed if is_rung(each.typed) else each.agent, sims)
        if found is None or found.sha256 != each.sha256:
            raise cannot_continue(registry, run, f"its opponent {each.agent} is not in this home")
        networks.append(network)
    return tuple(networks)


def _load(registry: Registry, game: Game, typed: str, sims: int) -> tuple[Opponent, Network | None]:
    spec, typed = parse_player(registry, typed, game.name, PlayerDefaults(sims)), "".join(typed.split())
    if spec.is_external:
        raise UsageError(
            "An outside engine or a bot is too slow to train against. Name an agent, rung:K, random or rollout:N."
        )
    if isinstance(spec, TimedSpec):
        raise UsageError("An opponent moves inside compiled code, which has no clock. Give it sims in place of time.")
    check_can_play(game, spec)
    if isinstance(spec, RungSpec) and (rung := spec.rung).network:
        manifest, network = load_rung(registry, game, spec)
        name = player_name(spec.name, f"{rung.epsilon}% random" * bool(rung.epsilon), sims=rung.sims)
        return Opponent(name, typed, rung.network, manifest.run.searches, manifest.recipe), network
    if not isinstance(spec, CheckpointSpec):
        return Opponent("random" if isinstance(spec, RungSpec) else spec.name, typed), None
    manifest, network = load_network(registry, game, spec.checkpoint)
    return Opponent(spec.name, typed, spec.checkpoint.sha256, manifest.run.searches, manifest.recipe), network


def _key(text: str) -> str:
    return name_key("".join(text.split()))


def located_opponent(registry: Registry, game: Game, opponent: Opponent) -> Opponent:
    """With the path of its network, if that is a user's class."""

    def locate(kind: str) -> str:
        if not usercode.split(kind):
            return kind
        run = next((each.run for each in registry.runs.checkpoints() if each.sha256 == opponent.sha256), None)
        return registry.sources.own_code(run.info).reference if run else registry.sources.locate(kind)

    return opponent.with_network_at(game.name, locate)
