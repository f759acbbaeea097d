from pathlib import Path
from xml.etree import ElementTree

import pytest

from helpers import DEAD_STONE, zero

# X builds four on row 5 with an end open, and then plays elsewhere. O completes column d. Any weights can see both.
MISSED_WIN = "(;GM[4]SZ[9];B[ee];W[de];B[he];W[df];B[fe];W[dg];B[ge];W[dh];B[ah];W[di])"


def review(text, *words, agent=("random", "--game", "go5")):
    Path("game.SGF").write_bytes(text if isinstance(text, bytes) else text.encode())
    return zero("analyze", *agent, "--positions", "game.SGF", *words)


def test_the_board_has_the_best_moves_with_their_figures_and_the_main_line(trained):
    Path("positions").write_text("a1 b1 a2 b2\nb2\n")
    win, early = zero("analyze", "first", "--positions", "positions", "--json").json
    assert win["candidates"][0] == {"move": "a3", "visits": 32, "value": pytest.approx(1)} and win["line"] == ["a3"]
    assert early["seat"] == 1 and sum(each["visits"] for each in early["candidates"]) == 32
    assert early["line"][0] == early["move"] == early["candidates"][0]["move"] and len(set(early["line"])) > 1
    shown = zero("analyze", "first", "--positions", "positions").out
    assert "  3  1  .  .\n  2  X (O) .\n  1  X  O  .\n" in shown and "100%      32   +1.00" in shown
    assert f"Main line: {' '.join(early['line'])}" in shown


def test_the_tree_is_the_search_that_was_shown(trained):
    Path("positions").write_text("a1 b1 a2 b2 a3\nb2\n")
    _, live = zero("analyze", "first", "--positions", "positions", "--tree", "tree.svg", "--json").json
    texts = [each for each in ElementTree.parse("tree.svg").iter() if each.tag.endswith("text")]
    labels = {each.text for each in texts}
    assert all(f"{each['move']}  n={each['visits']}  {each['value']:+z.2f}" in labels for each in live["candidates"])
    assert sorted(each.text.split()[0] for each in texts if each.get("font-weight") == "bold") == sorted(live["line"])


def test_a_missed_win_is_where_the_game_turned():
    moves = review(MISSED_WIN, "--json", agent=["caro"]).json
    assert [each["played"] for each in moves[-3:]] == ["a2", "d1", None] and len(moves) == 11
    missed = moves[8]
    assert (missed["turned"], missed["move"], missed["value"]) == (True, "i5", pytest.approx(1))
    assert missed["loss"] == pytest.approx(2)
    shown = review(MISSED_WIN, "--tree", "tree.svg", agent=["caro"]).out
    assert "Move 9: X played a2, and its chances fell from 100% to 0%" in shown and Path("tree.svg").exists()


def test_files_as_editors_save_them_give_the_main_line():
    plain = "(;SZ[5];B[cc];W[bd];B[];W[ee])"
    saved = "\ufeff(;FF[4]GM[1]CA[UTF-8]SZ[5]KM[]PB[入江]\r\nC[a \\] bracket]\r\n;C[表]B[cc]\r\n"
    saved += "(;W[bd];B[tt];W[ee])(;W[aa]))"
    for text in (plain, saved, saved[1:].replace("UTF-8", "Shift_JIS").encode("shift_jis")):
        assert review(text, "--json").json[-1]["position"] == "C3 B2 pass E1"


BACKSLASH = "(;SZ[5]{};B[cc]C[{}];W[bd];B[dd])"  # these comments end in a byte that looks like a backslash


@pytest.mark.parametrize(
    "data",
    [
        BACKSLASH.format("CA[gb2312]", "黑棋乗").encode("gbk"),
        BACKSLASH.format("CA[Windows-31J]", "①表").encode("cp932"),
        BACKSLASH.format("CA[Big5]", "功").encode("big5"),
        BACKSLASH.format("", "René").encode("latin-1"),
        BACKSLASH.format("", "表\\] ").encode(),
        b"(GM[1]SZ[5:5]GM[1];B[cc]B[cc];W[bd];B[dd])",
    ],
)
def test_declared_encodings_and_old_habits_are_read(data):
    assert review(data, "--json").json[-1]["position"] == "C3 B2 D2"


@pytest.mark.parametrize(("declared", "encoding"), [("", "cp932"), ("CA[UTF-8]", "cp932"), ("", "utf-16")])
def test_an_encoding_is_never_guessed(declared, encoding):
    data = BACKSLASH.format(declared, "可能").encode(encoding)
    refused = review(data)
    assert refused.status == 2 and "--encoding" in refused.err
    assert review(data, "--json", "--encoding", encoding).json[-1]["position"] == "C3 B2 D2"


