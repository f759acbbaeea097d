from pathlib import Path

import pytest

from helpers import zero


def answers(*lines, seed=0):
    result = zero("gomocup", "caro", "--seed", seed, typed="".join(f"{line}\r\n" for line in lines))
    assert result.status == 0, result.err
    return result.out.splitlines()


def board(own, theirs):
    return ["BOARD", *(f"{point},1" for point in own.split()), *(f"{point},2" for point in theirs.split()), "DONE"]


def test_a_game_from_the_start():
    ok, first, reply, about = answers("START 9", "INFO timeout_turn 1000", "", "begin", "TURN 4,3", "ABOUT", "END", "X")
    assert (ok, first) == ("OK", "4,4") and about.startswith('name="zero"')
    assert max(abs(int(number) - 4) for number in reply.split(",")) >= 3  # the Pro opening


def test_it_wins_before_it_blocks_on_any_board_from_either_seat():
    wins = board("0,1 1,1 2,1 3,1", "8,0 8,1 8,2 8,3")
    blocks = board("0,1 1,1 2,1", "8,0 8,1 8,2 8,3")
    assert answers("START 9", *wins, "RESTART", *blocks) == ["OK", "4,1", "OK", "8,4"]


def test_takeback_frees_the_point():
    said = answers("START 9", "BEGIN", "TURN 4,4", "TAKEBACK 4,4", "TAKEBACK 4,4", "BEGIN")
    assert said[1:] == ["4,4", "ERROR 4,4 is taken", "OK", "ERROR there is no stone on 4,4", "4,4"]


@pytest.mark.parametrize(
    ("lines", "refusal"),
    [
        (["START 20"], "ERROR unsupported size: caro-reference-v2 plays on 9x9; use an agent of gomoku,size=20"),
        (["INFO rule 9", "BEGIN"], "ERROR unsupported rule 9"),
        (["TURN 9,0"], "ERROR 9,0 is no point"),
        (["INFO rule 4", "BEGIN"], "ERROR unsupported rule 4"),
        (["BOARD", "1,1,3", "DONE"], "ERROR a stone is"),
        (board("0,0", "1,1 2,1 3,1 4,1 5,1"), "ERROR the game is over"),
        (["DANCE"], "UNKNOWN DANCE"),
    ],
)
def test_what_it_cannot_do_is_refused_and_it_goes_on(lines, refusal):
    refused, after = answers(*lines, "START 9")
    assert refused.startswith(refusal) and after == "OK"


@pytest.mark.parametrize(
    ("info", "least", "most"),
    [
        (["timeout_turn 2000"], 1.5, 1.9),
        (["timeout_turn 0"], -1, 0),
        (["timeout_turn 2000", "timeout_match 0", "time_left 2147483647"], 1.5, 1.9),
        (["timeout_turn 30000", "timeout_match 60000"], 4, 7),
        (["timeout_turn 30000", "timeout_match 60000", "time_left 2000"], 0.05, 0.3),
        (["timeout_match 60000", "time_left -5"], -1, 0),
    ],
)
def test_the_tightest_limit_decides_how_long_it_may_think(allotted, info, least, most):
    answers("START 9", *(f"INFO {each}" for each in info), "TURN 4,4")
    assert least - 0.2 <= allotted[0] <= most


def test_a_seed_repeats_the_opening_and_the_next_game_has_another():
    lines = ["START 9", *["BEGIN", "TURN 0,0", "TURN 0,8", "RESTART"] * 6]
    said = answers(*lines, seed=1)
    assert said == answers(*lines, seed=1) and len({tuple(said[n : n + 4]) for n in range(1, 25, 4)}) > 1


def test_it_plays_piskvorks_caro_on_that_board():
    position = board(
        "18,14 10,10 12,10 14,10 0,1 6,1", "1,1 2,1 3,1 4,1 5,1"
    )  # that five is blocked, so the game goes on
    lines = ["START 20", "INFO rule 8", *position, "INFO rule 0", *position]
    game = "gomoku,size=20,blockable=true"
    Path("bot.py").write_text("class First:\n    def move(self, position):\n        return position.legal[0]\n")
    said = zero("gomocup", "bot.py:First", "--game", game, typed="\n".join(lines)).out.splitlines()
    assert said[:2] == ["OK", "0,19"] and said[2].endswith("use an agent of gomoku,size=20")
