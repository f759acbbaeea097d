"""The exported page, opened from disk. What it does again in JavaScript is held to the Python code."""

import itertools
import json
import re
from pathlib import Path

import jax
import numpy as np
import pytest
from msgspec.structs import replace

from helpers import EXAMPLES, TINY_FLAGS, encoded, random_legal, zero
from pages import Page, ask
from zero.games.batch import GameBatch, in_batches, observe_states, take
from zero.games.catalog import GAMES, make_game
from zero.games.game_node import GameNode
from zero.networks.architectures import make_network
from zero.networks.network import predict
from zero.players import shipped
from zero.players.player import RESIGN
from zero.playing.agent import load_agent
from zero.playing.competitor import Competitor, PlayOptions
from zero.playing.go_referee import assessment_of
from zero.playing.web import make_app
from zero.recipes.encoded import encode
from zero.sharing.standalone.writer import page_data
from zero.storage.archive import read_export, write_archive
from zero.storage.manifest import NetworkSpec

CONTENTS = read_export(shipped.file_of("connect4-reference"))[0]
QUICK = {"tictactoe": "dense", "connect2": "resnet", "connect4": "windows2", "caro": "lines", "go5": "rings2"}
QUICK |= {"nothanks": "dense"}
OTHERS = [name for name in [*GAMES, "nothanks,players=5", "go7,komi=9"] if name not in (*QUICK, "go19")]

# Runs with `agent`, in a page that has no policy against evaluating the worker's source.
IN_AGENT = """
const [text, body, given, done] = arguments;
const data = JSON.parse(text);
const source = `${data.worker}; return Agent.load(data).then((agent) => { ${body} })`;
new Function("self", "data", "given", source)({}, data, given)
  .then((result) => done(JSON.stringify(result)), (error) => done(JSON.stringify({ error: error.stack })));
"""
REPLAY = """
const { rules } = agent;
const illegal = (state) => movesOf(state.legal.map((is) => !is));
return given.flatMap(([seed, moves, stops]) => {
  const states = [rules.start(seed)];
  for (const move of moves) states.push(rules.play(states.at(-1), move));
  return stops.map((ply) => states[ply]).map((state) => ({
    exact: [state.seat, state.done, state.legal, state.rewards.map((each) => Math.round(60 * each))],
    tactics: state.done || !rules.candidates ? null : [rules.candidates(state), state.provenValue ?? 0],
    words: state.done ? [rules.ending(state)] : illegal(state).map((move) => rules.whyIllegal(state, move)),
    text: rules.describe?.(state, 1) ?? null,
    checksum: state.done ? 0 : sum(rules.observe(state).map((each, n) => each * (1 + (n % 101)))),
    outputs: state.done ? null : agent.predict(state).flat(),
  }));
});
"""


def in_agent(browser, data, body, given):
    browser.get("about:blank")
    browser.set_script_timeout(300)
    result = json.loads(browser.execute_async_script(IN_AGENT, json.dumps(data), body, given))
    assert "error" not in result, result
    return result


def any_network(game, spec):
    """With every weight of some size, unlike a new one."""
    rng, shapes = np.random.default_rng(0), jax.eval_shape(lambda: make_network(game, spec, jax.random.key(0)))
    return jax.tree.map(lambda x: rng.normal(0, 0.6 / x.shape[0] ** 0.5, x.shape).astype(np.float32), shapes)


