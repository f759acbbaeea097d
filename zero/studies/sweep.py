"""`zero sweep`: train every variant with several seeds, rate them, and give a verdict."""

import math
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from zero.arena.rating.fit import ELO, Z95
from zero.errors import UsageError
from zero.registry import Registry
from zero.registry.game_names import game_name
from zero.registry.names import checked_name
from zero.registry.records import SCALE_FIELDS, Rating
from zero.runtime import usercode
from zero.runtime.extras import require
from zero.storage.studies import SweepSummary
from zero.studies.records import SearchTrial, Sweep, Variant
from zero.studies.runs import SweepRuns, Trial
from zero.studies.variants import ALGO, MAX_NAME_LENGTH, MAX_RUNS, Range, Settings, grid, label, run_name, space_of
from zero.studies.verdict import GAMES, MOST_SEEDS, Ranking, Seeds, margins, rank
from zero.trainer.plan.learner import algorithm_for
from zero.trainer.plan.request import Request

DEFAULT_TRIALS = 12


@usercode.pinned()
def sweep(
    registry: Registry,
    request: Request,
    name: str,
    vary: Mapping[str, Sequence[Any] | str],
    seeds: int,
    trials: int | None = None,
    quiet: bool = False,
) -> Sweep:
    """`request` has what all the runs share. With a range in `vary`, `trials` runs first pick the variants."""
    if len(name := checked_name(name, "sweep")) > MAX_NAME_LENGTH:
        raise UsageError(f"A sweep's name starts the names of its runs, so it may have {MAX_NAME_LENGTH} characters.")
    for option, count in (("--seeds", seeds), ("--trials", DEFAULT_TRIALS if trials is None else trials)):
        if not 1 <= count <= MAX_RUNS:
            raise UsageError(f"{option} must be from 1 to {MAX_RUNS:,}, not {count}.")
    space = space_of(vary, [*request.settings, *[ALGO] * bool(request.algorithm)])
    algorithm, runs = algorithm_for(registry, request), SweepRuns(registry, request, quiet)
    if any(isinstance(each, Range) for each in space.values()):
        require("optuna", "A range in --vary", "optuna")
        from zero.studies.search import finalists, search

        tried = search(runs, name, space, algorithm, trials or DEFAULT_TRIALS)
        variants = finalists(runs, name, tried)
    elif trials:
        raise UsageError("--trials is for a range, as in --vary learning_rate=0.001..0.03. A list is tried in full.")
    else:
        tried, variants = [], grid(space, algorithm)
    if len(variants) * seeds > MAX_RUNS:
        raise UsageError(f"That makes {len(variants) * seeds:,} runs, and the limit is {MAX_RUNS:,}.")

    by_variant = [[Trial(run_name(name, each, seed), each, seed) for seed in range(seeds)] for each in variants]
    _train(runs, by_variant)
    sound = [each for each in by_variant if not any(map(runs.has_diverged, each))]
    game = game_name(registry, request.game)
    rated, ranking = _rate(runs, sound) if sound else ([], None)
    context = runs.ratings(by_variant[0][0])
    results = {label(each[0].settings): rating for each, rating in zip(sound, rated, strict=False)}
    rows = [_variant(runs, each, results.get(label(each[0].settings), Rating())) for each in by_variant]
    best, verdict = _verdict([each[0].settings for each in sound], len(variants), rated, ranking)
    searched = [SearchTrial(each.settings, each.name, **{SCALE_FIELDS[context.scale]: value}) for each, value in tried]
    result = Sweep(name, rows, best, verdict, game, context.scale, context.title, searched)
    trained = [run for each in by_variant for trial in each if (run := runs.run(trial))]
    uids = [run.info.uid for run in trained]
    registry.studies.save(trained[0].rules, SweepSummary(name, result.table(), result.legend, verdict, uids))
    registry.database.snapshot()
    return result


