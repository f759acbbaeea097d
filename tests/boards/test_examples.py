"""Each example is a game that a person can follow."""

import pytest

from helpers import EXAMPLES, zero
from zero.games.catalog import make_game


@pytest.mark.parametrize(
    ("name", "position", "ending"),
    [
        ("pig.py:Pig,goal=6", "Seat 0 (you) has banked 0.", " points."),
        ("boxes.py:Boxes,size=1", " + h00 + \nv00   v01\n + h10 + ", "seat 0 has 0, seat 1 has 1."),
        ("nim.py:Nim", "a: o o o ", " took the last stone."),
    ],
    ids=["pig", "boxes", "nim"],
)
def test_it_has_rules_a_position_the_opponent_s_moves_and_a_score(name, position, ending):
    game = make_game(text := f"{EXAMPLES}/{name}")
    shown = zero("play", "random", "--game", text, "--seed=3", typed="\n".join(game.move_names * 12)).out
    (result,) = (line for line in shown.splitlines() if line.startswith(("You win: ", "You lose: ")))
    assert game.rules_note in shown and position in shown and "\nSeat 1 " in shown and result.endswith(ending)
