import http.client
import json
import re
import signal
import socket
import subprocess
import threading
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from helpers import ZERO, zero
from zero.playing.agent import load_agent
from zero.playing.web import open_server


def test_a_whole_game_on_a_phone(trained, browser):
    with subprocess.Popen(
        [*ZERO, "play", "first", "--web", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            said = server.stdout.readline() + server.stdout.readline()
            phone = {"width": 360, "height": 640, "deviceScaleFactor": 2, "mobile": True}
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
            browser.get(re.search(r"http://127\.0\.0\.1:\d+/", said)[0])
            play_a_game(browser)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130


def play_a_game(browser):
    def find(selector):
        WebDriverWait(browser, 120, 0.02).until(lambda _: browser.find_elements("css selector", "[aria-busy=false]"))
        return browser.find_elements("css selector", selector)

    def stones():
        return len(find(".seat0")), len(find(".seat1"))

    assert browser.execute_script("return document.documentElement.scrollWidth") == 360 and stones() == (0, 0)
    find("[aria-label=b2]")[0].click()
    assert stones() == (1, 1) and "chances at" in find("#chances")[0].text and len(find(".cell:enabled")) == 7
    find("#heat")[0].click()
    assert 95 <= sum(int(cell.text[:-1] or 0) for cell in find(".cell:enabled")) <= 105
    find("#undo")[0].click()
    assert stones() == (0, 0) and not find("#undo")[0].is_enabled()

    opponents = Select(find("#agent")[0])
    labels = [re.fullmatch(r"first@(\d): Elo .+, \S+ of training", each.text) for each in opponents.options]
    assert [label[1] for label in labels] == ["1", "2", "4"]
    opponents.select_by_index(0)
    Select(find("#seat")[0]).select_by_index(1)
    assert stones() == (1, 0) and find("#label")[0].text.startswith("first@1")
    while free := find(".cell:enabled"):
        free[0].click()
    shown, moves = find("#status")[0].text, find("#moves")[0].text.removeprefix("Moves: ")
    Path("game").write_text(moves)
    own = zero("analyze", "first", "--positions", "game", "--json").json[0]["result"][1]
    assert shown.startswith({1: "You win", 0: "A draw", -1: "You lose"}[own])

    fetched = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert all(address.startswith(browser.current_url) for address in fetched) and browser.get_log("browser") == []


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        ({"agent": "first@4", "position": "b2"}, {}, 200, '"stones"'),
        ({"agent": "first@4", "position": "b2 b2"}, {}, 400, "is illegal"),
        ({"agent": "first@4"}, {}, 400, "position"),
        ({"agent": "gtp:true", "position": "-"}, {}, 400, "not one of this run's"),
        ({"agent": "first@4", "position": "-"}, {"Host": "elsewhere.example"}, 400, "not trusted"),
        ({"agent": "first@4", "position": " " * 2**16}, {}, 413, "Too Large"),
    ],
)
def test_the_server_answers_only_its_own_page(trained, body, headers, status, cause):
    server = open_server(load_agent(trained, "first"), partial(load_agent, trained), 0, "127.0.0.1", 0)
    serving = threading.Thread(target=server.serve_forever, args=[0.01])
    serving.start()
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request(
                "POST", "/api/position", json.dumps(body), {"Content-Type": "application/json"} | headers
            )
            answer = connection.getresponse()
            assert answer.status == status and cause in answer.read().decode()
    finally:
        server.shutdown()
        serving.join()


def test_a_port_in_use_is_named(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = zero("play", "first", "--web", "--port", port := taken.getsockname()[1])
    assert refused.status == 1 and f"Cannot listen on 127.0.0.1, port {port}" in refused.err


def test_it_listens_on_the_loopback_of_ipv6_and_answers_only_to_that(trained):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")
    server = open_server(load_agent(trained, "first"), partial(load_agent, trained), 0, "::1", 0)
    threading.Thread(target=server.serve_forever).start()
    try:
        for headers, status in (({}, 200), ({"Host": "example.org"}, 400)):
            with closing(http.client.HTTPConnection("::1", server.port)) as connection:
                connection.request("GET", "/api/game", headers=headers)
                assert connection.getresponse().status == status
    finally:
        server.shutdown()
