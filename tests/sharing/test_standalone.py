"""The exported page, opened from disk, and its worker held to the Python code."""

import itertools
import json
import re
from pathlib import Path

import jax
import numpy as np
import pytest
from exported import CONTENTS, any_network, hold_to_python, in_agent, random_positions
from msgspec.structs import replace

from helpers import EXAMPLES, ROOT, TINY_FLAGS, encoded, zero
from pages import Page
from zero.games.batch import observe_states, take
from zero.games.catalog import make_game
from zero.games.game_node import GameNode
from zero.networks.network import predict
from zero.players import shipped
from zero.players.network import choose_by_network
from zero.players.player import RESIGN
from zero.playing.agent import load_agent
from zero.playing.competitor import Competitor, PlayOptions
from zero.playing.go_referee import assessment_of
from zero.recipes.encoded import encode
from zero.recipes.structure.finding import find_structure
from zero.sharing.standalone.writer import page_data
from zero.storage.archive import read_export, write_archive
from zero.storage.manifest import NetworkSpec

pytestmark = pytest.mark.slow

PIG, BOXES = f"{EXAMPLES}/pig.py:Pig", f"{EXAMPLES}/boxes_jax.py:Boxes"
NETWORKS = {"connect4": "windows2", "nothanks": "dense", PIG: "dense"}
NETWORKS |= {"caro": "lines", "go5": "rings2", "pgx:connect_four": "resnet", f"{EXAMPLES}/hop.ldx": "board"}
AT_32 = "agent.choose(agent.replay(position), agent.levels.at(-2))"


@pytest.mark.parametrize("name", list(NETWORKS), ids=lambda name: Path(name).name)
def test_rules_texts_and_network_agree_with_python_on_a_thousand_positions(browser, name, caplog):
    kind, rules = NETWORKS[name], make_game(name)
    game = encode(rules, "general", structure=find_structure(rules)) if kind == "board" else encoded(name)
    hold_to_python(browser, game, any_network(game, NetworkSpec(kind, 1, 6)))
    assert not caplog.records


def test_a_card_player_counts_chips_and_draws_its_moves_as_in_python(browser):
    game = encode(make_game("nothanks"), "information_state", samples=True)
    network, node = any_network(game, NetworkSpec("dense", 1, 6)), GameNode.at(game, "seed=5 pass pass take pass")
    body = """const asked = { position: given, agent: agent.levels[1].name, seed: 0 };
    return sum(Array.from({ length: 4000 }, () => agent.move(asked).move === "take")) / 4000"""
    takes = in_agent(browser, page_data(game, network, CONTENTS, "", None), body, node.position)
    chances = jax.nn.softmax(predict(game, network, observe_states(game, take(node.state, None))).logits[0]).tolist()
    assert takes == pytest.approx(chances[0], abs=0.05) and 0.1 < takes < 0.9


@pytest.mark.parametrize("spec", [NetworkSpec("conv", 1, 8), NetworkSpec("dense", 1, 8, model=True)], ids=str)
def test_the_other_networks_agree_too(browser, spec):
    game = encoded("connect4")
    network, node = any_network(game, spec), GameNode.at(game, "4 4 3")
    body = "const { logits, values } = agent.rules.predict(agent.replay(given).state); return [...logits, ...values]"
    found = in_agent(browser, page_data(game, network, CONTENTS, "", None), body, node.position)
    logits, values, *_ = jax.jit(predict, static_argnums=0)(game, network, observe_states(game, take(node.state, None)))
    np.testing.assert_allclose(found, np.append(logits, values), atol=1e-4)


def test_search_with_three_seats_that_move_again_is_as_in_python(browser, caplog):
    game = encoded(f"{BOXES},size=2,seats=3")
    network, (positions, states) = any_network(game, NetworkSpec("dense", 1, 6)), random_positions(game.game, 30)
    live = [n for n, state in enumerate(states) if not state.done and state.ply < 10]
    body = f"return given.map((position) => {AT_32}.value)"
    found = in_agent(browser, page_data(game, network, CONTENTS, "", None), body, [positions[n] for n in live])
    batch = jax.tree.map(lambda *rows: np.stack(rows), *(states[n] for n in live))
    ours = jax.jit(lambda states: choose_by_network(game, network, states, jax.random.key(0), 32).value)(batch)
    np.testing.assert_allclose(found, ours, atol=1e-3)
    assert not caplog.records


def test_search_with_dice_rolls_anew_at_each_visit(browser):
    game = encoded(f"{PIG},goal=2")  # any roll but a 1 wins
    network = jax.tree.map(np.zeros_like, any_network(game, NetworkSpec("dense", 1, 6)))
    body = "return agent.choose(agent.replay(given), agent.levels.at(-1)).value"
    assert in_agent(browser, page_data(game, network, CONTENTS, "", None), body, "seed=3") == pytest.approx(
        5 / 7, abs=0.12
    )


def exported_data(name):
    assert zero("export", name, "-o", "agent.html").status == 0 and Path("agent.html").stat().st_size < 3e6
    return json.loads(re.search(r'type="application/json">(.*)</script>', Path("agent.html").read_text())[1])


