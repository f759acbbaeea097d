from selenium.webdriver.support.select import Select

from helpers import zero
from zero.registry.identities import ENGINE_VERSION, PlayerIdentity
from zero.registry.records import PlayedGame, Rating

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><b>$js</b> &amp;"


def test_the_report_in_a_browser(trained, browser, tmp_path):
    results, pool = trained.results, trained.results.list_of("tictactoe")
    players = [PlayerIdentity(None, None, f"gtp:{MARKUP}", ENGINE_VERSION), PlayerIdentity(None, None, "random", 1)]
    engine, random = results.enter(pool, players)
    results.add_games(pool, [PlayedGame((engine, random), 1, "a1", "b1 a2 b2 a3", (1, -1), "3 in a row")])
    top = max(rating.high or rating.low for _, rating in results.ratings(pool))
    results.save_ratings({engine: Rating(top + 100, top, top + 200, 1)}, results.ladders()[pool])
    assert zero("tag", "first", "--note", MARKUP).status == zero("report", "-o", "report.html").status == 0
    browser.get((tmp_path / "report.html").as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    def plotted():
        return browser.execute_script("return document.querySelector('.plot').data")

    rows = zero("ls", "--all", "--json").json
    assert f"first@4 {round(rows[-1]['elo'])} ±" in find(".leaderboard")[0].text
    low, high, line = plotted()
    assert (low["y"], line["y"], high["y"]) == tuple(
        [row[key] for row in rows] for key in ("elo_low", "elo", "elo_high")
    )
    assert len(find(".plot .point")) == 3 and find(".plot .js-fill")
    Select(find("select")[0]).select_by_visible_text("Iterations")
    assert plotted()[2]["x"] == [1, 2, 4]
    assert find("li")[0].text.startswith("first beat random at iteration 1")
    assert find(".cross tbody tr")[0].text == f"1. gtp:{MARKUP} 1/1"

    moves = int(find("[type=range]")[0].get_attribute("max"))
    assert len(find(".board .stone")) == moves and f"Move {moves} of {moves}" in find(".caption")[0].text
    find("[aria-label=Back]")[0].click()
    assert len(find(".board .stone")) == moves - 1 and len(find(".board .last")) == 1

    assert [each.text.partition(":")[0] for each in find(".seats li")] == ["Black", "White"]
    assert any("frozen players" in each.text for each in find(".hint"))
    assert find(".note")[0].text == MARKUP and not find("main img, main b") and browser.title != "run"
    assert f"gtp:{MARKUP}"[:40] in [each.text for each in find(".annotation-text")]
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []

    for scheme, paper in [("dark", "#14171c"), ("light", "#ffffff")]:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        browser.refresh()
        assert browser.execute_script("return document.querySelector('.plot').layout.paper_bgcolor") == paper


def test_a_report_at_another_search_shows_those_players(trained):
    rated = zero("arena", "tictactoe", "--pool", "first", "--sims", "0", "--games", "64", "--json").json
    (section,) = zero("report", "--sims", "0", "--json").json
    played = next(row["Rated games"] for row in section["leaderboard"] if row["Agent"] == "first@4")
    assert section["sims"] == 0 and int(played) == next(row["rated_games"] for row in rated if row["run"])
    row = dict(
        zip(
            section["cross"]["players"],
            section["cross"]["games"][section["cross"]["players"].index("first@4")],
            strict=True,
        )
    )
    met = [set(each["players"]) for each in zero("records", "tictactoe", "--json").json]
    assert (
        sum(row.get(anchor, 0) for anchor in ("random", "rollout:4", "rollout:16"))
        == sum(met.count({"first@4 (0 sims)", anchor}) for anchor in ("random", "rollout:4", "rollout:16"))
        > 0
    )
    assert all(map(any, section["cross"]["games"]))  # no row is blank
    assert "first@4 (32 sims)" in [row["Agent"] for row in section["leaderboard"]]