def test_a_record_is_read_up_to_a_move_that_our_rules_forbid():
    ko = "(;SZ[5];B[bb];W[cb];B[ac];W[dc];B[bd];W[cd];B[cc];W[bc];B[cc];W[ee])"
    done = review(f"{ko}(;SZ[19];B[aa])(;SZ[5];B[aa];B[bb])(;SZ[5];B[", "--json", "--record=all")
    assert [each["record"] for each in done.json] == [1] * 9 + [3] * 3
    for said in (
        "game 1: move 9 cannot be followed. B C3 is illegal in go5. It is ko",
        "game 2 has a board of size 19",
        "game 3: move 2 is by the same side",
        "game 4 is not valid",
    ):
        assert said in done.err
    assert len(review(ko * 2, "--json").json) == len(review(ko * 2, "--json", "--record=2").json) == 9
    assert review(ko, "--record=2").status == 2


def test_a_puzzle_is_set_up_whatever_the_opening_rule():
    puzzle, caro = "(;GM[4]SZ[9]AB[bb][cb][db][eb]AW[bd][cd][dd][ii]PL[{}])", ["caro"]
    (view,) = review(puzzle.format("B"), "--json", "--tree=tree.svg", agent=caro).json
    assert view["seat"] == 0 and view["move"] in ("a8", "f8") and len(view["legal"]) == 81 - 8
    assert "X  X  X  X" in review(puzzle.format("B"), agent=caro).out.replace("(X)", " X ")
    assert "wrong side to move" in review(puzzle.format("W"), agent=caro).err


def test_a_gomocup_record_is_read():
    def read(text):
        Path("game.psq").write_bytes(text.encode("cp1250"))
        return zero("analyze", "random", "--game=gomoku", "--positions=game.psq", "--json")

    game = "Piskvorky 15x15, 11:11, 0\r\n8,8,0\r\n9,7,125\r\n{}\r\nPELA.zip\r\nKrál\r\n-1\r\n1,Freestyle\r\n"
    assert read(game.format("1,15,31")).json[-1]["position"] == "h8 i9 a1"
    for last in ("16,1,0", "1;15;31", "8,8,0"):
        done = read(game.format(last))
        assert done.json[-1]["position"] == "h8 i9" and "move 3 cannot be followed" in done.err
    assert "20x20" in read(game.replace("15x15", "20x20")).err and "is empty" in read("\n").err


def test_handicap_stones_are_set_up_with_passes_between():
    first, last = review("(;SZ[5]HA[2]AB[bb][dd]KM[0.5];W[cc])", "--json").json
    assert (first["position"], first["played"], last["played"]) == ("D2 pass B4", "C3", None)
    assert review("(;SZ[5]AB[bb]AW[dd]PL[W])", "--json").json[0]["seat"] == 1


def test_a_finished_game_of_go_is_counted_without_its_dead_stones():
    agent = ("random", "--game", "go7")
    points = ("" if move == "pass" else move[0].lower() + "gfedcba"[int(move[1]) - 1] for move in DEAD_STONE.split())
    moves = "".join(f";{'BW'[ply % 2]}[{point}]" for ply, point in enumerate(points)) + ";B[]"
    for header, result in (("RE[B+13.5]", [1, -1]), ("", [1, -1]), ("KM[30]", [-1, 1])):
        done = review(f"(;SZ[7]{header}{moves})", "--json", agent=agent)
        assert (done.json[-1]["result"], done.err) == (result, "")
    Path("positions").write_text(f"{DEAD_STONE} pass")
    assert zero("analyze", *agent, "--positions", "positions", "--json").json[0]["result"] == [1, -1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("(;SZ[5];B[cc]", "not valid SGF"),
        ("(;SZ[5];B[zz])", "a value that it cannot have"),
        ("(;CA[runes]SZ[5])", "unknown encoding"),
        ("(;SZ[19];B[cc])", "size 19"),
        ("(;GM[4]SZ[5];B[cc])", "another game"),
        ("(;SZ[5:7])", "size 5:7"),
        ("(;SZ[5]KM[400])", "komi 400"),
        ("(;SZ[5]SZ[7])", "two different values"),
        ("(;SZ[5]CA[utf-16];B[cc])", "encoding"),
        pytest.param("(;SZ[5]C[" + "x" * 2**21 + "])", "larger than the limit", id="large"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(text, cause):
    refused = review(text)
    assert (refused.status, refused.out) == (2, "") and cause in refused.err and "game.SGF" in refused.err
