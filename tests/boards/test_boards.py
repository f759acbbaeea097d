"""Boards and the usual names of moves, as the terminal shows them."""

from pathlib import Path

import jax
import pytest

from helpers import EXAMPLES, zero
from zero import load_agent
from zero.boards.layout import board_view
from zero.boards.moves import in_own_names, last_move, legal_moves, typed_moves
from zero.games.catalog import make_game
from zero.games.game_node import GameNode
from zero.playing.drawing import draw_board

# A pawn that captures becomes a veteran. Each seat sees its own pieces first, and seat 1 sees the board turned round.
VETERANS = """

class Variant(Pawns):
    def reset(self):
        super().reset()
        self.veterans = frozenset()

    def play(self, move):
        start, to = MOVES[move]
        self.veterans = self.veterans - {start, to} | ({to} if to in self.pawns or start in self.veterans else set())
        return super().play(move)

    def observe(self):
        planes = np.zeros((SIZE, SIZE, 4), bool)
        for cell, seat in self.pawns.items():
            planes[cell][2 * (seat != self.seat) + (cell not in self.veterans)] = True
        return planes[::-1, ::-1] if self.seat else planes
"""
PICTURE = """
    def picture(self):
        return [[self.pawns.get((row, column), -1) for column in range(SIZE)] for row in range(SIZE)[::-1]]
"""
AFTER_A_CAPTURE = """\
  6  O   O   O   O   O   O
  5  O   O   .   O   O   O
  4  .   .  (X*) .   .   .
  3  .   .   .   .   .   .
  2  X   .   X   X   X   X
  1  X   X   X   X   X   X
     a   b   c   d   e   f"""


def variant(source):
    Path("variant.py").write_text((EXAMPLES / "pawns.py").read_text() + source)
    return make_game("variant.py:Variant")


def test_kinds_and_coordinates_are_found_in_an_observation_that_turns_with_the_mover():
    game = variant(VETERANS)
    assert draw_board(node := GameNode.at(game, "b2b3 c5c4 b3c4"), 0) == AFTER_A_CAPTURE
    assert draw_board(node.after(game.move_numbers["d5c4"]), 0).splitlines()[2] == "  4  .   .  (O*) .   .   ."
    ended = GameNode.at(game, "b2b3 c5c4 b3c4 a5a4 c4c5 a4a3 c5b6")
    assert ended.state.done and draw_board(ended, 0).startswith("  6  O  (X*) O ")


def test_a_picture_keeps_its_side_up_and_gets_the_kinds_and_labels_that_fit_it():
    *rows, letters = AFTER_A_CAPTURE.splitlines()
    assert draw_board(GameNode.at(variant(VETERANS + PICTURE), "b2b3 c5c4 b3c4"), 0).splitlines() == [
        *rows[::-1],
        letters,
    ]


def test_a_game_can_name_its_pieces_and_put_text_beside_them():
    declared = """
    board_style = {"pieces": {"P": "pawn", "V": "veteran"}, "seats": ["Red", "White"]}
    def piece_kinds(self):
        return [[int((row, column) in self.veterans) for column in range(SIZE)] for row in range(SIZE)[::-1]]
    def caption(self):
        return f"Veterans: {len(self.veterans)}"
"""
    shown = draw_board(GameNode.at(game := variant(VETERANS + PICTURE + declared), "b2b3 c5c4 b3c4"), 0)
    assert "(XV)" in shown and shown.endswith("\nVeterans: 1") and board_view(game).style.seats == ("Red", "White")


def test_a_picture_may_change_its_size():
    game = variant(VETERANS + "\n    def picture(self):\n        return [[1] * (1 + len(self.veterans))]\n")
    assert draw_board(GameNode.at(game, "b2b3 c5c4 b3c4"), 0).split() == ["O", "O"]


def test_openspiel_s_hex_is_found_to_have_hexagons_and_takes_its_own_names():
    game = make_game("openspiel:hex,board_size=5")
    assert board_view(game).style.cells == "hexagons_right" and typed_moves(GameNode.start(game))["b1"] == 1
    assert legal_moves(GameNode.start(game))[7] == ("c2", -1, 7)


def test_openspiel_s_chess_has_its_pieces_and_takes_both_usual_notations():
    game = make_game("openspiel:chess")
    line = " ".join(in_own_names(game, ["e4", "e7e5", "Nf3", "Nc6", "Bc4", "Bc5", "e1g1"], 0))
    node = GameNode.at(game, line)
    assert last_move(node) == ("O-O", 4, 6) and "  1  R  N  B  Q  .  R (K) .\n" in draw_board(node, 0)


@pytest.mark.slow
@jax.numpy_rank_promotion("allow")
def test_gardner_chess_shows_its_pieces_and_takes_cells_or_numbers():
    game, promoting = make_game("pgx:gardner_chess"), "b2b3 e4e3 b3c4 e3d2"
    shown = zero("play", "random", "--game", game.name, "--seed=0", typed="62\nundo\nB2b3\n").out
    assert "Your move (a2a3, b1a3, b1c3, b2b3, c2c3, d2d3, e2e3): " in shown and "Black has small letters" in shown
    assert "  5  r  n  b  q  k\n  4  p  p  p  p  p\n" in shown and shown.count("Black plays ") == 2
    Path("lines").write_text(promoting)
    (analysis,) = zero("analyze", "random", "--game", game.name, "--positions=lines", "--json").json
    names = {each.name for each in legal_moves(GameNode.at(game, analysis["position"])).values()}
    assert analysis["position"].split()[0].isdecimal() and names == {"b1d2", "c1d2", "d1d2", "e1d2"}
    assert load_agent("random", game=game.name).analyze(promoting).position == analysis["position"]
