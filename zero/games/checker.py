"""`zero check`: seeded random games that look for the usual mistakes in a game's rules."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple, cast

import jax
import numpy as np
from msgspec import Struct

from zero.errors import BrokenCode
from zero.games.batch import GameBatch, HostRules, in_batches, raise_failure, take
from zero.games.game import Game, State
from zero.runtime.clock import awake_seconds

DEFAULT_GAMES = 64
_TOLERANCE = 1e-4


class Fault(Struct, frozen=True):
    kind: str  # error, seat, no-move, candidates, observation, rewards, symmetry, randomness or endless
    problem: str
    position: str  # where the fault shows, as a positions file has it


class Report(Struct, frozen=True):
    """Fields may be added, never renamed."""

    game: str
    ok: bool
    faults: list[Fault]
    games: int = 0  # played to their end
    mean_plies: float | None = None
    capped_games: int = 0
    notes: tuple[str, ...] = ()
    structure: tuple[str, ...] = ()  # what training would find in the game, in words
    move_microseconds: dict[str, float] = {}  # by method of the rules, the slowest first


class _View(NamedTuple):
    """What the checker compares, for a batch of games."""

    observation: np.ndarray
    legal: np.ndarray
    candidates: np.ndarray
    seat: np.ndarray
    rewards: np.ndarray
    done: np.ndarray
    capped: np.ndarray


class _Replica(NamedTuple):
    """A replay of each game with other seeds or under a symmetry, which must look the same as the original."""

    kind: str
    problem: str
    start: int = 0  # added to the seed of the start
    later: int = 0  # added to the seed of the moves
    symmetry: int = 0
    must_differ: bool = False  # if true, the replay must differ somewhere instead


def check_game(game: Game, games: int = DEFAULT_GAMES, seed: int = 0, seconds: float = math.inf) -> Report:
    """The games go on side by side, so each kind of fault comes with the shortest line that showed it. After so many
    `seconds` of play, they are left unfinished."""
    checker = _Checker(game, games, seed)
    try:
        with cast(HostRules, game).playing_anew() if game.on_host else nullcontext():
            checker.play(seconds)
    except BrokenCode as error:
        checker.faults["error"] = Fault("error", error.problem, error.position or "-")
    faults, plies = list(checker.faults.values()), checker.lengths
    mean = float(np.mean(plies)) if plies else None
    return Report(game.name, not faults, faults, len(plies), mean, checker.capped, tuple(checker.notes))


class _Checker:
    def __init__(self, game: Game, games: int, seed: int) -> None:
        self.game, self.games, self.rng = game, games, np.random.default_rng(seed)
        self.faults: dict[str, Fault] = {}
        self.lengths: list[int] = []
        self.capped, self.notes = 0, list[str]()
        self.replicas = list(self._replicas())

    def _replicas(self) -> Iterator[_Replica]:
        game = self.game
        yield _Replica(
            "randomness",
            "The same moves gave two different positions. Something random is at work, or copies share their state, "
            "or a new game keeps something of the last. "
            "A Python game with dice declares `chance = True` and draws from `random` or `numpy.random`.",
        )
        if not game.chance:
            yield _Replica("randomness", "The position depends on the random key, but `chance` is False.", 1, 1)
            for number in range(1, len(game.symmetries.cells)):
                problem = f"Symmetry {number} does not commute with moves: the mirrored game is not this one's image."
                yield _Replica("symmetry", problem, symmetry=number)
            return
        if len(game.symmetries.cells) > 1:
            self.notes.append("Symmetries are not checked in a game of chance.")
        if not game.chance_is_assumed:
            problem = (
                "`chance` is True, but other seeds give the same games. Draw from the key of `play` or, in Python, "
            )
            yield _Replica("randomness", problem + "from `random`: not from a generator of your own.", 1, 1, 0, True)
        if not game.hidden_information:
            yield _Replica(
                "randomness",
                "Two games that looked alike went apart on the same roll, so the state holds something unseen that "
                "search would use. Draw each roll when it happens, or declare `hidden_information = True`.",
                start=1,
            )

    def play(self, seconds: float) -> None:
        """Row `n * games + i` is game `i` as replica `n` plays it, after the game itself at `n = 0`."""
        game, games, every = self.game, self.games, [_Replica("", ""), *self.replicas]
        seeds = 2 * self.rng.choice(max(1000, games), games, replace=False)
        starts = np.hstack([seeds + each.start for each in every])
        batch = self.batch = GameBatch(game, len(every) * games, starts, checked=False)
        batch.seeds = np.hstack([seeds + each.later for each in every]).astype(np.uint32)
        mirrored = np.argsort(game.symmetries.moves)[[each.symmetry for each in every]]
        live, followed, idle = np.arange(games), np.ones((len(every), games), bool), list[int]()
        deadline = math.inf
        while len(live):
            if awake_seconds() > deadline:
                return
            rows = np.arange(len(every))[:, None] * games + live[None]
            views = in_batches(lambda states: _view(game, states), take(batch.states, rows.ravel()), 64)
            raise_failure(game)
            views = jax.tree.map(lambda x, shape=rows.shape: x.reshape(shape + x.shape[1:]), views)
            own, start = take(views, 0), not batch.moves[live[0]]
            sound = np.ones(len(live), bool)
            for kind, wrong, problem in self._mistakes(own, batch.returns[live], start):
                sound &= ~self._blame(kind, live, wrong, problem)
            for number, replica in enumerate(self.replicas, 1):
                looks, rest = self._differences(own, take(views, number), replica.symmetry)
                if replica.must_differ:
                    followed[number, live[looks | rest]] = False
                elif start and (replica.symmetry or (replica.start and game.chance)):
                    followed[number, live[looks | (rest & game.chance)]] = False  # another start, so another game
                    if replica.symmetry and looks.all():
                        self.notes.append(f"Symmetry {replica.symmetry} changes the start, so it is not checked.")
                differs = (looks | rest) & followed[number, live] & sound
                sound &= ~self._blame(replica.kind, live, differs, replica.problem)

            self._show(batch, live, own.done)
            self.lengths += batch.states.ply[live[own.done]].tolist()
            self.capped += int(own.capped.sum())
            idle += live[own.capped & (np.ptp(batch.returns[live], axis=1) == 0)].tolist()
            going = sound & ~own.done
            live, rows, legal = live[going], rows[:, going], own.legal[going]
            if len(live):
                moves = mirrored[:, np.argmax(legal * (1 + self.rng.random(legal.shape)), axis=1)]
                before = jax.tree.map(np.copy, take(batch.states, live[0]))
                batch.play(rows[followed[:, live]], moves[followed[:, live]])
                game.describe_move(take(batch.states, live[0]), before, int(moves[0, 0]), 0)
            deadline = min(deadline, awake_seconds() + seconds)  # counted from when all is compiled
        for replica, alike in zip(every, followed, strict=True):
            if replica.must_differ and alike.all() and not self.faults:
                self.faults[replica.kind] = Fault(replica.kind, replica.problem, batch.position(0))
        if game.seats > 1 and 2 * len(idle) > games:
            problem = f"{len(idle)} of {games} games reached max_plies = {game.max_plies} with no result."
            self.faults["endless"] = Fault("endless", problem, batch.position(idle[0]))

    def _show(self, batch: GameBatch, live: np.ndarray, done: np.ndarray) -> None:
        """Ask for what a person would be shown, so that a user's method that fails gives its warning now."""
        for row in dict.fromkeys([live[0], *live[done]]):
            state = take(batch.states, row)
            self.game.picture(state)
            self.game.piece_kinds(state)
            self.game.caption(state)
            self.game.describe(state, int(state.seat))
            for move in np.flatnonzero(~state.legal & ~state.done)[:1].tolist():
                self.game.why_illegal(state, move)
            if state.done:
                self.game.ending(state)
                self.game.summary(state)

    def _mistakes(self, seen: _View, returns: np.ndarray, start: bool) -> Iterator[tuple[str, np.ndarray, str]]:
        game, live = self.game, ~seen.done
        yield "seat", live & ((seen.seat < 0) | (seen.seat >= game.seats)), f"`seat` is not from 0 to {game.seats - 1}."
        yield "seat", (seen.seat != 0) & start, "Seat 0 must move first."
        yield "no-move", seen.done & start, "The game is over before it starts."
        stuck = live & ~seen.legal.any(axis=1)
        yield "no-move", stuck, "There is no legal move, though the game is not over. End it, or add a pass."
        odd = ~seen.candidates.any(axis=1) | (seen.candidates & ~seen.legal).any(axis=1)
        yield "candidates", live & ~stuck & odd, "`candidates` must be legal moves, and at least one."
        finite = np.isfinite(seen.observation.reshape(len(live), -1)).all(axis=1)
        yield "observation", live & ~finite, "The observation holds a number that is not finite."
        yield "rewards", ~np.isfinite(seen.rewards).all(axis=1), "A reward is not finite."
        if game.zero_sum:
            uneven = seen.done & (np.abs(returns.sum(axis=1)) > _TOLERANCE * (1 + np.abs(returns).sum(axis=1)))
            yield "rewards", uneven, "The seats' returns do not add up to 0. Mend them, or declare `zero_sum = False`."
        beyond = (np.abs(returns) > game.max_return * (1 + _TOLERANCE)).any(axis=1)
        yield "rewards", beyond, f"A return passes max_return = {game.max_return:g}. Declare a larger one, or math.inf."

    def _differences(self, own: _View, other: _View, symmetry: int) -> tuple[np.ndarray, np.ndarray]:
        """Where the observations differ, and where anything else does."""
        cells, moves = (table[symmetry] for table in self.game.symmetries)
        count = len(own.done)

        def differ(a: np.ndarray, b: np.ndarray) -> np.ndarray:
            return np.asarray(~np.isclose(a.reshape(count, -1), b.reshape(count, -1), equal_nan=True).all(axis=1))

        looks = differ(own.observation.reshape(count, len(cells), -1)[:, cells], other.observation)
        choices = differ(own.legal[:, moves], other.legal) | differ(own.candidates[:, moves], other.candidates)
        results = differ(own.rewards, other.rewards) | (own.done != other.done)
        return looks & ~own.done, results | (~own.done & (choices | (own.seat != other.seat)))

    def _blame(self, kind: str, rows: np.ndarray, wrong: np.ndarray, problem: str) -> np.ndarray:
        if wrong.any():
            self.faults.setdefault(kind, Fault(kind, problem, self.batch.position(rows[wrong][0])))
        return wrong


def _view_one(game: Game, state: State) -> _View:
    parts = (game.observe(state), state.legal, game.candidates(state), state.seat, state.rewards, state.done)
    return _View(*parts, state.done & game.capped(state))  # type: ignore[arg-type]


_view = jax.jit(jax.vmap(_view_one, (None, 0)), static_argnums=0)
