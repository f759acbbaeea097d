import http.client
from contextlib import closing

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import zero as api
from helpers import add_rated_run, add_run, snapshot, zero
from zero.registry.records import RATED_SIMS
from zero.reports.live import ReportServer
from zero.reports.page import Report
from zero.storage.manifest import Cost, PastRating

pytestmark = pytest.mark.slow


@pytest.fixture
def live(monkeypatch, registry):
    monkeypatch.setattr("zero.reports.live._PAUSE_FACTOR", 0)
    with closing(ReportServer(Report(registry, None, RATED_SIMS, None, None), "127.0.0.1", 0)) as report:
        yield report


def get(live, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", live.port)) as connection:
        connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
        answer = connection.getresponse()
        return answer.status, answer.getheader("ETag"), answer.read()


def test_python_serves_it_from_another_process():
    with closing(api.serve_report()) as live:
        assert get(live, "/data")[2] == b"[]"
    with pytest.raises(ConnectionRefusedError):
        get(live, "/")


def test_it_only_reads_and_answers_only_this_machine(live, registry, home):
    assert live.address.startswith("http://127.0.0.1:") and get(live, "/data")[2] == b"[]" and not home.exists()
    add_run(registry, "first")
    before, (status, version, data) = snapshot(home), get(live, "/data")
    assert status == 200 and b'"first@4"' in data and get(live, "/data", If_None_Match=version)[0] == 304
    assert [get(live, "/", Host="example.org")[0], get(live, "/registry.db")[0]] == [400, 404]
    assert snapshot(home) == before


def test_the_page_follows_a_run_and_keeps_the_readers_place(live, registry, browser):
    def find(selector):
        return browser.find_elements("css selector", selector)

    def chart(field):
        return browser.execute_script(f"return document.querySelector('.plot').{field}")

    browser.set_window_size(1200, 1400)
    add_run(registry, "unrated", iterations=())
    browser.get(live.address)
    assert "unrated has no checkpoint yet" in find("main")[0].text and not find(".plot")[0].is_displayed()

    run = add_rated_run(registry, "slow", {1: 100, 2: 200, 4: 300}, rate=1)
    add_rated_run(registry, "fast", {1: 300, 2: 600}, rate=2)
    registry.runs.add_metrics(run, 1, {"value_loss": 0.9, "positions_per_second": 1234, "distinct_share": 0.1})
    WebDriverWait(browser, 20, 0.1).until(lambda _: len(find(".legend input")) == 2 and "1,230" in find("main")[0].text)
    Select(find("select")[0]).select_by_visible_text("Iterations")
    find(".legend input")[1].click()
    ActionChains(browser).click_and_hold(find(".nsewdrag")[0]).move_by_offset(150, 80).release().perform()
    find("summary")[1].click()
    zoom = chart("layout.xaxis.range")
    assert zoom[0] > 0

    registry.runs.add_metrics(run, 2, {"value_loss": 0.5, "positions_per_second": 1234, "distinct_share": 0.1})
    add_rated_run(registry, "late", {8: 900}, rate=3)
    WebDriverWait(browser, 20, 0.1).until(lambda _: len(find(".legend input")) == 3)
    assert chart("layout.xaxis.range") == zoom and {each["name"] for each in chart("data")} == {"slow", "late"}
    assert browser.execute_script("return document.querySelector('.metric').data[0].y") == [0.9, 0.5]
    assert all(words in find("details")[1].text for words in ("rate=1", "nearly all alike", "value loss"))

    phone = {"width": 360, "height": 700, "deviceScaleFactor": 2, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": True})
    browser.refresh()
    overflow = (
        "return [document.documentElement, document.querySelector('.scroll')].map(e => e.scrollWidth - e.clientWidth)"
    )
    assert browser.execute_script(overflow) == [0, 0] and chart("layout.dragmode") is False
    assert browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("ladder", "points", "words"), [("connect4 v1", 2, "is dotted"), ("other v1", 0, "another scale")]
)
def test_an_imported_run_has_its_exporters_curve_only_on_the_same_scale(registry, ladder, points, words):
    (first,) = add_run(registry, "gift", iterations=(1,), status="imported")
    past = tuple(PastRating(Cost(n), 32, 500 * n, 500 * n - 50, 500 * n + 50, 99, ladder) for n in (1, 2))
    registry.runs.add_checkpoint(first.run, Cost(2), "", "", past)
    (section,) = zero("report", "--json").json
    (curve,) = section["curves"]["iterations"]
    assert (len(curve["history"]), curve["points"], curve["joined"]) == (points, [], False)
    assert f"1000 ±50 on the ladder {ladder}" in section["remarks"]["gift"] and words in section["remarks"]["gift"]


def test_a_ticked_seed_stays_when_it_joins_an_unticked_one_and_a_lost_server_is_seen_anywhere(live, registry, browser):
    def boxes():
        return browser.find_elements("css selector", ".legend input")

    runs = [add_rated_run(registry, f"seed-{seed}", {1: 100, 8: 300}, seed) for seed in range(2)]
    registry.runs.end(runs[1], "stopped")
    browser.set_window_size(500, 400)
    browser.get(live.address)
    boxes()[0].click()
    registry.runs.end(runs[1], "finished")
    WebDriverWait(browser, 20, 0.1).until(lambda _: len(boxes()) == 1)
    hover = browser.execute_script("return document.querySelector('.plot').data.at(-1).text.at(-1)")
    assert boxes()[0].is_selected() and hover.endswith("after 80 seconds of training")

    live.close()
    notice = WebDriverWait(browser, 20, 0.1).until(lambda _: browser.find_elements("css selector", ".stale"))[0]
    assert browser.execute_script("scrollTo(0, 500); return arguments[0].getBoundingClientRect().top", notice) == 0
