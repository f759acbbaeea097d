import json
import socket

import pytest

from helpers import zero
from pages import ask, send, serving
from zero.playing.agent import load_agent
from zero.playing.web import make_app
from zero.runtime.server import Reply


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        ({"agent": "first@4", "position": "b2"}, {}, 200, '"chances"'),
        ({"agent": "first@4", "position": "b2 b2"}, {}, 400, "is illegal"),
        ({"agent": "first@4"}, {}, 400, "position"),
        ({"agent": "gtp:true", "position": "-"}, {}, 400, "not one of this run's"),
        ({"agent": "first@4", "position": "-"}, {"Host": "elsewhere.example"}, 400, "not trusted"),
        ({"agent": "first@4", "position": " " * 2**16}, {}, 413, "too large"),
        ({"agent": "first@4", "position": "-"}, {"Content-Type": "text/plain"}, 415, "application/json"),
        ({"agent": "first@4", "position": "-"}, {"Content-Length": "many"}, 400, "malformed"),
        ({"agent": "first@4", "position": "-"}, {"Content-Length": "-1"}, 400, "truncated"),
    ],
)
def test_the_server_answers_only_its_own_page(trained, body, headers, status, cause):
    with serving(make_app(load_agent(trained, "first"))) as server:
        answer, text = send(server, "/api/move", json.dumps(body), headers)
    assert answer == status and cause in text


def test_each_route_takes_one_method(registry):
    with serving(make_app(load_agent(registry, "random", "tictactoe"))) as server:
        assert [send(server, path)[0] for path in ("/", "/?a=b", "/web.css", "/web.js")] == [200] * 4
        assert send(server, "/api/move")[0] == send(server, "/", "{}")[0] == send(server, "/page.html")[0] == 404


def test_a_failure_is_answered_and_the_server_goes_on():
    with serving(lambda request: Reply(b"%d" % (6 // len(request.body)))) as server:
        assert send(server, "/")[0] == 500 and send(server, "/", "ab") == (200, "3")


@pytest.mark.parametrize(
    ("route", "question", "cause"),
    [
        ("board", {"position": "-", "seat": 2}, "no seat 2"),
        ("move", {"position": "a1 b1 a2 b2 a3", "agent": "random"}, "is over"),
        ("move", {"position": "-", "agent": "random", "seed": -1}, "seed"),
        ("why", {"position": "-", "move": "b2"}, "no illegal move"),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(registry, route, question, cause):
    assert cause in ask(make_app(load_agent(registry, "random", "tictactoe")), route, **question)["error"]


def test_no_answer_tells_what_another_seat_sees(registry):
    app = make_app(load_agent(registry, "random", "openspiel:kuhn_poker"))
    texts = {}
    for seed in range(12):
        first, second = (ask(app, "board", position=f"seed={seed}", seat=n) for n in (0, 1))
        assert [(each["move"], each["name"]) for each in first["moves"]] == [("0", "Pass"), ("1", "Bet")]
        assert second["moves"] == []
        texts.setdefault(first["text"], set()).add(second["text"])
    assert len(texts) == 3 and any(len(others) == 2 for others in texts.values())


def test_a_hint_is_the_strongest_level_s_and_finds_a_win_in_one(registry):
    app = make_app(load_agent(registry, "random", "connect4"))
    assert [ask(app, "position", position=f"{n} 7 {n} 7 {n} 6")["move"] for n in (1, 2, 3)] == ["1", "2", "3"]


def test_its_chances_are_told_only_where_nothing_is_hidden(trained, monkeypatch):
    agent, question = load_agent(trained, "first,sims=0"), {"position": "b2", "agent": "first@4 (0 sims)"}
    app = make_app(agent)
    assert 0 <= ask(app, "move", **question)["chances"] <= 1
    monkeypatch.setattr(type(agent.rules), "hidden_information", True)
    assert ask(app, "move", **question)["chances"] is None


def test_a_port_in_use_is_named(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = zero("play", "first", "--web", "--port", port := taken.getsockname()[1])
    assert refused.status == 1 and f"Cannot listen on 127.0.0.1, port {port}" in refused.err


def test_it_listens_on_the_loopback_of_ipv6_and_answers_only_to_that(trained):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("needs IPv6")
    with serving(make_app(load_agent(trained, "first")), "::1") as server:
        for headers, status in (({}, 200), ({"Host": "example.org"}, 400)):
            assert send(server, "/api/game", headers=headers, host="::1")[0] == status
