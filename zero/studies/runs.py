"""Training and rating the runs of a sweep. The registry has all its state, so only what is missing is done."""

import signal
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from zero.arena.arena import Arena
from zero.arena.schedule.goal import Goal
from zero.arena.schedule.partners import enter_partners
from zero.arena.schedule.rounds import play_rounds
from zero.errors import Diverged, UsageError
from zero.players.rules import check_run_has_rules, rules_of
from zero.players.spec import CheckpointSpec
from zero.registry import Registry
from zero.registry.ratings import Ratings
from zero.registry.records import RATED_SIMS, Rating, Run
from zero.runtime.console import tell
from zero.runtime.text import spelled
from zero.storage.manifest import Budget
from zero.studies.variants import ALGO, Settings, label
from zero.studies.verdict import GAMES
from zero.trainer.monitoring.progress import watch
from zero.trainer.plan import Plan
from zero.trainer.plan.request import Request
from zero.trainer.plan.settings import settings_of
from zero.trainer.train import make_plans, train


class Trial(NamedTuple):
    """One run of a sweep."""

    name: str
    settings: Settings
    seed: int


class SweepRuns:
    def __init__(self, registry: Registry, request: Request, quiet: bool) -> None:
        """`request` has what all the runs share."""
        self._registry, self._request, self._quiet = registry, replace(request, counts_startup=False), quiet
        self._plans: dict[str, Plan] = {}  # of a new run, by its variant's label

    def check(self, trials: Sequence[Trial]) -> None:
        """Refuse anything that would stop one of the trials, or make their comparison unfair."""
        if self._request.seconds is self._request.iterations is None:
            budget = next((run.budget for run in map(self.run, trials) if run), None) or self._plan(trials[0]).budget
            self._request = replace(self._request, seconds=budget.seconds, iterations=budget.iterations)
        for trial in trials:
            plan = self._plan(trial)
            if run := self.run(trial):
                self._check_belongs(run, trial, plan)
            else:
                self._registry.runs.check_name_is_free(trial.name)
        hardware = {each for trial in trials for each in self._hardware(trial)}
        if self._budget.seconds and len(hardware) > 1:
            raise UsageError(
                f"Its runs would have had their time on {' and on '.join(sorted(hardware))}, which would not be fair. "
                "Go on with the same hardware, or give this sweep another --name."
            )

    def run(self, trial: Trial) -> Run | None:
        run = self._registry.runs.named(trial.name)
        return run if run and run.status != "removed" else None

    def has_diverged(self, trial: Trial) -> bool:
        return (run := self.run(trial)) is not None and run.status == "diverged"

    def is_missing(self, trial: Trial) -> bool:
        if (run := self.run(trial)) is None:
            return True
        is_spent = any(self._budget.is_spent(each.cost) for each in self._registry.runs.checkpoints(run))
        return run.status != "diverged" and not (is_spent and run.status == "finished")

    def train(self, trial: Trial, place: str) -> None:
        self._tell(f"{place}: {label(trial.settings)}, seed {trial.seed}.")
        request = self._request_of(trial)
        try:
            with watch(self._registry, request) as observer:
                outcome = train(self._registry, request, *[observer] * (not self._quiet))
        except Diverged:
            self._tell(f"{trial.name} has diverged: its loss or its weights are no longer finite. The others go on.")
            self._record_divergence(trial)
            return
        if outcome.signal:
            self._tell(f"Saved {trial.name}. The same command goes on from here.")
            signal.raise_signal(outcome.signal)

    def rate(self, trials: Iterable[Trial], games: int, among: Sequence[Trial]) -> dict[str, Rating]:
        """Rate each trial's last checkpoint with `games` games. Returns the ratings of the trials `among`, by name."""
        plan, specs = self._plan(among[0]), {each.name: self._last(each) for each in among}
        with (
            self._registry.using_weights(plan.game.name),
            closing(Arena(self._registry, plan.game, plan.devices.local())) as arena,
        ):
            ids = dict(zip(specs, arena.pool.enter(list(specs.values())), strict=True))
            playable = {name: spec for name, spec in specs.items() if spec.checkpoint.has_weights}
            focus = [ids[each.name] for each in trials if each.name in playable]
            partners = enter_partners(arena, list(playable.values()))
            arena.rating_list.refit()
            if short := [id_ for id_ in focus if arena.rating_list.ratings[id_].games < games]:
                self._tell(f"Rating {len(short)} run{'s' * (len(short) > 1)} with up to {games} games each.")
                play_rounds(arena, focus, Goal(games), partners)
            return {name: arena.rating_list.ratings[id_] for name, id_ in ids.items()}

    def ratings(self, trial: Trial) -> Ratings:
        return Ratings(self._registry, self._registry.results.list_of(rules_of(self._plan(trial).game)))

    @property
    def _budget(self) -> Budget:
        return self._request.budget or Budget()

    def _last(self, trial: Trial) -> CheckpointSpec:
        """The checkpoint that has spent the budget. No other would compare fairly."""
        run = self.run(trial)
        assert run
        last = next(each for each in self._registry.runs.checkpoints(run) if self._budget.is_spent(each.cost))
        if not last.cost.games:
            raise UsageError(f"{run.name} has finished no game, so there is nothing to compare. Give a larger budget.")
        if not last.has_weights and self.ratings(trial).of(last, RATED_SIMS).games < GAMES[0]:
            raise UsageError(
                f"The weights of {last.name} were deleted before it was rated, and an earlier checkpoint would not "
                f"compare fairly. To have it trained again: zero rm {run.name}"
            )
        return CheckpointSpec(last)

    def _hardware(self, trial: Trial) -> set[str]:
        """The kinds of device that the trial's run has used, and will use."""
        checkpoints = self._registry.runs.checkpoints(run) if (run := self.run(trial)) else []
        used = {each.device for last in checkpoints[-1:] for each in last.cost.segments}
        return used | ({self._plan(trial).devices.kind} if self.is_missing(trial) else set())

    def _request_of(self, trial: Trial) -> Request:
        varied = {key: value for key, value in trial.settings.items() if key != ALGO}
        return replace(
            self._request,
            name=trial.name,
            seed=trial.seed,
            algorithm=trial.settings.get(ALGO, self._request.algorithm),
            settings={**self._request.settings, **varied},
        )

    def _plan(self, trial: Trial) -> Plan:
        if (key := label(trial.settings)) not in self._plans:
            try:
                self._plans[key] = make_plans(self._registry, replace(self._request_of(trial), name=None))[0]
            except UsageError as error:
                raise UsageError(f"With {key}: {error}" if trial.settings else str(error)) from error
        return self._plans[key]

    def _check_belongs(self, run: Run, trial: Trial, plan: Plan) -> None:
        advice, new = "Repeat the sweep's first command, or give this one another --name.", plan.info
        stored = {"game": run.game, ALGO: run.info.algorithm, "seed": run.info.seed}
        wanted = {"game": new.game, ALGO: new.algorithm, "seed": trial.seed}
        if stored == wanted:
            stored, wanted = settings_of(run.info), new.config
        if odd := [key for key in wanted if stored[key] != wanted[key]]:
            had, asked = (spelled({key: each[key] for key in odd[:3]}) for each in (stored, wanted))
            raise UsageError(f"{run.name} has {had}, and this sweep would give it {asked}. {advice}")
        check_run_has_rules(self._registry, plan.game, run)

        limits = ((run.budget.seconds, self._budget.seconds), (run.budget.iterations, self._budget.iterations))
        if any((had is None) != (asked is None) or (had or 0) > (asked or 0) for had, asked in limits):
            raise UsageError(f"{run.name} has a larger budget, or another kind, so it would not be fair. {advice}")

    def _record_divergence(self, trial: Trial) -> None:
        """Mark the run as diverged. One that had saved nothing is registered anew, or it would be tried again."""
        runs = self._registry.runs
        if run := self.run(trial):
            runs.end(run, "diverged")
        else:
            info = make_plans(self._registry, self._request_of(trial))[0].info
            runs.create(trial.name, info, "diverged", self._budget)

    def _tell(self, text: str) -> None:
        if not self._quiet:
            tell(text)
