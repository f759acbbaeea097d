"""A sweep over ranges. Optuna proposes settings, and each gets one seed. The best few then meet with fresh seeds.

Fresh seeds matter: the best of many trials is partly the luckiest.
"""

from collections.abc import Mapping
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from zero.errors import UsageError
from zero.studies.runs import SweepRuns, Trial
from zero.studies.variants import ALGO, MAX_RUNS, Range, Settings, Space, grid, label, run_name
from zero.studies.verdict import GAMES

FINALISTS = 3
_LOG_SCALE_FROM = 10  # times between the ends of a range


def search(runs: SweepRuns, name: str, space: Space, algorithm: str, count: int) -> list[tuple[Trial, float | None]]:
    """Each trial with its rating, the best first. One that diverged has None."""
    corners = grid(space, algorithm)
    runs.check([Trial(f"{name}-trial-0", each, 0) for each in corners])
    distributions = {key: _distribution(key, space[key], [each[key] for each in corners]) for key in space}
    trials, ratings = list[Trial](), dict[str, float]()
    for number in range(1, count + 1):
        trial = Trial(f"{name}-trial-{number}", {}, MAX_RUNS + number)
        if run := runs.run(trial):
            stored = run.info.config | {ALGO: run.info.algorithm}
            settings = {key: stored.get(key, corners[0][key]) for key in space}
        else:
            settings = _propose(distributions, [(each.settings, ratings.get(each.name)) for each in trials], count)
        trials.append(trial := trial._replace(settings=settings))
        runs.check([trial])
        if runs.is_missing(trial):
            runs.train(trial, f"Trial {number} of {count}")
        if not runs.has_diverged(trial):
            sound = [each for each in trials if not runs.has_diverged(each)]
            ratings = {name: rating.strength for name, rating in runs.rate([trial], GAMES[0], sound).items()}
    trials.sort(key=lambda each: -ratings.get(each.name, -float("inf")))
    return [(each, ratings.get(each.name)) for each in trials]


def finalists(runs: SweepRuns, name: str, ranked: list[tuple[Trial, float | None]]) -> list[Settings]:
    """The best trials' settings. Later games move ratings, so an earlier choice stands until there are more trials."""
    sound = [trial for trial, rating in ranked if rating is not None] or [ranked[0][0]]
    chosen = {each.name: runs.run(each._replace(name=run_name(name, each.settings, 0))) for each in sound}
    last_trial = max(run.id for trial, _ in ranked if (run := runs.run(trial)))
    if any(run and run.id > last_trial for run in chosen.values()):
        sound.sort(key=lambda each: chosen[each.name] is None)
    return list({label(each.settings): each.settings for each in sound}.values())[:FINALISTS]


def _distribution(key: str, asked: Range | list[Any], values: list[Any]) -> BaseDistribution:
    if not isinstance(asked, Range):
        return CategoricalDistribution(list(dict.fromkeys(values)))
    low, high = min(values), max(values)
    if type(low) not in (int, float) or low == high:
        raise UsageError(f"A range goes from one number to another, so {key} cannot be {asked.low}..{asked.high}.")
    kind = IntDistribution if isinstance(low, int) else FloatDistribution
    return kind(low, high, log=0 < _LOG_SCALE_FROM * low <= high)


def _propose(
    distributions: Mapping[str, BaseDistribution], past: list[tuple[Settings, float | None]], count: int
) -> Settings:
    """The study is made anew each time, so nothing of Optuna's has to survive a kill."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(n_startup_trials=max(FINALISTS, count // 3), seed=len(past))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    worst = min((rating for _, rating in past if rating is not None), default=0)
    for settings, rating in past:
        if all(_holds(each, settings[key]) for key, each in distributions.items()):  # a range may have changed
            value = worst - 1 if rating is None else rating
            study.add_trial(optuna.trial.create_trial(params=settings, distributions={**distributions}, value=value))
    proposed = study.ask({**distributions}).params
    return {key: _rounded(each, proposed[key]) for key, each in distributions.items()}


def _holds(distribution: Any, value: Any) -> bool:
    if isinstance(distribution, CategoricalDistribution):
        return value in distribution.choices
    return distribution.low <= value <= distribution.high


def _rounded(distribution: BaseDistribution, value: Any) -> Any:
    """Round a float to three significant digits, which people can type."""
    if isinstance(distribution, FloatDistribution):
        return min(max(float(f"{value:.3g}"), distribution.low), distribution.high)
    return value
