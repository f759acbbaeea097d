import numpy as np
import pytest

from helpers import EXAMPLES, FIXTURES, played, random_legal, zero
from pages import ask
from zero.games.batch import GameBatch, observe_states, take
from zero.games.catalog import make_game
from zero.games.checker import check_game
from zero.games.game_node import GameNode
from zero.playing.agent import load_agent
from zero.playing.drawing import move_text
from zero.playing.web import make_app
from zero.recipes.encoded import encode
from zero.recipes.encoders.recall import recalling_encoder

CARDS, AUCTION = FIXTURES / "cards.py", f"{EXAMPLES}/auction.py:Auction"
GOOFSPIEL = "openspiel:goofspiel,num_cards=4,players=3"


@pytest.mark.parametrize("name", [AUCTION, GOOFSPIEL, f"{CARDS}:Roshambo"], ids=["auction", "goofspiel", "roshambo"])
def test_nothing_shows_a_seat_what_another_has_chosen(name):
    game = make_game(name)
    assert game.simultaneous and game.hidden_information and check_game(game, games=8).faults == []
    nodes = [GameNode.start(game, 7).after(move) for move in range(3)]
    seen = encode(game, recalling_encoder(game) or "raw")
    views = {
        repr((observe_states(seen, take(each.state, None)).tolist(), each.state.legal.tolist(), each.returns.tolist()))
        + f"{game.describe(each.state, 1)} {move_text(each, 1)}"
        for each in nodes
    }
    assert len(views) == 1 and move_text(nodes[0], 1) == "Seat 0 has chosen."


def test_a_round_pays_for_all_its_moves_and_a_seat_without_any_sits_it_out():
    assert played(make_game(f"{CARDS}:Roshambo"), "rock scissors", "rock paper").returns.tolist() == [[3, -3], [-1, 1]]
    node = GameNode.at(make_game(f"{CARDS}:Bystander"), "paper scissors")
    assert node.before.state.seat == 2 and node.returns.tolist() == [-2, 0, 2]
    assert move_text(node, 1) == "Seat 0 plays paper. Seat 2 plays scissors."


def test_a_method_without_its_seat_is_named():
    assert "needs `observe(self, seat)`" in zero("check", f"{CARDS}:Unaware").out


def test_a_game_of_openspiel_pays_what_its_joint_actions_do():
    import pyspiel

    theirs = pyspiel.load_game("goofspiel(num_cards=5,points_order=descending,returns_type=total_points)")
    theirs, rng = theirs.new_initial_state(), np.random.default_rng(0)
    batch = GameBatch(make_game("openspiel:goofspiel,num_cards=5,points_order=descending,returns_type=total_points"), 1)
    while not theirs.is_terminal():
        for seat in range(2):
            assert np.flatnonzero(batch.states.legal[0]).tolist() == theirs.legal_actions(seat)
            batch.play([0], random_legal(batch.states, [0], rng))
        theirs.apply_actions(batch.moves[0][-2:])
    assert batch.states.done[0] and batch.returns[0].tolist() == theirs.returns() and any(theirs.returns())


def test_a_person_is_told_each_round_and_how_the_scores_came_about(registry):
    out = zero("play", "random", "--game", AUCTION, "--seat", 1, "--seed", 3, typed="6\n5\n4\n3\n2\n1\n").out
    assert out.count("Seat 0 has chosen.") == out.count(" wins the ") == 6 and "seat 1 bids 6" in out
    assert "0 bids" not in out.partition("Your move")[0] and "Returns: seat 0 " in out and "the highest score is" in out
    app = make_app(load_agent(registry, "random", AUCTION))
    news = ask(app, "board", position="seed=3 1 2 2 3", seat=1)["news"]
    assert news[0] is news[2] is None
    assert news[1].startswith("Seat 0 bids 1, seat 1 bids 2, seat 2 bids 2. Seat 0 wins the ")
