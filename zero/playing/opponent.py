"""How an agent conducts a game that is not rated: it varies its opening, and ends a game of Go as people do."""

import gc
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import jax
import numpy as np

from zero.games.game import State
from zero.games.game_node import GameNode
from zero.games.standards import is_go
from zero.players.player import RESIGN, Choice
from zero.players.spec import TimedSpec
from zero.players.timed import choice_of, think
from zero.playing.agent import ReadyAgent
from zero.playing.go_referee import judgement_of
from zero.search.puct import Search
from zero.search.summary import ROOT

OPENING_PLIES = 8
NEAR_VALUE = 0.05  # a move is near-equal if its value is so close to the best one's, in units of the largest return,
NEAR_VISITS = 0.1  # and search has given it this share of that one's visits
NEAR_POLICY = 0.3  # without search, if it is this likely beside the best one
HOPELESS = -0.8  # it resigns only below this value
_TIME_TO_SPARE = 3  # a search with a set number of simulations must fit so often into the time for a move
_SHORTEST_WATCHED = 0.05  # seconds

_with_turn = jax.jit(lambda game, state, seat: game.with_turn(state, seat), static_argnums=0)


@dataclass(frozen=True)
class Conduct:
    seed: int = 0  # of its choice among near-equal opening moves
    passes: bool = True  # in Go, after a pass, once the result is settled. If not, it first captures the dead stones.
    resigns: bool = True  # in Go, when it is hopeless

    @staticmethod
    def of(seed: int | None, passes: bool = True, resigns: bool = True) -> "Conduct":
        return Conduct(secrets.randbits(32) if seed is None else seed, passes, resigns)


class Opponent:
    def __init__(self, agent: ReadyAgent, conduct: Conduct) -> None:
        self.agent, self.conduct = agent, conduct
        self._usual_seconds = 0.0  # that its own player took, at most

    def compile(self, node: GameNode) -> None:
        """All that it needs for a game without a clock."""
        self.search(node) if isinstance(self.agent.spec, TimedSpec) else self.agent.choose(node)
        judgement_of(node)

    def warm_up(self, node: GameNode) -> None:
        """For an engine, so that neither compiling nor a long garbage collection is ever on the clock."""
        self.compile(node)
        if self.agent.anytime and not isinstance(self.agent.spec, TimedSpec):
            self.search(node)
            self._choose_as_usual(node)  # to know how long that takes
        gc.freeze()

    def next_game(self) -> None:
        self.conduct = replace(self.conduct, seed=self.conduct.seed + 1)

    def choose(self, node: GameNode, seconds: float | None = None, cleans_up: bool = False) -> Choice:
        *_, choice = self.deliberate(node, seconds, cleans_up)
        assert isinstance(choice, Choice)
        return choice

    def deliberate(
        self, node: GameNode, seconds: float | None = None, cleans_up: bool = False, is_watched: bool = False
    ) -> Iterator[Search | Choice]:
        """Its search after each batch, if that is a timed one, and last its choice. `seconds` are a clock's limit.

        Only a timed search can be watched, so one then takes the place of its own, for as long as that would take.
        """
        started, game, passing = time.monotonic(), node.game, node.game.num_moves - 1
        cleans_up |= not self.conduct.passes
        must_capture, was_passed_to = False, node.moves[-1:] == (passing,)
        if (was_passed_to or cleans_up) and (judgement := judgement_of(node)):
            count = judgement.count
            must_capture = cleans_up and bool((count.dead & (count.stones != node.state.seat)).any())
            if was_passed_to and judgement.is_settled and not must_capture:
                result = count.returns[node.state.seat]
                yield Choice(passing, result, np.eye(game.num_moves, dtype=np.float32)[passing])
                return
            node = _as_if_nobody_had_passed(node)  # or search would take passing to count the dead stones as alive
        if (seconds := self._timed_search(seconds)) is None and is_watched:
            seconds = max(self._usual_seconds, _SHORTEST_WATCHED)
        if seconds is None:
            choice = self._choose_as_usual(node)
        else:
            search = self.search(node)
            yield from think(search, started + seconds)
            choice = choice_of(search)
        if must_capture and choice.move == passing and choice.policy[:passing].any():
            choice = choice._replace(move=choice.policy[:passing].argmax())
        elif self._gives_up(node, choice) and not cleans_up:
            choice = choice._replace(move=RESIGN)
        elif len(node.moves) < OPENING_PLIES and game.seats > 1 and not self.agent.player.stochastic:
            choice = self._varied(node, choice)
        yield choice

    def search(self, node: GameNode) -> Search:
        """One that can stop at any time. It goes on from the last, as far as that is of use."""
        player = self.agent.anytime
        assert player
        search = player.start(node.game, node.state, node.history, np.random.default_rng(0))
        player.keep(node.history, [search.root])
        return search

    def _timed_search(self, limit: float | None) -> float | None:
        """For how long. None if its own player is to choose. A budget that was asked for stays a limit too."""
        if isinstance(spec := self.agent.spec, TimedSpec):
            return spec.seconds if limit is None else min(spec.seconds, limit)
        if limit is None or self.agent.anytime is None:
            return None
        if not self.agent.has_own_budget:
            return limit
        return None if limit > _TIME_TO_SPARE * self._usual_seconds else min(limit, self._usual_seconds)

    def _choose_as_usual(self, node: GameNode) -> Choice:
        started = time.monotonic()
        choice = self.agent.choose(node)
        self._usual_seconds = max(time.monotonic() - started, 0.8 * self._usual_seconds)
        return choice

    def _gives_up(self, node: GameNode, choice: Choice) -> bool:
        judgement = self.conduct.resigns and choice.value < HOPELESS and judgement_of(node)
        return bool(judgement and judgement.is_hopeless(int(node.state.seat)))

    def _varied(self, node: GameNode, choice: Choice) -> Choice:
        best, tree = int(choice.move), choice.tree
        if tree is None:
            near = np.flatnonzero(choice.policy >= NEAR_POLICY * choice.policy.max()).tolist()
        else:
            tried = tree.children(ROOT, first=best)
            near = [
                int(tree.move[n])
                for n in tried
                if tree.value[n] >= tree.value[tried[0]] - NEAR_VALUE * min(1, node.game.max_return)
                and tree.visits[n] >= NEAR_VISITS * tree.visits[tried[0]]
            ]
        if best not in near or (is_go(node.game) and node.game.num_moves - 1 in near):
            return choice
        rng = np.random.default_rng([self.conduct.seed, len(node.moves)])
        return choice._replace(move=rng.choice(sorted(near)))


def with_turn(node: GameNode, seat: int) -> State:
    """For a Go that has that method."""
    return jax.tree.map(np.asarray, _with_turn(node.game, node.state, np.int32(seat)))


def _as_if_nobody_had_passed(node: GameNode) -> GameNode:
    """A side's own pass is forgotten when it is given the turn again."""
    if not hasattr(node.game, "with_turn"):
        return node
    seat = int(node.state.seat)
    return replace(node, state=with_turn(replace(node, state=with_turn(node, 1 - seat)), seat))
