"""`zero bench`: does this machine's device do all that zero asks of it, and how fast?"""

import signal
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from msgspec import Struct

from zero.arena.tournament import run_arena
from zero.errors import UsageError, ZeroError
from zero.games.batch import GameBatch, take
from zero.games.catalog import canonical_name
from zero.games.game import Game, State
from zero.networks.counting import count_flops
from zero.networks.network import Network, evaluate
from zero.players.loading import load_network
from zero.players.network import network_player
from zero.players.rules import load_game
from zero.registry import Registry
from zero.registry.records import RATED_SIMS, Checkpoint
from zero.runtime.clock import awake_seconds
from zero.runtime.devices import AXIS, SHARED, Devices, Platform, use_devices
from zero.search.gumbel import mask_logits
from zero.sharing.transfer import export_agent, import_agent
from zero.trainer.algorithms.alphazero import AlphaZero
from zero.trainer.algorithms.capacity import peak_flops
from zero.trainer.algorithms.growth import evaluations_per_position
from zero.trainer.monitoring.observer import Observer
from zero.trainer.plan import Plan
from zero.trainer.plan.request import Request
from zero.trainer.train import train
from zero.upkeep.checks import Finding, check_versions

_RUN, _FIXED_SIZE = "bench", {"max_blocks": 0, "max_channels": 0, "max_sims": 0}
_RATED_GAMES, _POSITIONS, _MOST_PLIES = 64, 64, 16
_POLICY_TOLERANCE = 1e-3  # about the rounding of one bfloat16 number
_MOST_ROUNDING = 0.02  # of a policy's probability, that bfloat16 may move
_VALUE_TOLERANCE, _LEAST_AGREEMENT = 0.01, 0.8  # rounding can tip a search's choice between near equals


class Bench(Struct, frozen=True):
    """Fields may be added, never renamed."""

    ok: bool
    checks: list[Finding]
    rates: dict[str, float]


def bench(
    game: str,
    platform: Platform | None,
    seconds: float,
    on_finding: Callable[[Finding], None] = lambda finding: None,
) -> Bench:
    """Run the checks in a temporary home. Each check needs those before it, so the first failure ends the bench."""
    with tempfile.TemporaryDirectory() as folder:
        checks = _Checks(Path(folder), game, use_devices(platform), seconds)
        on_finding(versions := check_versions())
        findings = [versions]
        of_a_run = (checks.train, checks.resume, checks.speed, checks.rate, checks.export)
        for check in (*of_a_run, checks.compare, checks.bfloat16):
            try:
                findings.append(Finding(check.__name__, True, check()))
            except Exception as error:  # whatever a new device throws belongs in the report
                findings.append(Finding(check.__name__, False, f"{type(error).__name__}: {error}"))
            on_finding(findings[-1])
            if not findings[-1].ok:
                break
    return Bench(all(each.ok for each in findings), findings, checks.rates)