def random_positions(game, count):
    """As [seed, moves, the plies to look at], and their states. The end of each game is among them."""
    games = 300 if game.max_plies < 10 else 100 if game.max_plies < 60 else 40 if game.num_moves < 300 else 6
    rng = np.random.default_rng(1)
    batch = GameBatch(game, games, rng.integers(2**32, size=games))
    seen = [jax.tree.map(np.copy, batch.states)]
    while len(live := np.flatnonzero(~batch.states.done)):
        batch.play(live, random_legal(batch.states, live, rng))
        seen.append(jax.tree.map(np.copy, batch.states))
    inner = [(row, ply) for row, moves in enumerate(batch.moves) for ply in range(len(moves))]
    chosen = [inner[n] for n in rng.permutation(len(inner))[: count - games]]
    stops = [[*sorted(ply for at, ply in chosen if at == row), len(batch.moves[row])] for row in range(games)]
    states = [take(seen[ply], row) for row, plies in enumerate(stops) for ply in plies]
    return [*zip(batch.seeds.tolist(), batch.moves, stops, strict=True)], states


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in OTHERS)])
def test_rules_planes_and_network_agree_with_python_on_a_thousand_positions(browser, name):
    game = encoded(name)
    kind = QUICK.get(name) or ("windows" if game.k_in_a_row else "rings" if game.go_komi else "dense")
    network, (lines, states) = any_network(game, NetworkSpec(kind, 1, 6)), random_positions(game, 1000)
    found = in_agent(browser, page_data(game, network, CONTENTS, ""), REPLAY, lines)
    assert len(found) == len(states) >= 1000

    @jax.jit
    def look(states):
        logits, values, *_ = predict(game, network, seen := jax.vmap(game.observe)(states))
        return seen, logits, values, jax.vmap(game.candidates)(states), jax.vmap(game.tactics.proven_value)(states)

    looks = in_batches(look, jax.tree.map(lambda *rows: np.stack(rows), *states), 100)
    for state, theirs, seen, logits, values, candidates, proven in zip(states, found, *looks, strict=True):
        assert theirs["exact"] == [state.seat, state.done, state.legal.tolist(), np.round(60 * state.rewards).tolist()]
        assert theirs["text"] == game.describe(state, 1)
        if state.done:
            assert theirs["words"] == [game.summary(state).partition(",")[0]]
            continue
        assert theirs["words"] == [game.why_illegal(state, move) for move in np.flatnonzero(~state.legal)]
        assert game.hidden_information or theirs["tactics"] == [candidates.tolist(), proven]
        assert theirs["checksum"] == pytest.approx(seen.ravel() @ (1.0 + np.arange(seen.size) % 101), abs=1e-3)
        np.testing.assert_allclose(theirs["outputs"], np.append(logits, values), atol=1e-4, rtol=1e-4)


def test_a_card_player_counts_chips_draws_its_moves_and_tells_them_as_in_python(browser, registry):
    game = encode(make_game("nothanks"), "information_state", samples=True)
    network, node = any_network(game, NetworkSpec("dense", 1, 6)), GameNode.at(game, "seed=5 pass pass take pass")
    ended = "seed=5 pass " + "take " * 24
    body = """const asked = { position: given[0], agent: agent.levels[1].name, seed: 0 };
    const takes = sum(Array.from({ length: 4000 }, () => agent.move(asked).move === "take")) / 4000;
    return [agent.position(asked), takes, given.map((position) => agent.board({ position, seat: 0 }).news)]"""
    view, takes, news = in_agent(browser, page_data(game, network, CONTENTS, ""), body, [node.position, ended.strip()])
    chances = jax.nn.softmax(predict(game, network, observe_states(game, take(node.state, None))).logits[0]).tolist()
    assert view["samples"] and view["policy"]["take"] == pytest.approx(chances[0], abs=1e-4)
    assert takes == pytest.approx(chances[0], abs=0.05) and 0.1 < takes < 0.9
    app = make_app(load_agent(registry, "random", "nothanks"))
    assert news == [ask(app, "board", position=each, seat=0)["news"] for each in (node.position, ended)]


@pytest.mark.parametrize("spec", [NetworkSpec("conv", 1, 8), NetworkSpec("dense", 1, 8, model=True)], ids=str)
def test_the_other_networks_agree_too(browser, spec):
    game = encoded("connect4")
    network, node = any_network(game, spec), GameNode.at(game, "4 4 3")
    body = "return agent.predict(agent.replay(given).state).flat()"
    found = in_agent(browser, page_data(game, network, CONTENTS, ""), body, node.position)
    logits, values, *_ = jax.jit(predict, static_argnums=0)(game, network, observe_states(game, take(node.state, None)))
    np.testing.assert_allclose(found, np.append(logits, values), atol=1e-4)


def exported_data(name):
    assert zero("export", name, "-o", "agent.html").status == 0 and Path("agent.html").stat().st_size < 3e6
    return json.loads(re.search(r'type="application/json">(.*)</script>', Path("agent.html").read_text())[1])


