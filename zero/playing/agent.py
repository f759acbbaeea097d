"""An agent that is ready to move, from the home folder or from those that come with zero."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zero import shipped
from zero.agents.analysis import Analysis, analysis_of
from zero.agents.checkpoints import build_network
from zero.agents.players import Choice, Player, check_sims, network_player
from zero.agents.tables import take
from zero.arena.engines import USUAL_TIMEOUT
from zero.arena.entrants import load_player
from zero.arena.loading import open_game
from zero.devices import Devices, Platform, use_devices
from zero.durations import format_duration
from zero.errors import UsageError
from zero.games.catalog import GAMES, base_name, canonical_name, make_game
from zero.games.game import Game
from zero.manifest import Cost, PastRating
from zero.playing.table import Table
from zero.registry import Registry
from zero.registry.names import name_key
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Checkpoint, Rating, scale_of
from zero.registry.selectors import find_agents
from zero.registry.standings import Ratings
from zero.sharing.archive import read_export


class Version(NamedTuple):
    """An agent's name, and a line that adds its strength and cost."""

    name: str
    label: str


@dataclass(frozen=True, eq=False)
class ReadyAgent:
    name: str
    sims: int
    label: str
    rules: Game
    player: Player
    versions: tuple[Version, ...]  # the checkpoints of its run, or else itself
    is_engine: bool = False

    def view(self, table: Table) -> Analysis:
        if table.state.done:
            return Analysis.finished(table.position, table.returns)
        return analysis_of(table.game, table.position, table.state, self.choose(table))

    def choose(self, table: Table) -> Choice:
        rng = np.random.default_rng(None if self.player.stochastic else 0)  # a search imagines the same rolls each time
        return take(self.player.act(table.game, take(table.state, None), [table.moves], rng), 0)

    def close(self) -> None:
        self.player.close()


def load_agent(
    registry: Registry,
    reference: str,
    game: str | None = None,
    sims: int = RATED_SIMS,
    platform: Platform | None = None,
    engine_timeout: float = USUAL_TIMEOUT,
    batched: bool = False,
) -> ReadyAgent:
    """Besides the usual references it takes a built-in game: the best agent for it, or else the one that zero ships.

    Unless it is `batched`, it is made for one position at a time, which saves searching a batch of padding.
    """
    check_sims(sims)
    key, devices = name_key(reference.strip()), use_devices(platform)
    run = registry.runs.named(key)
    is_taken = (run and run.status != "removed") or key in map(name_key, registry.runs.tags())
    if not is_taken and base_name(key).strip() in GAMES:
        _check_same_game(reference, canonical_name(key), game)
        game = canonical_name(key)
        has_own = any(each.run.game == game for each in registry.runs.playable())
        key = reference = game + shipped.SUFFIX if shipped.file_of(game + shipped.SUFFIX) and not has_own else "best"
    if not is_taken and shipped.file_of(key):
        agent = _shipped(key, game, sims, devices)
    else:
        agent = _registered(registry, reference, game, sims, devices, engine_timeout)
    if not (batched or agent.is_engine):
        agent.player.batch_size = devices.count
        start = Table.start(agent.rules)
        start.after(int(start.state.legal.argmax()))  # compiles the rules now, and not while a person waits for a reply
    return agent


def _registered(
    registry: Registry, reference: str, game: str | None, sims: int, devices: Devices, engine_timeout: float
) -> ReadyAgent:
    name, (agent,) = find_agents(registry, [reference], game)
    rules = open_game(registry, name, game)
    player = load_player(registry, rules, devices, agent, sims, engine_timeout)
    if (checkpoint := agent.checkpoint) is None:
        return ReadyAgent(agent.name, 0, agent.name, rules, player, (Version(agent.name, agent.name),), agent.is_engine)
    ratings, sims = Ratings(registry), checkpoint.run.sims(sims)
    versions = {each.id: _version(each, ratings, sims) for each in registry.runs.playable(checkpoint.run)}
    return ReadyAgent(agent.name, sims, versions[checkpoint.id].label, rules, player, (*versions.values(),))


def _shipped(name: str, game: str | None, sims: int, devices: Devices) -> ReadyAgent:
    """Straight from its file. In the home, it would become `latest` and `best`."""
    path = shipped.files()[name]
    contents, weights = read_export(path)
    manifest = contents.checkpoint
    _check_same_game(name, manifest.run.game, game)
    rules = make_game(manifest.run.game)
    player = network_player(devices, build_network(rules, manifest, manifest.network, weights, path), sims)
    label = _label(name, manifest.cost, Rating(), contents.ratings, sims, rules.seats)
    return ReadyAgent(name, sims, label, rules, player, (Version(name, label),))


def _check_same_game(reference: str, plays: str, asked: str | None) -> None:
    if asked and canonical_name(asked) != plays:
        raise UsageError(f"{reference} plays {plays}, not {canonical_name(asked)}. Leave out --game.")


def _version(checkpoint: Checkpoint, ratings: Ratings, sims: int) -> Version:
    name, rating, seats = checkpoint.name, ratings.of(checkpoint, sims), checkpoint.run.origin.seats
    return Version(name, _label(name, checkpoint.cost, rating, checkpoint.imported_ratings, sims, seats))


def _label(name: str, cost: Cost, here: Rating, history: tuple[PastRating, ...], sims: int, seats: int) -> str:
    scale = scale_of(seats)
    own = [past for past in history if (past.cost.iteration, past.sims) == (cost.iteration, sims)]
    if here.games:
        strength = f"{SCALE_TITLES[scale]} {here}"
    elif own:
        strength = f"{SCALE_TITLES[scale]} {Rating.recorded(own[0], scale)} where it was made"
    else:
        strength = "unrated" + f" at {sims} simulations" * (sims not in (0, RATED_SIMS))
    return f"{name}: {strength}, {format_duration(cost.seconds)} of training"