def _train(runs: SweepRuns, by_variant: list[list[Trial]]) -> None:
    """Train every variant with one seed before the next, so that a drift in the machine's speed is shared fairly."""
    order = [trial for same_seed in zip(*by_variant, strict=True) for trial in same_seed]
    runs.check(order)
    for number, trial in enumerate(order, 1):
        is_out = any(map(runs.has_diverged, by_variant[(number - 1) % len(by_variant)]))
        if runs.is_missing(trial) and not is_out:
            runs.train(trial, f"Run {number} of {len(order)}")


def _rate(runs: SweepRuns, by_variant: list[list[Trial]]) -> tuple[list[Rating], Ranking | None]:
    """Each variant's mean over its seeds. The ranking is None if no games connect some run to the others."""
    everyone = focus = [trial for each in by_variant for trial in each]
    for games in GAMES:
        by_run = runs.rate(focus, games, everyone)
        if not all(math.isfinite(each.strength) for each in by_run.values()):
            return [], None
        context = runs.ratings(everyone[0])
        independent = bool(context.ladder) or context.scale == "return"
        ratings = [[by_run[trial.name] for trial in each] for each in by_variant]
        seeds = [_seeds(each, independent) for each in ratings]
        ranking = rank(seeds)
        if not (focus := [trial for number in ranking.needs_games for trial in by_variant[number]]):
            break
    shared = 0 if independent else min((each.margin for each in by_run.values() if each.value is not None), default=0)
    means = [_mean(each, math.hypot(margin, shared)) for each, margin in zip(ratings, margins(seeds), strict=True)]
    return means, ranking


def _seeds(ratings: Sequence[Rating], independent: bool) -> Seeds:
    """Errors on a ladder are `independent`. Without one most error is shared, so only a run's own games add noise."""

    def own_variance(rating: Rating) -> float:
        whole, of_even_games = (rating.margin / Z95) ** 2, 4 * ELO**2 / rating.games
        return whole if independent and math.isfinite(whole) else min(whole, of_even_games)

    return Seeds([each.strength for each in ratings], statistics.fmean(map(own_variance, ratings)))


def _mean(ratings: Sequence[Rating], margin: float) -> Rating:
    mean, games = statistics.fmean(each.strength for each in ratings), sum(each.games for each in ratings)
    low, high = (mean - margin, mean + margin) if math.isfinite(margin) else (None, None)
    return Rating(mean, low, high, games, ratings[0].scale)


def _variant(runs: SweepRuns, trials: Sequence[Trial], rating: Rating) -> Variant:
    return Variant(
        trials[0].settings,
        [each.name for each in trials if runs.run(each)],
        diverged=[each.name for each in trials if runs.has_diverged(each)],
        rated_games=rating.games,
        scale=rating.scale,
        **rating.as_fields(),
    )


def _verdict(
    sound: Sequence[Settings], variants: int, rated: Sequence[Rating], ranking: Ranking | None
) -> tuple[Settings | None, str]:
    if not sound:
        return None, "Every variant diverged, so try a lower learning_rate."
    if ranking is None:
        return None, "The data cannot tell, because some runs have no rating yet: `zero ls` says how to rate them."
    leader, name = sound[ranking.leader], label(sound[ranking.leader])
    if variants == 1:
        return None, f"There is no other variant to compare {name} with."
    if len(sound) == 1:
        return leader, f"{name} is best, since every other variant diverged."
    rival, lead, margin = ranking.leads[0]
    shown = Rating(lead, lead - margin, lead + margin, scale=rated[0].scale)
    by = f"{shown if math.isfinite(margin) else Rating(lead, scale=shown.scale).number(lead)}"
    by += " Elo" if shown.scale == "elo" else " in mean return"
    if ranking.is_decided:
        return leader, f"{name} is best, by {by} over {label(sound[rival])}."
    more = f"about {ranking.more_seeds}" if ranking.more_seeds else f"over {MOST_SEEDS}"
    return None, (
        f"The data cannot tell {name} from {label(sound[rival])}: it leads by {by}, "
        f"and to show such a lead would take {more} more seed{'s' * (ranking.more_seeds != 1)} of each."
    )
