"""The whole study: find an agent for each game, play its levels from the start, and compare the games."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from msgspec.structs import asdict, replace

from zero.arena.matches import ScheduledGame, seatings
from zero.arena.rating.mean_return import mean_of
from zero.boards.layout import board_view
from zero.errors import UsageError
from zero.games.game import Game
from zero.games.game_node import GameNode
from zero.players.build import build_player, check_can_play, network_of
from zero.players.compiled import batch_size
from zero.players.player import Player
from zero.players.rules import open_game, rules_of
from zero.players.spec import AnchorSpec, CheckpointSpec, ExportSpec, PlayerSpec
from zero.recipes.encoded import standard_view
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.records import Rating, score
from zero.runtime import usercode
from zero.runtime.console import tell
from zero.runtime.devices import Devices, Platform, use_devices
from zero.storage.studies import Balance
from zero.studies.balance.agents import agent_at_hand, levels_of, named_agent, plays, trained_agent
from zero.studies.balance.first_moves import first_moves
from zero.studies.balance.games import Allowance, Played, SelfPlay, level_of
from zero.studies.balance.varied import VariedPlayer
from zero.studies.balance.verdict import Edges, fairest_of, seat_names, verdict_on
from zero.trainer.plan.request import Request

GAMES, FEWEST_GAMES, MOST_GAMES = 1600, 16, 100_000  # of each level
_FIRST_MOVE_GAMES = 512
MOST_VARIANTS = 16
_SECONDS, _SECONDS_OF_A_WEAKER_LEVEL = 30, 12  # for those games, unless their number is given
_AGAINST_RANDOM = 4  # times fewer games than the agent plays against itself, and at least 32
_MISSED_CHANCES = 5  # a move counts as unused if random play would have made it this often
_SECONDS_BETWEEN_LINES = 15


@usercode.pinned()
def study_balance(
    registry: Registry,
    typed_games: Sequence[str],
    agent: str | None = None,
    seconds: float | None = None,
    count: int | None = None,
    seed: int | None = None,
    platform: Platform | None = None,
    quiet: bool = False,
) -> list[Balance]:
    """`seconds` is the training of each game that `agent` does not play. `count` is the games of each level."""
    if count is not None and not FEWEST_GAMES <= count <= MOST_GAMES:
        raise UsageError(f"--games must be from {FEWEST_GAMES} to {MOST_GAMES:,}, not {count}.")
    typed = {game_name(registry, each): each for each in typed_games}
    if not 1 <= len(typed) <= MOST_VARIANTS:
        raise UsageError(f"Name from 1 to {MOST_VARIANTS} games, as in: zero balance go9,komi=0.5 go9,komi=7.5")
    requests = [Request(each, seconds=seconds, platform=platform) for each in typed.values()]
    devices = use_devices(platform)
    games = [open_game(registry, name, each) for name, each in typed.items()]
    if alone := next((game for game in games if game.seats == 1), None):
        raise UsageError(
            f"{alone.name} is for one player, so it has no seats to compare. `zero arena` rates its agents."
        )
    named = [None if agent is None else named_agent(registry, agent, typed[game.name], game) for game in games]
    balances, rng = [], np.random.default_rng(seed)
    for game, request, given in zip(games, requests, named, strict=True):
        top = given or (None if seconds else agent_at_hand(registry, game))
        if top is None or not plays(top, game):
            top = trained_agent(registry, game, request, given, quiet)
        check_can_play(game, top)
        with registry.using_weights(game.name):
            balances.append(_measure(registry, SelfPlay(game, rng, _Progress(game, top, quiet)), devices, top, count))
        registry.sources.remember(registry.sources.locate(game.name, request.game))
        registry.studies.save(rules_of(game), balances[-1])
    if len(balances) > 1:
        fairest, sentence = fairest_of(balances)
        balances = [replace(each, comparison=sentence, fairest=fairest and each is fairest) for each in balances]
        for game, balance in zip(games, balances, strict=True):
            registry.studies.save(rules_of(game), balance)
    registry.database.snapshot()
    return balances


def _measure(registry: Registry, table: SelfPlay, devices: Devices, top: PlayerSpec, count: int | None) -> Balance:
    game, specs, by_level = table.game, levels_of(registry, top), list[list[Played]]()

    def allowance(seconds: float, games: int = GAMES) -> Allowance:
        return Allowance(count or games, math.inf if count else seconds, 4 * batch_size(devices), bool(count))

    for spec in specs[:-1]:
        with closing(build_player(registry, game, devices, spec)) as player:
            by_level.append(table.from_the_start(VariedPlayer(game, player), allowance(_SECONDS_OF_A_WEAKER_LEVEL)))
    agent = top.untimed if isinstance(top.untimed, CheckpointSpec | ExportSpec) else None
    with closing(build_player(registry, game, devices, top)) as player:
        by_level.append(free := table.from_the_start(varied := VariedPlayer(game, player), allowance(_SECONDS)))
        unused = np.flatnonzero((varied.played == 0) & (varied.expected >= _MISSED_CHANCES))
        unused = unused[np.argsort(-varied.expected[unused], kind="stable")]
        view = network_of(registry, game, agent)[0] if agent and not agent.is_external else standard_view(game)
        openings = first_moves(table, view, varied, free, allowance(_SECONDS, _FIRST_MOVE_GAMES))
        random = build_player(registry, game, devices, AnchorSpec())
        against_random = _score(table, varied, random, max(32, len(free) // _AGAINST_RANDOM))

    levels = [level_of(game, spec.name, played) for spec, played in zip(specs, by_level, strict=True)]
    edges, names = [Edges.of(played) for played in by_level], seat_names(game)
    distinct = len({(each.moves, each.seed * game.chance) for each in free})
    verdict, settled = verdict_on(names, levels[-1], edges, against_random, distinct)
    pieces = board.pieces(GameNode.start(game).state).reshape(board.shape) if (board := board_view(game)) else None
    cost = agent and (agent.checkpoint if isinstance(agent, CheckpointSpec) else agent.contents.checkpoint).cost
    ancestors = agent.info.ancestors if agent else ()
    return Balance(
        **asdict(levels[-1]),
        game=game.name,
        openings=openings,
        verdict=verdict,
        edge=float(edges[-1].means.max()),
        edge_margin=float(edges[-1].margins[edges[-1].leader]),
        favours=edges[-1].favours,
        settled=settled,
        levels=levels,
        score_against_random=against_random.strength,
        distinct_games=distinct,
        endings={ending: n / len(free) for ending, n in Counter(each.ending for each in free).most_common()},
        unused_moves=[game.move_names[move] for move in unused],
        seat_names=names,
        board=None if pieces is None else np.where(pieces < 0, -1, pieces % game.seats).tolist(),
        train_seconds=cost.seconds if cost else None,
        parent=ancestors[0].agent if ancestors else None,
        inherited_seconds=sum(each.cost.seconds for each in ancestors) if ancestors else None,
    )


def _score(table: SelfPlay, player: Player, other: Player, games: int) -> Rating:
    """The share of points that the player's seats take from the other's."""
    every = seatings((0, 1), table.game.seats)
    seeds = table.seeds(max(2, games // len(every)))
    scheduled = [ScheduledGame(seats, (), seed) for seed in seeds for seats in every]
    points = [
        score(played.returns[a], played.returns[b])
        for game, played in zip(scheduled, table.play([player, other], scheduled), strict=True)
        for a, b in np.argwhere(np.less.outer(game.players, game.players))
    ]
    return mean_of(np.reshape(points, (len(seeds), -1)).mean(axis=1), 0.5)


class _Progress:
    def __init__(self, game: Game, agent: PlayerSpec, quiet: bool) -> None:
        self._told = math.inf if quiet else time.monotonic()
        if not quiet:
            tell(f"Playing {game.name} from its start, with {agent.name} and weaker players.")

    def __call__(self, games: int) -> None:
        if time.monotonic() - self._told > _SECONDS_BETWEEN_LINES:
            self._told = time.monotonic()
            tell(f"{games:,} games played...")
