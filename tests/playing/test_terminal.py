import re

import pytest

from helpers import DEAD_STONE, zero
from zero.players import shipped
from zero.players.exports import parse_player_or_game


def play(*words, typed):
    result = zero("play", *words, typed="\n".join(typed))
    assert result.status == 0, result.err
    return result.out


def test_mistakes_ask_again_and_undo_takes_back_both_moves(trained):
    shown = play("first", typed=["undo", "b22", "", "  B2 ", "b2", "moves", "undo", "hint", "quit"])
    start, after_move, after_undo = shown.split("\n\n")[1:]
    assert "first@4: Elo " in shown and "You are X" in shown
    assert all(said in start for said in ("no move yet", "'b22' is no move. Did you mean 'b2'?", "Type a move"))
    assert "It puts your chances at" in after_move and "b2 is not legal now" in after_move
    assert after_move.count(" X ") == after_move.count("(O)") == 1
    assert after_undo.startswith("  3  .  .  .\n  2  .  .  .\n  1  .  .  .\n     a  b  c") and "Main line" in after_undo


def test_with_no_agent_of_ones_own_the_shipped_one_plays_and_wins(home):
    shown = play("Connect4", "--seat", "Second", typed=["1", "1", "7", "7", "1", "7", "1", "7", "1", "7", "2", "2"])
    assert shown.startswith("connect4 against connect4-reference-v3: Elo ") and "You are O" in shown
    assert "You lose: 4 in a row." in shown and "The game is over." in shown and not home.exists()


def test_a_game_s_name_will_do_for_an_agent(trained):
    assert play("tictactoe", typed=[]).startswith("tictactoe against first@")


def test_cards_are_described_and_follow_the_seed():
    words = ("random", "--game", "nothanks", "--seed")
    shown = play(*words, 5, "--seat", 2, typed=["take"] * 24)
    assert "Seat 2 (you)" in shown and "Your chips: 11" in shown and "The moves: seed=5" in shown
    assert "You lose" in shown and shown.count(" in chips = ") == 3 and "Seat 0 " in shown.partition("Your move")[0]
    assert re.search(r"Seat 2 takes the \d+ with \d+ chips?\.", shown) and "seat 2 (you) -1." in shown
    assert play(*words, 5, typed=[]) == play(*words, 5, typed=[]) != play(*words, 6, typed=[])


def test_go_ends_with_its_score():
    shown = play("random", "--game", "go5", typed=["pass"] * 30)
    assert "     A  B  C  D  E" in shown and ", W+" in shown


def test_an_illegal_move_is_explained_and_the_marking_of_dead_stones_can_be_corrected(tmp_path):
    (tmp_path / "bot.py").write_text(
        f"class Bot:\n    def move(self, position):\n        return {DEAD_STONE!r}.split()[len(position.moves)]\n"
    )
    own = DEAD_STONE.split()[::2]
    shown = play("bot.py:Bot", "--game=go7", typed=[*own, "e1", "pass", "a1", "B4", "undo"])
    assert "E1 is not legal now. That point is taken." in shown and shown.endswith("Your move: \n")
    judged, corrected = re.findall("You (?:win|lose).*", shown)
    assert (judged, corrected) == ("You win: two passes, B+13.5.", "You lose: two passes, W+12.5.")
    assert shown.count(" o  X") == 1


def test_a_friend_s_file_plays_with_no_import(trained, tmp_path):
    assert zero("export", "first", "-o", "From Kim.zero").status == 0
    shown = play("From Kim.zero,sims=0", "--home=empty", typed=["b2"])
    assert "against From Kim.zero (0 sims): Elo" in shown and "O plays" in shown and not (tmp_path / "empty").exists()
    assert "zero import 'From Kim.zero'" in zero("match", "From Kim.zero", "first").err
    assert "no file or folder other.zero" in zero("play", "other.zero").err


@pytest.mark.parametrize(("typed", "agent"), [("go9", "go9-reference-v3"), ("go9-reference", "go9-reference")])
def test_a_game_s_name_means_its_newest_shipped_agent_and_the_older_one_keeps_its_name(registry, typed, agent):
    spec, game, _ = parse_player_or_game(registry, typed)
    assert (spec.name, game) == (agent, "go9")


@pytest.mark.parametrize("name", shipped.files())
def test_a_shipped_agent_is_small_and_comes_with_its_cost_and_rating(name):
    game = shipped.game_of(name)
    assert shipped.file_of(name).stat().st_size < 2e6 and zero("import", name, "--json").json["game"] == game
    run = zero("show", name, "--json").json
    assert run["checkpoints"][0]["train_seconds"] >= 60 and run["imported_ratings"][-1]["elo"] > 500
