"""Watching a run: a live view on a terminal, and plain lines elsewhere."""

import math
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from zero.players.parse import Exploitability
from zero.players.spec import PlayerSpec
from zero.registry import Registry
from zero.registry.advice import command_line
from zero.registry.ratings import HomeRatings, Ratings, scale_text
from zero.registry.records import RATED_SIMS, SCALE_TITLES, Checkpoint
from zero.registry.standings import Standing, checkpoint_standing
from zero.reports.forecasts import Forecast, Forecaster
from zero.reports.health import rating_warnings, self_play_warnings
from zero.reports.milestones import bar_of, first_at
from zero.runtime.console import tell
from zero.runtime.durations import format_duration
from zero.storage.folders import format_size
from zero.storage.manifest import Cost, Size
from zero.trainer.algorithms import suited_learner
from zero.trainer.monitoring.observer import Observer
from zero.trainer.plan import Plan
from zero.trainer.plan.request import Request
from zero.trainer.runner.memory import Memory

_SECONDS_BETWEEN_LINES = 15
_COMPILING = "compiling self-play and the update, which later runs reuse"
_SHOWN = {
    "mean_return": "return {:.4g}",
    "summed_return": "summed return {:.4g}",
    "workers": "{:.0f} at work",
    "staleness": "staleness {:.1f}",
    "comparisons": "{:,} comparisons",
    "reward_accuracy": "accuracy {:.0%}",
    "record_passes": "{:.2f} passes over the records",
}


@contextmanager
def watch(registry: Registry, request: Request) -> Iterator[Observer]:
    if not sys.stderr.isatty():
        yield _Progress(registry, request, None)
        return
    with Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as live:
        yield _Progress(registry, request, live)


