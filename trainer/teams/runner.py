"""The runner for several learners in the same games. Each moves for its own seats, and learns from those moves."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast, final

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from zero.games.game import State
from zero.networks.network import Network
from zero.runtime.devices import SHARED, SPLIT
from zero.search.gumbel import PolicyOutput
from zero.storage.weights import to_arrays
from zero.trainer.algorithms.learner import Counters, Learner, LearnerState, ModelFree
from zero.trainer.runner import Runner, Snapshot, StepReport, memory, shards
from zero.trainer.runner.compiled import ACT, BY_SLOT, CompiledLearner, as_floats, on_this_device
from zero.trainer.runner.summary import checked_play, summarise
from zero.trainer.selfplay import Transition, explore, play_move, stacked

_RECENT_GAMES = 256


def moves_per_step(members: Sequence[CompiledLearner]) -> int:
    """A step ends when each learner has ended one of its own, so nothing is half done when it is saved."""
    return math.lcm(*(each.learner.moves_per_step for each in members))


def member_at(seat: Any, slot: Any, members: int) -> Any:
    """Seats rotate from each slot to the next, so every learner has every seat equally often."""
    return (seat + slot) % members


@final
class TeamRunner(Runner):
    """Its state is a learner's for each member, all with the same games."""

    def __init__(self, members: Sequence[CompiledLearner], labels: Sequence[str]) -> None:
        self._members, self._labels, self._game, self._devices = members, labels, members[0].game, members[0].devices
        self._playing = self._devices.compile(self._play, (SHARED, SPLIT, SHARED), (SPLIT, BY_SLOT, SHARED))
        self._states: list[LearnerState] = []
        slots, seats = np.arange(members[0].settings.parallel_games), np.arange(self._game.seats)
        self._seating = member_at(seats[None], slots[:, None] % (len(slots) // self._devices.count), len(members))
        self._earned = np.zeros(self._seating.shape)  # [slots, seats]
        self._returns: deque[list[float]] = deque(maxlen=_RECENT_GAMES)  # each member's for a seat, and the sum of all

    @property
    def learner(self) -> Learner:
        return self._members[0].learner

    def iterations(self, steps: int, games: float) -> float:
        return self.learner.iterations(steps * (moves_per_step(self._members) // self.learner.moves_per_step), games)

    def prepare(self, rating: bool) -> memory.Memory:
        return memory.checked_for_updates(self._members, rating)

    def begin(self, network: Network | None = None, opponents: tuple[Network | None, ...] = ()) -> None:
        self._states = [each.init(network) for each in self._members]

    def restore(self, folder: Path) -> None:
        self._states = shards.restore(folder, [each.template() for each in self._members])
        self._earned[:] = np.nan  # in the games that began before

    def step(self, step: int, progress: float) -> StepReport:
        """It waits for each program's result. With several in flight, CPU devices can wait for each other for ever."""
        states, count = self._states, moves_per_step(self._members)
        unstored: list[list[Transition]] = [[] for _ in states]
        played, losses = [], []
        for move in range(step * count, (step + 1) * count):
            networks = [each.network for each in states]
            games, views, summary = self._playing(networks, states[0].games, self._members[0].counters(move, progress))
            played.append(checked_play(self._game, summary))
            self._record_returns(np.asarray(views[0].rewards)[0], played[-1].done[0])
            for number, (label, member) in enumerate(zip(self._labels, self._members, strict=True)):
                states[number] = states[number]._replace(games=games)
                unstored[number].append(views[number])
                if len(unstored[number]) == member.learner.moves_per_step:
                    own_step = move // member.learner.moves_per_step
                    stored = member.store(states[number], unstored[number], member.counters(own_step, progress))
                    states[number], new = member.update(stored, own_step, progress)
                    losses += [{f"{label}.{name}": value for name, value in each.items()} for each in as_floats(new)]
                    unstored[number] = []
        return StepReport(played, losses, [self._mean_returns()])

    def snapshots(self) -> list[Snapshot]:
        both = zip(self._members, self._states, strict=True)
        return [Snapshot(member.learner.network_spec, to_arrays(state.network)) for member, state in both]

    def save(self, folder: Path) -> None:
        shards.save(folder, self._devices, self._states)

    def _play(self, networks: list[Network], games: State, counters: Counters) -> tuple[State, list[Transition], Array]:
        """One move in every slot, and that move as each member has seen it."""
        counters = on_this_device(counters)
        step_key, *keys = jax.random.split(counters.key(ACT, counters.step), 1 + len(networks))
        mover = member_at(games.seat, jnp.arange(len(games.seat)), len(networks))
        outputs, moves = list[PolicyOutput](), jnp.zeros_like(games.seat)
        for number, (member, network) in enumerate(zip(self._members, networks, strict=True)):
            own_key, coin_key, move_key = jax.random.split(keys[number], 3)
            output, epsilon = cast(ModelFree, member.learner).choose(network, games, own_key, counters)
            outputs.append(output)
            moves = jnp.where(mover == number, explore(output.move, epsilon, games.legal, coin_key, move_key), moves)
        after, played = play_move(self._game, lambda *_: outputs[0]._replace(move=moves), games, step_key)
        views = [
            played._replace(
                policy=output.policy,
                values=jax.vmap(jnp.roll)(output.values, games.seat),
                by_learner=mover == number,
                bootstrap=(mover == number) & (moves != output.move),
            )
            for number, output in enumerate(outputs)
        ]
        return after, list(map(stacked, views)), summarise(networks, stacked(played))

    def _record_returns(self, rewards: np.ndarray, done: np.ndarray) -> None:
        self._earned += rewards
        rows = done & np.isfinite(self._earned[:, 0])
        earned, seating = self._earned[rows], self._seating[rows]
        means = [earned.mean(axis=1, where=seating == number) for number in range(len(self._members))]
        self._returns.extend(np.column_stack([*means, earned.sum(axis=1)]).tolist())
        self._earned[done] = 0

    def _mean_returns(self) -> dict[str, float]:
        names = [f"{label}.mean_return" for label in self._labels] + ["summed_return"] * (not self._game.zero_sum)
        return dict(zip(names, np.mean(self._returns, axis=0).tolist(), strict=False)) if self._returns else {}
