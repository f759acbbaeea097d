import subprocess

import pytest

from helpers import ZERO, zero


def answers(*lines):
    result = zero("gtp", "random", "--game", "go5", typed="".join(f"{line}\n" for line in lines))
    assert result.status == 0 and result.out.endswith("\n\n"), result.err
    return [answer.strip() for answer in result.out.split("\n\n")[:-1]]


def test_ids_comments_control_characters_and_either_case():
    lines = ["# a comment", "", " \t", "7 protocol_version # another\r", "8\tKNOWN_COMMAND\tgenmove", "known_command x"]
    assert answers(*lines, "na\x01me", "9 dance", "10 quit", "name") == [
        "=7 2",
        "=8 true",
        "= false",
        "= zero",
        "?9 unknown command",
        "=10",
    ]


def test_it_has_every_command_that_the_specification_requires():
    required = "protocol_version name version known_command list_commands quit boardsize clear_board komi play genmove"
    assert set(answers("list_commands")[0].split()) >= {*required.split(), "undo", "final_score"}


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("boardsize 19", "unacceptable size"),
        ("boardsize five", "syntax error"),
        ("komi nan", "syntax error"),
        ("play b", "syntax error"),
        ("play red a1", "syntax error"),
        ("play b i1", "syntax error"),
        ("play w c3", "illegal move"),
        ("play w t19", "illegal move"),
        ("genmove", "syntax error"),
    ],
)
def test_the_specifications_errors_change_nothing(line, error):
    _, before, refusal, after = answers("play b c3", "showboard", line, "showboard")
    assert refusal == f"? {error}" and before == after


def test_one_colour_can_move_twice_and_capture_and_undo_brings_the_stone_back():
    said = answers(
        "play W a1", "play Black A2", "showboard", "play b B1", "showboard", "play w a1", "undo", "showboard"
    )
    assert "1  O  . " in said[2] and "1  . (X)" in said[4] and said[5] == "? illegal move" and said[7] == said[2]
    assert answers("play b a1", "undo", "undo", "play b a1", "clear_board", "undo")[1::2] == ["=", "=", "? cannot undo"]


def test_ko_holds_and_play_can_go_on_after_two_passes():
    ko = [f"play {'bw'[n % 2]} {move}" for n, move in enumerate(["B1", "C1", "A2", "D2", "B3", "C3", "E5", "B2", "C2"])]
    assert answers(*ko, "play w B2")[-2:] == ["=", "? illegal move"]
    assert answers("play b pass", "play w PASS", "play b c3", "final_score")[2:] == ["=", "= B+17.5"]


def test_the_score_follows_the_komi():
    assert answers("final_score", "komi 0", "final_score", "play w c3", "final_score")[::2] == [
        "= W+7.5",
        "= 0",
        "= W+25",
    ]


@pytest.mark.slow
def test_a_real_process_answers_each_line_at_once():
    with subprocess.Popen([*ZERO, "gtp", "go9"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:

        def ask(line):
            print(line, file=engine.stdin, flush=True)
            answer, blank = engine.stdout.readline(), engine.stdout.readline()
            assert answer.startswith("= ") and blank == "\n"
            return answer[2:].strip()

        assert ask("version").endswith(" go9-reference-v2") and ask("boardsize 9") == ""
        moves = [ask(f"genmove {colour}") for colour in "bwbw"]
        assert len(set(moves)) == 4 and all(move[0] in "BCDEFGH" and move[1] in "2345678" for move in moves)
        ask("quit")
    assert engine.returncode == 0