@pytest.mark.parametrize(
    "game", ["connect4", *(pytest.param(each, marks=pytest.mark.slow) for each in ("caro", "go9"))]
)
def test_a_reference_agent_searches_as_it_does_in_python(browser, registry, game):
    agent, data = load_agent(registry, name := f"{game}-reference-v2"), exported_data(name)
    game, lines = agent.rules, random_positions(agent.rules, 130)[0]
    # Late enough for the board to have lost its symmetry, where rounding would decide between equal moves.
    positions = [" ".join(game.move_names[move] for move in moves[: max(7, len(moves) // 3)]) for _, moves, _ in lines]
    nodes = [node for each in positions[:30] if not (node := GameNode.at(game, each)).state.done]
    body = "return given.map((position) => agent.position({ position, agent: agent.levels.at(-2).name }))"
    for node, theirs in zip(nodes, in_agent(browser, data, body, [each.position for each in nodes]), strict=True):
        ours = agent.view(node)
        assert {each["move"]: each["visits"] for each in theirs["candidates"]} == {
            each.move: each.visits for each in ours.candidates
        }
        assert (theirs["move"], theirs["value"]) == (ours.move, pytest.approx(ours.value, abs=1e-3))


def test_the_referee_judges_as_it_does_in_python(browser):
    game = encoded("go5")
    lines = random_positions(game, 200)[0]
    nodes = [
        GameNode.at(game.game, " ".join(game.move_names[move] for move in moves[:18]) or "-") for _, moves, _ in lines
    ]
    body = """return given.map((position) => agent.assess(agent.replay(position).state.stones))
        .map((each) => [[...each.dead], each.lead, each.isSettled, each.isHopeless(0), each.isHopeless(1)])"""
    data = page_data(game, any_network(game, NetworkSpec("dense", 1, 4)), CONTENTS, "")
    ours = [
        [np.flatnonzero(each.count.dead).tolist(), each.count.lead, each.is_settled, *map(each.is_hopeless, (0, 1))]
        for each in map(assessment_of, nodes)
    ]
    assert in_agent(browser, data, body, [node.position for node in nodes]) == ours
    assert all(any(column) and not all(column) for column in [*zip(*ours, strict=True)][2:])


@pytest.mark.slow
def test_it_passes_and_resigns_as_it_does_in_python(browser, registry):
    agent, data = load_agent(registry, "go9-reference-v2"), exported_data("go9-reference-v2")
    walls = " ".join(f"F{row} G{row}" for row in range(1, 10)) + " C5 B5 B4 H2 B6 H8 D3 H5 C7"
    ends = (walls, f"{walls} pass", f"{walls} H4 pass", "E5 E3 F3 F2 F4 E7 D7 D8 pass")
    cases = [*itertools.product(ends, (True, False), (True, False))]
    body = """return given.map(([position, passes, resigns]) =>
        agent.move({ position, agent: agent.levels.at(-2).name, seed: 0, passes, resigns }).move)"""

    def ours(position, passes, resigns):
        move = Competitor(agent, PlayOptions(0, passes, resigns)).choose(GameNode.at(agent.rules, position)).move
        return None if move == RESIGN else agent.rules.move_names[move]

    expected = [ours(*each) for each in cases]
    assert in_agent(browser, data, body, cases) == expected and {None, "pass"} < set(expected)


def test_a_file_cannot_choose_where_its_page_is_written():
    contents, weights = read_export(shipped.file_of("connect4-reference"))
    write_archive(Path("friend.zero"), replace(contents, name="../elsewhere"), weights, "")
    written = Path(zero("export", "friend.zero", "--format=html", "--json").json["file"])
    assert written.resolve().parent == Path.cwd() and written.suffix == ".html"


def test_it_plays_from_disk_and_its_note_stays_text(trained, browser):
    note = '</script><img src=x onerror="alert(1)"> <!-- & <script src="web.js"></script>'
    assert zero("tag", "first", "--note", note).status == 0
    assert "Open it in a browser" in zero("export", "first", "-o", "Agent.HTML").out
    page = Page(browser, Path("Agent.HTML").absolute().as_uri())
    card = page.text("#card")
    assert card.startswith("first@4\n") and "With 32 simulations: Elo" in card and "of training" in card
    assert note in card and page.one("#card img").get_property("naturalWidth") == 640
    assert page.text("#label").startswith("Full: 32 simulations a move, Elo") and len(page.all("#agent option")) == 5
    page.play("b2")
    browser.refresh()
    assert page.stones() == (1, 1)
    page.play_to_the_end()
    assert re.match("You win|You lose|A draw", page.text("#status"))
    fetched = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert not [each for each in fetched if not each.startswith("blob:")] and browser.get_log("browser") == []


def test_a_game_from_elsewhere_is_refused_and_nothing_is_written():
    assert zero("train", f"{EXAMPLES}/nim.py:Nim", "--iterations=1", "--no-rate", *TINY_FLAGS).status == 0
    refused = zero("export", "-o", "agent.html")
    assert refused.status == 2 and "only the rules of zero's own games" in refused.err
    assert not Path("agent.html").exists()
