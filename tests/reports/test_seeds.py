import csv
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scipy import stats

import zero as api
from helpers import add_rated_run, add_run, zero
from zero.players.parse import parse_pool


@pytest.fixture(autouse=True)
def study(registry):
    """Three seeds at one rate, which end 300 Elo apart, and two at another."""
    for rate, finals in {"=1+1": (900, 1200, 1500), "$2$": (600, 600)}.items():
        for seed, final in enumerate(finals):
            add_rated_run(
                registry, f"lr-{len(finals)}-s{seed}", {1: 100, 2 + seed: final / 2, 8: final}, seed, rate=rate
            )
    add_rated_run(registry, "other", {1: 100}, rate=0)


def test_seeds_make_one_curve_whose_band_is_their_spread():
    spread, alike = api.compare("LR-*", x="iterations").curves
    assert (spread.label, alike.label) == ("rate==1+1 (3 seeds)", "rate=$2$ (2 seeds)")
    assert [each.cost for each in spread.points] == [1, 2, 8]
    end = spread.points[-1]
    assert (end.low, end.high) == pytest.approx(stats.ttest_1samp([900, 1200, 1500], 0).confidence_interval())
    assert spread.points[1].value == pytest.approx((450 + (100 + 500 / 2) + (100 + 650 / 3)) / 3)
    assert alike.points[-1].high == 650  # seeds that agree are still as unsure as their games
    assert "B: rate=$2$ (2 seeds)" in zero("compare", "lr-*").out


def test_a_seed_that_is_unfinished_or_shares_no_cost_with_the_others_stands_alone(registry):
    add_rated_run(registry, "lr-2-s2", {1: 100}, 2, rate="$2$")
    registry.runs.end(registry.runs.named("lr-2-s2"), "stopped")
    add_rated_run(registry, "lr-2-s3", {20: 700}, 3, rate="$2$")
    add_run(registry, "lr-new", iterations=(), config={"rate": "$2$"})
    labels = [each.label for each in api.compare("lr-*").curves]
    assert labels == ["rate==1+1 (3 seeds)", "rate=$2$ (2 seeds)", "lr-2-s2", "lr-2-s3", "lr-new"]


def test_a_table_is_tidy_and_its_text_stays_text():
    assert zero("compare", "lr-*", "-o", "lr.CSV").status == 0
    with Path("lr.CSV").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 15 == len(api.to_frame(api.compare("lr-*")))
    assert [rows[2][key] for key in ("run", "seed", "rate", "iteration", "elo")] == [
        "lr-3-s0",
        "0",
        "'=1+1",
        "8",
        "900.0",
    ]


def test_figures(monkeypatch):
    for suffix, start in {"svg": b"<?xml", "png": b"\x89PNG", "pdf": b"%PDF"}.items():
        assert zero("compare", "*", "-o", f"lr.{suffix}").status == 0 and Path(f"lr.{suffix}").read_bytes().startswith(
            start
        )
    texts = {each.text for each in ElementTree.parse("lr.svg").iterfind(".//{*}text")}
    assert {"rate=$2$ (2 seeds)", "other", "Elo on this home's own scale", "random"} <= texts
    assert "Training time without start-up (seconds)" in texts
    assert ".csv, .svg, .png or .pdf" in zero("compare", "other", "-o", "lr.jpg").err
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "extra 'plots'" in zero("compare", "other", "-o", "new.png").err


def test_patterns_name_runs_everywhere(registry):
    def pool(selector):
        return [each.name for each in parse_pool(registry, [selector], "connect4")]

    assert pool("lr-2-*,sims=4") == ["lr-2-s0@8 (4 sims)", "lr-2-s1@8 (4 sims)"]
    assert pool("lr-[2]-s?@1") == ["lr-2-s0@1", "lr-2-s1@1"] and len(pool("lr-*@*")) == 15
    assert zero("show", "oth*", "--json").json["run"] == "other" and "matches 5 runs" in zero("show", "lr-*").err
    assert [each["run"] for each in zero("rm", "lr-2-*", "--yes", "--json").json] == ["lr-2-s0", "lr-2-s1"]
    assert "No run matches 'lr-2-*'" in zero("compare", "lr-2-*").err


def test_a_removed_seed_stays_in_its_curve_and_an_unrelated_run_leaves_the_labels_alone(registry):
    before = api.compare("lr-*").curves
    assert zero("rm", "lr-3-s1", "--yes").status == 0
    add_rated_run(registry, "unrelated", {1: 100, 8: 200}, rate=5, channels=1, blocks=2, sims=3, batch=4)
    curves = zero("report", "--json").json[0]["curves"]["time"]
    assert [(each["label"], each["runs"]) for each in curves[:2]] == [(each.label, each.runs) for each in before]
