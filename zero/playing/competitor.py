"""An agent in a game that is not rated: it varies its opening, heeds a clock, and ends a game of Go as people do."""

import gc
import secrets
import time
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from zero.games.game_node import GameNode
from zero.games.standards import is_go
from zero.players.analysis import Analysis, analysis_of
from zero.players.player import RESIGN, Choice
from zero.players.spec import TimedSpec
from zero.players.timed import choice_of, think
from zero.playing.agent import ReadyAgent
from zero.playing.go_referee import assessment_of
from zero.playing.go_turns import forgetting_a_pass, passes_in_a_row
from zero.search.puct import Search
from zero.search.summary import ROOT

OPENING_PLIES = 8
NEAR_VALUE = 0.05  # a move is near-equal if its value is this close to the best, in units of the largest return,
NEAR_VISITS = 0.1  # and it has at least this share of the best move's visits
NEAR_POLICY = 0.3  # without search, if its probability is at least this share of the best move's
HOPELESS = -0.8  # the agent resigns only below this value
_TIME_TO_SPARE = 3  # a fixed-size search is used only if it fits this many times into the time for a move
_SHORTEST_WATCHED = 0.05  # seconds


@dataclass(frozen=True)
class PlayOptions:
    seed: int = 0  # for the choice among near-equal opening moves
    passes: bool = True  # in Go, pass back once the result is settled. If False, first capture the dead stones.
    resigns: bool = True  # in Go, resign a hopeless game

    @staticmethod
    def of(seed: int | None, passes: bool = True, resigns: bool = True) -> "PlayOptions":
        return PlayOptions(secrets.randbits(32) if seed is None else seed, passes, resigns)


class Competitor:
    def __init__(self, agent: ReadyAgent, play_options: PlayOptions) -> None:
        self.agent, self.play_options = agent, play_options
        self._usual_seconds = 0.0  # a decaying maximum of the time that the agent's own player takes

    def compile(self, node: GameNode) -> None:
        """Compile everything that a game without a clock needs. `node` is any unfinished position."""
        if isinstance(self.agent.spec, TimedSpec):
            self.search(node)
        elif not self.agent.spec.is_external:
            self.agent.choose(node)
        if assessment_of(node):
            forgetting_a_pass(node.after(node.game.num_moves - 1))

    def warm_up(self, node: GameNode) -> None:
        """Prepare an engine, so that no clock pays for compiling, or for garbage collection of JAX's imports."""
        self.compile(node)
        if self.agent.anytime and not isinstance(self.agent.spec, TimedSpec):
            self.search(node)
            self._choose_as_usual(node)  # to know how long that takes
        gc.freeze()

    def next_game(self) -> None:
        self.play_options = replace(self.play_options, seed=self.play_options.seed + 1)

    def advise(self, node: GameNode) -> Analysis:
        """An analysis for a person's hint, which treats a pass in Go as the agent's own play does."""
        if node.state.done:
            return self.agent.view(node)
        choice = _closing_pass(node) or self.agent.choose(forgetting_a_pass(node))
        return analysis_of(node.game, node.position, node.state, choice, self.agent.player.samples)

    def choose(self, node: GameNode, seconds: float | None = None, cleans_up: bool = False) -> Choice:
        """Choose a move within `seconds`. With `cleans_up`, capture all dead stones, and never resign."""
        steps = self.deliberate(node, seconds, cleans_up)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            return end.value

    def deliberate(
        self, node: GameNode, limit: float | None, cleans_up: bool = False, is_watched: bool = False
    ) -> Generator[Search, None, Choice]:
        """As `choose`, but a timed search is yielded after each batch.

        Only a timed search can be watched, so `is_watched` replaces a fixed-size search with a timed one as long.
        """
        started, passing = time.monotonic(), node.game.num_moves - 1
        must_capture = (cleans_up or not self.play_options.passes) and _has_stones_to_capture(node)
        if not must_capture and (choice := _closing_pass(node)):
            return choice
        if (seconds := self._timed_search(limit)) is None and is_watched:
            seconds = max(self._usual_seconds, _SHORTEST_WATCHED)
        if seconds is None:
            choice = self._choose_as_usual(forgetting_a_pass(node))
        else:
            yield from think(search := self.search(node), started + seconds)
            choice = choice_of(search)
        if must_capture and choice.move == passing and choice.policy[:passing].any():
            return choice._replace(move=choice.policy[:passing].argmax())
        if self.play_options.resigns and not cleans_up and _is_hopeless(node, choice):
            return choice._replace(move=RESIGN)
        is_opening = len(node.moves) < OPENING_PLIES and not node.fen
        if is_opening and node.game.seats > 1 and not self.agent.player.stochastic:
            rng = np.random.default_rng([self.play_options.seed, len(node.moves)])
            return choice._replace(move=rng.choice(_near_equal(node, choice)))
        return choice

    def search(self, node: GameNode) -> Search:
        """Start an anytime search, which reuses the subtree of the previous search where it can."""
        player = self.agent.anytime
        assert player
        search = player.start(forgetting_a_pass(node).state, node.history, np.random.default_rng(0))
        player.keep(node.history, [search.root])
        return search

    def _timed_search(self, limit: float | None) -> float | None:
        """Seconds for a timed search, or None to let the agent's own player choose. The user's budget still applies."""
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


def _closing_pass(node: GameNode) -> Choice | None:
    """A pass that ends a game of Go, if the opponent has passed and it is settled.

    A weak agent may never settle it. So it also passes back at the second pass in a row if it leads, and at the third
    unless the board is still nearly empty.
    """
    if not ((passes := passes_in_a_row(node)) and (assessment := assessment_of(node))):
        return None
    passing, value = node.game.num_moves - 1, assessment.count.returns[node.state.seat]
    if assessment.is_settled or (passes > 1 and value > 0) or (passes > 2 and assessment.is_filled):
        return Choice(passing, value, np.eye(passing + 1, dtype=np.float32)[passing])
    return None


def _has_stones_to_capture(node: GameNode) -> bool:
    assessment = assessment_of(node)
    return bool(assessment and (assessment.count.stones[assessment.count.dead] != node.state.seat).any())


def _is_hopeless(node: GameNode, choice: Choice) -> bool:
    assessment = assessment_of(node) if choice.value < HOPELESS * node.game.return_unit else None
    return bool(assessment and assessment.is_hopeless(int(node.state.seat)))


def _near_equal(node: GameNode, choice: Choice) -> list[int]:
    """The moves that are about as good as the chosen one. A pass is never picked at random."""
    best, tree, game = int(choice.move), choice.tree, node.game
    if tree is None:
        near = np.flatnonzero(choice.policy >= NEAR_POLICY * choice.policy.max()).tolist()
    else:
        tried = tree.children(ROOT, first=best)
        near = [
            int(tree.move[n])
            for n in tried
            if tree.value[n] >= tree.value[tried[0]] - NEAR_VALUE * game.return_unit
            and tree.visits[n] >= NEAR_VISITS * tree.visits[tried[0]]
        ]
    return [best] if best not in near or (is_go(game) and game.num_moves - 1 in near) else sorted(near)
