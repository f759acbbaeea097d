import math
import runpy
from dataclasses import replace

import numpy as np
import pytest

import zero as api
from helpers import ROOT, add_rated_run, made_up_ladder, request, zero
from zero.registry.standings import Standing
from zero.reports.forecasts import Forecaster
from zero.storage.manifest import Cost
from zero.trainer.monitoring.progress import watch
from zero.trainer.plan import plan_run

ITERATIONS = (1, 2, 3, 4, 6, 9, 14, 21, 32)
LADDER = made_up_ladder(range(0, 4001, 200))


def curve(strength, start_up=0, margin=50, iterations=ITERATIONS, ladder="v1", **fields):
    """An iteration takes ten seconds."""
    return [
        Standing(
            "", iteration=n, train_seconds=start_up + 10 * n, ladder=ladder, rated_games=100, **fields,
            **{"elo": (elo := strength(n)), "elo_low": elo - margin, "elo_high": elo + margin},
        )
        for n in iterations
    ]  # fmt: skip


def doubling(gain):
    return lambda n: 1000 + gain * math.log2(n)


def test_a_steady_rise_is_carried_on():
    forecast = Forecaster(curve(doubling(250))).forecast(doubling(250)(48))
    assert forecast.outlook == "likely"
    assert forecast.seconds_low < 480 < forecast.seconds_high < 6 * forecast.seconds_low
    assert 320 < forecast.seconds_low < forecast.seconds < forecast.seconds_high


def test_start_up_is_paid_once():
    plain, slow = (Forecaster(curve(doubling(250), start_up)).forecast(2400) for start_up in (0, 200))
    assert slow.seconds == pytest.approx(plain.seconds + 200)


def test_the_training_of_a_parent_counts_as_experience():
    whole = curve(doubling(250), iterations=(4, 6, 9, 14, 21, 32))
    child = curve(lambda n: doubling(250)(n + 3), iterations=(1, 3, 6, 11, 18, 29), inherited_seconds=30)
    assert Forecaster(child).forecast(2400).seconds == pytest.approx(Forecaster(whole).forecast(2400).seconds - 30)


def test_rougher_ratings_give_a_wider_range():
    close, rough = (Forecaster(curve(doubling(250), margin=each)).forecast(2350) for each in (30, 150))
    assert rough.seconds_high / rough.seconds_low > 1.2 * close.seconds_high / close.seconds_low


@pytest.mark.parametrize(
    ("rows", "target", "outlook"),
    [
        (curve(lambda n: 1500), 1750, "flattened"),
        (curve(lambda n: 1500 - 10 * n), 1750, "flattened"),
        (curve(lambda n: min(2000, doubling(400)(n))), 2250, "flattened"),
        (curve(doubling(250)), 6000, "far"),
        (curve(doubling(250), iterations=(1, 4, 16, 32)), 2500, "too little"),
        (curve(doubling(250), iterations=range(20, 32)), 2500, "too little"),
        (curve(doubling(250), iterations=(1, 2, 3, 4, 5, 1000)), 4000, "too little"),
        (curve(doubling(250), scale="return", ladder=None), 2500, "too little"),
        (curve(doubling(250), margin=431, ladder=None), 2500, "too little"),
        (curve(lambda n: 100, iterations=range(1, 7)), 500, "too little"),
        ([], 2500, "too little"),
    ],
)
def test_no_time_is_guessed(rows, target, outlook):
    forecast = Forecaster(rows).forecast(target)
    assert (forecast.outlook, forecast.seconds, forecast.seconds_low, forecast.seconds_high) == (outlook, *[None] * 3)


def test_a_target_that_may_never_come_has_only_a_bound():
    forecast = Forecaster(curve(doubling(100))).forecast(1750)
    assert (forecast.outlook, forecast.seconds, forecast.seconds_high) == ("uncertain", None, None)
    assert forecast.seconds_low > 640


def test_ranges_hold_for_power_laws():
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        power, size = rng.uniform(0.02, 0.5), rng.uniform(150, 400)

        def truth(n, power=power, size=size):
            return 2000 - size * ((n / 32) ** -power - 1) / power

        rows = curve(lambda n: truth(n) + rng.normal(0, 50), margin=98)
        forecast = Forecaster(rows).forecast(truth(80))
        low, high = forecast.seconds_low, forecast.seconds_high or math.inf
        held.append(low < 800 < high)
    assert 0.7 < np.mean(held) < 0.9


def test_ranges_hold_for_real_runs_that_did_not_tune_them(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    backtest = runpy.run_path(str(ROOT / "benchmarks" / "simulations.py"))
    cuts = (cut for share in backtest["SHARES"] for cut in backtest["cuts"](share))
    held = [end == "held" for end in map(backtest["at_the_end"], cuts) if end != "no forecast"]
    assert len(held) >= 30 and 0.75 <= np.mean(held) <= 0.9


def test_views_show_it(registry):
    for name, gain in (("rising", 250), ("there", 400), ("flat", 0)):
        add_rated_run(registry, name, {n: doubling(gain)(n) for n in ITERATIONS}, ladder=LADDER)
    rising, there, flat = zero("ls", "--reach", "2400", "--json").json
    assert 320 < rising["forecast_seconds_low"] < rising["forecast_seconds"] < rising["forecast_seconds_high"]
    assert (there["reached"], there["forecast"], flat["forecast_seconds"]) == (True, None, None)
    assert api.reach(2400)[0].forecast_seconds == rising["forecast_seconds"]
    assert "forecast" not in zero("ls", "--json").json[0]
    out = zero("ls", "--reach", "there").out
    assert "rising will probably not reach there@32 (3000) within 20 times" in out and "flat has flattened" in out
    assert "It will probably reach 2400 after" in zero("show", "rising").out
    assert [each.seconds for each in api.show_run("rising").expected] == [320, 400, 480, 640]


@pytest.mark.parametrize(("until", "target"), [(None, "2400"), ("2350", "2350"), ("2000", None)])
def test_training_shows_it_for_a_target_that_is_still_ahead(registry, capsys, until, target):
    plan = plan_run(registry, asked := request("new", until=until, rate=True))
    with watch(registry, asked) as observer:
        run = add_rated_run(registry, "new", {n: doubling(250)(n) for n in ITERATIONS}, ladder=LADDER)
        observer.started(replace(plan, info=run.info), Cost())
        observer.rated()
        observer.iterated(Cost(33), {"games_per_second": 1}, 0.5)
    said = capsys.readouterr().err
    assert f"; it will probably reach {target} after" in said if target else " reach " not in said


def test_the_report_draws_it_until_the_reader_says_no(registry, browser, tmp_path):
    add_rated_run(registry, "rising", {n: doubling(250)(n) for n in ITERATIONS}, ladder=LADDER)
    assert zero("report", "-o", "report.html").status == 0
    browser.get((tmp_path / "report.html").as_uri())

    def dashed():
        traces = browser.execute_script("return document.querySelector('.plot').data")
        return [each for each in traces if each.get("line", {}).get("dash") == "dash"]

    (line,) = dashed()
    assert line["x"][-1] == pytest.approx(640 / 60) and 2400 < line["y"][-1] < 2550
    assert "will probably reach 2400" in browser.find_elements("css selector", "li")[-1].text
    browser.find_element("css selector", ".tools [type=checkbox]").click()
    assert not dashed()