class _Progress(Observer):
    def __init__(self, registry: Registry, request: Request, live: Live | None) -> None:
        self._registry, self._request, self._live = registry, request, live
        self._recent: deque[Cost] = deque(maxlen=20)  # games end in waves, so one iteration says little about speed
        self._progress, self._printed, self._told_of_rating = 0.0, 0.0, 0.0
        self._pace = self._losses = self._elo = self._exploitability = self._forecast = ""
        self._iterated_at, self._warned = time.monotonic(), set[str]()
        self._record_passes: float | None = None
        self._show("reading the game, checking its rules and choosing settings")

    def warn(self, text: str) -> None:
        tell(f"Warning: {text}")

    def note(self, text: str) -> None:
        tell(text)

    def started(self, plan: Plan, cost: Cost) -> None:
        self._plan = plan
        seconds, iterations = plan.budget.seconds, plan.budget.iterations
        limits = [format_duration(seconds)] if seconds else []
        limits += [f"{iterations} iteration{'s' * (iterations > 1)}"] if iterations else []
        names, hardware = " and ".join((plan.name, *plan.teammates)), plan.compiled.devices.describe()
        verb = f"Continuing {names} from iteration {cost.iteration}" if cost.positions else f"Training {names}"
        if isinstance(plan.workers, int):
            hardware += f" with {plan.workers} worker{'s' * (plan.workers > 1)}"
        elif plan.workers:
            hardware += f" with the workers at {plan.workers}"
        tell(f"{verb}: {plan.game.name} on {hardware}, for {' or '.join(limits)} in all.")
        judge = plan.info.judging and plan.info.judging.judge
        if self._live and judge not in (None, "scripted"):  # it may ask a person
            self._live.stop()
            self._live = None
        self._printed = math.inf if judge == "terminal" else 0
        if plan.collection and (records := plan.info.records):
            files, size = len(plan.collection.files), format_size(int(plan.collection.sizes.sum()))
            when = (
                "for the whole budget" if records.share == 1 else f"first, for up to {records.share:.0%} of the budget"
            )
            tell(f"It learns from {files:,} file{'s' * (files > 1)} of records ({size}) {when}.")
        if isinstance(plan.target, Exploitability):
            tell(f"It stops sooner if its exploitability falls to {plan.target.at_most:g}.")
        elif self._request.until is not None:
            tell(f"It stops sooner if it is shown to be above {self._request.until}.")
        if self._request.seconds is None and self._request.iterations is None:
            tell(f"That is the {'run' if plan.existing else 'preset'}'s budget; --for or --iterations sets another.")
        if not (self._request.algorithm or plan.existing or judge):
            tell("The learner is {}, since {}. --algo sets another.".format(*suited_learner(plan.game)))
        if self._request.name is None:
            others = (run for run in self._registry.runs.all() if run.name not in names.split())
            same_game = [run for run in others if run.game == plan.game.name]
            if same_game and (run := same_game[-1]).status in ("interrupted", "stopped"):
                again = command_line(self._registry, "train", run.game, "--name", run.name)
                tell(f"This is a new run. To go on with {run.name} instead: {again}")
        if self._live:
            self._show(_COMPILING)
        elif not plan.budget.is_spent(cost):
            tell(f"{_COMPILING.capitalize()}.")

    def prepared(self, memory: Memory) -> None:
        tell(f"Memory: {memory}.")
        if memory.host > memory.host_free:
            self.warn(f"Other programs leave only {format_size(memory.host_free)}. Close some, or it may be killed.")
        self._iterated_at = time.monotonic()

    def stepped(self, cost: Cost, share: float, progress: float) -> None:
        if time.monotonic() - self._iterated_at > _SECONDS_BETWEEN_LINES:
            self._pace = f"iteration {cost.iteration + 1} is {share:.0%} done, {cost.games:,} games"
            self._update(progress)

    def iterated(self, cost: Cost, metrics: dict[str, float], progress: float) -> None:
        self._recent.append(cost)
        first, budget = self._recent[0], self._plan.budget
        speed, left = metrics["games_per_second"], []
        if budget.seconds:
            left.append(max(0, budget.seconds - budget.seconds_of(cost)))
        if first is not cost:
            speed = (cost.games - first.games) / (cost.seconds - first.seconds)
            if budget.iterations:
                each = (cost.seconds - first.seconds) / (cost.iteration - first.iteration)
                left.append(each * (budget.iterations - cost.iteration))
        self._pace = f"iteration {cost.iteration}, {cost.games:,} games, {speed:,.1f} games/s"
        self._pace += f", {format_duration(min(left))} left" if left else ""
        if capped := metrics.get("capped_share"):
            self._pace += f", {capped:.0%} reach the move cap"
        self._pace += "".join(f", {text.format(metrics[key])}" for key, text in _SHOWN.items() if key in metrics)
        losses = (f"{key.removesuffix('_loss')} {value:.3f}" for key, value in metrics.items() if key.endswith("_loss"))
        self._losses, self._iterated_at = f"losses: {' '.join(losses) or 'none yet'}", time.monotonic()
        self._record_passes = metrics.get("record_passes")
        self._update(progress)
        self._warn_once(self_play_warnings(metrics, self._plan.info))

    def growing(self, size: Size) -> None:
        tell(f"Growing to {size}.")
        self._recent.clear()  # its pace will be another
        self._show("compiling")

    def saved(self, checkpoint: Checkpoint) -> None:
        if (found := self._registry.runs.exploitability(checkpoint)) is not None:
            self._exploitability = f"exploitability {found:.3g} at iteration {checkpoint.cost.iteration}"
        self._show(f"saved {checkpoint.name}")

    def rating(self, closing: bool) -> None:
        self._show("rating checkpoints")
        self._told_of_rating = time.monotonic()
        if closing and not self._live:
            tell("Rating the checkpoints. This is not training time, and Ctrl-C keeps the run and the games so far.")

    def playing(self, games: int, seconds_left: float) -> None:
        if time.monotonic() - self._told_of_rating > (0.5 if self._live else _SECONDS_BETWEEN_LINES):
            self._told_of_rating = time.monotonic()
            left = f", at most {format_duration(seconds_left)} left" if math.isfinite(seconds_left) else ""
            (self._show if self._live else tell)(f"rating checkpoints: {games:,} games{left}")

    def rated(self) -> None:
        lines, home, is_alone = [], HomeRatings(self._registry), not self._plan.teammates
        for run in filter(None, map(self._registry.runs.named, (self._plan.name, *self._plan.teammates))):
            ratings = home.of(run)
            curve = [checkpoint_standing(ratings, each, RATED_SIMS) for each in self._registry.runs.checkpoints(run)]
            for row in [row for row in curve if row.rating.low is not None][-1:]:
                whose, scale = f"{run.name}: " * (not is_alone), f" {scale_text(row.ladder)}" * (row.scale == "elo")
                lines.append(f"{whose}{SCALE_TITLES[row.scale]} {row.rating} at iteration {row.iteration}{scale}")
            forecast = self._forecast_of(curve, ratings) if is_alone else None
            self._forecast = f"it {forecast.text}" if forecast and forecast.outlook != "too little" else ""
            self._warn_once(rating_warnings(curve))
        self._elo = "; ".join(lines)
        self._iterated_at = time.monotonic()
        self._show("training")

    def _forecast_of(self, curve: list[Standing], ratings: Ratings) -> Forecast | None:
        """For `--until`, while it is ahead. Without that, for the next round rating."""
        if (target := self._plan.target) is None:
            return Forecaster(curve).next_forecast()
        if isinstance(target, Exploitability):
            return None
        bar = bar_of(target.bar(ratings)) if isinstance(target, PlayerSpec) else target
        return None if bar is None or first_at(curve, bar) else Forecaster(curve).forecast(bar, self._request.until)

    def _warn_once(self, warnings: dict[str, str]) -> None:
        for kind in warnings.keys() - self._warned:
            self._warned.add(kind)
            self.warn(warnings[kind])

    def _show(self, doing: str) -> None:
        if self._live:
            bar = ProgressBar(total=1, completed=self._progress, width=60)
            parts = [bar, Text(f" {doing}", "dim")]
            if (passes := self._record_passes) is not None:
                reading = Text(f" reading the records, pass {int(passes) + 1}", "dim")
                parts += [ProgressBar(total=1, completed=passes % 1, width=60), reading]
            self._live.update(Group(*parts, *map(Text, self._lines())), refresh=True)  # type: ignore[arg-type]

    def _lines(self) -> list[str]:
        return [line for line in (self._pace, self._losses, self._elo, self._exploitability, self._forecast) if line]

    def _update(self, progress: float) -> None:
        self._progress = progress
        self._show("training")
        if not self._live and time.monotonic() - self._printed > _SECONDS_BETWEEN_LINES:
            self._printed = time.monotonic()
            tell("; ".join(self._lines()))