@pytest.mark.parametrize("game", ["connect4", "caro", "go9"])
def test_a_reference_agent_searches_as_it_does_in_python(browser, registry, game):
    agent, data = load_agent(registry, name := f"{game}-reference-v2"), exported_data(name)
    # Late enough for the board to have lost its symmetry, where rounding would decide between equal moves.
    late = [
        text
        for text, state in zip(*random_positions(agent.rules, 400), strict=True)
        if 7 <= state.ply < 40 and not state.done
    ]
    nodes = [GameNode.at(agent.rules, each) for each in late[:: len(late) // 20]]
    body = "agent.strongest = agent.levels.at(-2); return given.map((position) => agent.position({ position }))"
    for node, theirs in zip(nodes, in_agent(browser, data, body, [each.position for each in nodes]), strict=True):
        ours = Competitor(agent, PlayOptions()).advise(node)
        assert {each["move"]: each["visits"] for each in theirs["candidates"]} == {
            each.move: each.visits for each in ours.candidates
        }
        assert (theirs["move"], theirs["value"]) == (ours.move, pytest.approx(ours.value, abs=1e-3))


def test_the_referee_judges_as_it_does_in_python(browser):
    game = encoded("go5")
    nodes = [
        GameNode.at(game.game, text)
        for text, state in zip(*random_positions(game.game, 1600), strict=True)
        if state.ply > 15 and state.ply % 5 == 0 and not state.done
    ]
    body = """return given.map((position) => agent.assess(agent.replay(position).state))
        .map((each) => [[...each.dead], each.lead, each.isSettled, each.isHopeless(0), each.isHopeless(1)])"""
    data = page_data(game, any_network(game, NetworkSpec("dense", 1, 4)), CONTENTS, "", None)
    ours = [
        [np.flatnonzero(each.count.dead).tolist(), each.count.lead, each.is_settled, *map(each.is_hopeless, (0, 1))]
        for each in map(assessment_of, nodes)
    ]
    assert in_agent(browser, data, body, [node.position for node in nodes]) == ours
    assert [set(column) for column in [*zip(*ours, strict=True)][2:]] == [{False, True}] * 3


def test_it_passes_and_resigns_as_it_does_in_python(browser, registry):
    agent, data = load_agent(registry, "go9-reference-v2"), exported_data("go9-reference-v2")
    walls = " ".join(f"F{row} G{row}" for row in range(1, 10)) + " C5 B5 B4 H2 B6 H8 D3 H5 C7"
    ends = (
        walls,
        f"{walls} pass",
        f"{walls} H4 pass",
        "E5 E3 F3 F2 F4 E7 D7 D8 pass",
        "A1 E5 A2 G4 A3 E3 pass C6 pass",
    )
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
    assert page.text("#beats").startswith("It is expected to beat random play")
    page.play("b2")
    browser.refresh()
    assert page.stones() == (1, 1)
    page.play_to_the_end()
    assert re.match("You win|You lose|A draw", page.text("#status"))
    fetched = browser.execute_script("return performance.getEntriesByType('resource').map(each => each.name)")
    assert not [each for each in fetched if not each.startswith("blob:")] and not browser.errors


def test_a_game_in_python_is_refused_with_what_to_do_instead_and_nothing_is_written():
    assert zero("train", f"{EXAMPLES}/nim.py:Nim", "--iterations=1", "--no-rate", *TINY_FLAGS).status == 0
    refused = zero("export", "-o", "agent.html")
    assert refused.status == 2 and "run in Python" in refused.err and "--web" in refused.err
    assert not Path("agent.html").exists()


def test_a_text_that_cannot_be_traced_is_left_out_with_a_warning(caplog):
    Path("mine.py").write_text((EXAMPLES / "pig.py").read_text().replace("banks {old}", "banks {int(old)}"))
    game = encoded("mine.py:Pig")
    texts = page_data(game, any_network(game, NetworkSpec("dense", 1, 6)), CONTENTS, "", None)["texts"]
    assert set(texts) == {"describe", "summary"} and "without the game's `describe_move`" in caplog.text


def test_a_picture_that_cannot_be_traced_gives_way_to_the_board_in_the_observation(browser, caplog):
    source = (ROOT / "zero/games/builtin/k_in_a_row.py").read_text().replace('state_layout = "k_in_a_row"', "")
    Path("mine.py").write_text(source.replace("state.board.stones.reshape(", "np.asarray(state.board.stones).reshape("))
    game = encoded("mine.py:KInARow,rows=5,columns=5,k=3")
    data = page_data(game, any_network(game, NetworkSpec("dense", 1, 6)), CONTENTS, "", None)
    (seen,) = in_agent(browser, data, "return [agent.board({ position: given, seat: 1 })]", "b1 c4 e2")
    assert seen["pieces"] == game.picture(GameNode.at(game.game, "b1 c4 e2").state).ravel().tolist()
    assert seen["moves"][0] == {"move": "a1", "name": "a1", "origin": -1, "target": 0} and not caplog.records