class _Checks(Observer):
    """The bench's checks. Each returns a sentence on what it found, or raises."""

    def __init__(self, folder: Path, typed: str, devices: Devices, seconds: float) -> None:
        self._folder, self._typed, self._devices, self._seconds = folder, typed, devices, seconds
        self._registry = Registry(folder / "home")
        self._game = load_game(self._registry, canonical_name(typed), typed)
        if problem := AlphaZero.why_unsuitable(self._game):
            raise UsageError(f"The bench trains alphazero, which cannot learn {typed}: {problem}. Name another game.")
        self.rates: dict[str, float] = {}

    def started(self, plan: Plan, _: Any) -> None:
        self._learner = plan.compiled.learner

    def train(self) -> str:
        cost = self._train(iterations=1).cost
        self.rates["start_seconds"] = cost.seconds
        return (
            f"{self._game.name} on {self._devices.describe()}: {self._learner.size}, "
            f"{self._learner.settings.parallel_games} games at once, in {self._learner.dtype}. "
            f"The first iteration ended after {cost.seconds:.0f} s."
        )

    def resume(self) -> str:
        before = self._checkpoint.cost
        cost = self._train(seconds=before.seconds + self._seconds).cost
        if cost.positions <= before.positions or len(cost.segments) != 2:
            raise ZeroError("The run did not go on from where it had stopped.")
        return f"It went on to iteration {cost.iteration}, and has played {cost.games:,} games."

    def speed(self) -> str:
        metrics, settings = self._registry.runs.metrics(self._checkpoint.run), self._learner.settings
        rate = statistics.median(each["positions_per_second"] for each in metrics.values())
        flops = count_flops(self._learner.game, self._learner.network_spec)
        used = rate * evaluations_per_position(settings.sims, settings.reuse) * flops
        peak = self._devices.count * peak_flops(self._devices, self._learner.dtype)
        self.rates |= {"positions_per_second": rate, "gflops": used / 1e9, "peak_gflops": peak / 1e9}
        return (
            f"It plays and learns from {rate:,.0f} positions a second. That is {used / 1e9:,.0f} GFLOP/s, or "
            f"{used / peak:.1%} of the {peak / 1e9:,.0f} that a large matrix product reaches."
        )

    def rate(self) -> str:
        started, platform = awake_seconds(), self._devices.platform
        played = run_arena(self._registry, self._typed, [_RUN], games=_RATED_GAMES, platform=platform, seed=0)
        seconds = awake_seconds() - started
        own = next(row for row in played.standings if row.agent == self._checkpoint.name)
        return f"{played.new_games} games in {seconds:.0f} s, with compiling. Rating: {own.rating}."

    def export(self) -> str:
        path = export_agent(self._registry, self._checkpoint.name, self._folder).path
        import_agent(Registry(self._folder / "other"), path, self._typed)
        return "Another home imported the file, and its weights match their hash."

    def compare(self) -> str:
        """Compare the device's answers with the CPU's. With chance, search is left out: devices roll different dice."""
        game, one_core = self._learner.game, Devices(Mesh(np.array(jax.devices("cpu")[:1]), (AXIS,)))
        network, batch = load_network(self._registry, game, self._checkpoint)[1], _random_positions(game)
        live = np.flatnonzero(~batch.states.done)
        states, histories = take(batch.states, live), [batch.history(row) for row in live.tolist()]
        rng = np.random.default_rng(0)

        def answers(sims: int) -> list[Any]:
            players = (network_player(game, each, network, sims) for each in (self._devices, one_core))
            return [player.act(game, states, histories, rng) for player in players]

        here, there = answers(0)
        gap = np.abs(here.policy - there.policy).max()
        said = f"In {len(live)} positions, the policy is within {gap:.0e} of one CPU core's."
        agreement = 1.0
        if not game.chance:
            here, there = answers(RATED_SIMS)
            agreement = np.isclose(here.value, there.value, rtol=_VALUE_TOLERANCE, atol=_VALUE_TOLERANCE).mean()
            said += f" Search finds the same value in {agreement:.0%}."
        if not (gap <= _POLICY_TOLERANCE and agreement >= _LEAST_AGREEMENT):
            raise ZeroError(f"This device's results differ from the CPU's. {said}")
        return said

    def bfloat16(self) -> str:
        """Compare the network as an accelerator trains it with the one that is rated."""
        game, states = self._learner.game, _random_positions(self._learner.game).states
        network, live = load_network(self._registry, game, self._checkpoint)[1], take(states, ~states.done)

        def policy(dtype: Any, network: Network, states: State) -> jax.Array:
            return jax.nn.softmax(mask_logits(evaluate(game, network, states, dtype).logits, states.legal))

        programs = (self._devices.compile(partial(policy, each), SHARED, SHARED) for each in ("float32", "bfloat16"))
        exact, rough = (np.asarray(each(network, live)) for each in programs)
        moved, chosen = np.abs(exact - rough).sum(axis=1).mean() / 2, exact[np.arange(len(exact)), rough.argmax(axis=1)]
        same = np.isclose(chosen, exact.max(axis=1), rtol=_POLICY_TOLERANCE).mean()  # symmetric moves are tied
        said = f"Rounding moves {moved:.2%} of the policy on average, and keeps the best move in {same:.0%}."
        if not moved <= _MOST_ROUNDING:
            raise ZeroError(f"{said} Train with --set precision=float32.")
        return said

    def _train(self, **budget: Any) -> Checkpoint:
        request = Request(
            self._typed, _RUN, settings=_FIXED_SIZE, platform=self._devices.platform, rate=False, **budget
        )
        trained = train(self._registry, request, self)
        if trained.signal:
            signal.raise_signal(trained.signal)
        self._checkpoint = trained.checkpoint
        return self._checkpoint


def _random_positions(game: Game) -> GameBatch:
    batch, rng = GameBatch(game, _POSITIONS), np.random.default_rng(0)
    plies = np.arange(_POSITIONS) % _MOST_PLIES
    while len(rows := np.flatnonzero(~batch.states.done & (batch.states.ply < plies))):
        batch.play(rows, [rng.choice(np.flatnonzero(batch.states.legal[row])) for row in rows])
    return batch
