import logging
import re
import subprocess
from pathlib import Path

import jax
import pytest

from helpers import DEAD_STONE, FIXTURES, GNUGO, ZERO, needs_gnugo, zero
from zero.games.grid import go_move_names
from zero.playing.agent import load_agent
from zero.playing.competitor import Competitor, PlayOptions
from zero.playing.gtp import protocol
from zero.playing.gtp.board import fixed_points, most_fixed

FINISHED = [f"play {'bw'[ply % 2]} {move}" for ply, move in enumerate(DEAD_STONE.split())]


def answers(*lines, game="go5", agent="random"):
    result = zero("gtp", agent, "--game", game, typed="".join(f"{line}\n" for line in lines))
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
        ("time_settings 60 -1 0", "syntax error"),
        ("kgs-time_settings hourglass 5", "syntax error"),
        ("kgs-time_settings canadian 5", "syntax error"),
        ("time_left b soon 0", "syntax error"),
        ("final_status_list asleep", "syntax error"),
        ("place_free_handicap 2", "board not empty"),
        ("set_free_handicap a1 b1", "board not empty"),
        ("loadsgf nowhere.sgf", "cannot load file"),
        ("lz-analyze 10", "unknown command"),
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


def test_the_fox_server_s_komi_is_in_hundredths_of_a_stone():
    Path("fox.sgf").write_bytes((FIXTURES / "tasks" / "fox.sgf").read_bytes())
    assert answers("loadsgf fox.sgf", "final_score", game="go9")[-1] == "= B+1.5"


def test_dead_stones_are_listed_and_do_not_count():
    lists = [f"final_status_list {status}" for status in ("dead", "alive", "seki")]
    score, dead, alive, seki = answers(*FINISHED, "final_score", *lists, game="go7")[-4:]
    assert (score, dead, seki) == ("= B+13.5", "= B4", "=") and len(alive.split()) == 18 and "B4" not in alive


def test_genmove_passes_back_but_cleanup_captures_first():
    said = answers(*FINISHED, "genmove b", "undo", "kgs-genmove_cleanup b", game="go7", agent="rung:15")
    assert said[-3] == "= pass" and re.fullmatch("= [A-G][1-7]", said[-1])


@needs_gnugo
@pytest.mark.parametrize("size", [7, 9, 13, 19])
def test_fixed_handicaps_are_those_of_gnu_go(size):
    counts = range(2, most_fixed(size) + 2)
    typed = "".join(f"boardsize {size}\nfixed_handicap {count}\n" for count in counts)
    said = subprocess.run([GNUGO, "--mode", "gtp"], input=typed, capture_output=True, text=True).stdout
    *placed, refused = said.split("\n\n")[1::2]
    ours = [{go_move_names(size)[point] for point in fixed_points(size, count)} for count in counts[:-1]]
    assert [set(each.split()[1:]) for each in placed] == ours and refused.startswith("?")


def test_handicap_stones_are_placed_once_and_cannot_be_undone():
    lines = ["fixed_handicap 5", "fixed_handicap 2", "undo", "clear_board", "place_free_handicap 6", "clear_board"]
    lines += [f"set_free_handicap {each}" for each in ("a1", "a1 A1", "a1 pass", "a1 t19", "a1 b2")]
    too_many, two, undo, _, free, _, *refused, _, shown = answers(*lines, "showboard", game="go7", agent="rung:15")
    assert (too_many, two, undo) == ("? invalid number of stones", "= C3 E5", "? cannot undo")
    assert len(set(free.split()[1:])) == 6 and refused == ["? bad vertex list"] * 4 and shown.count("X") == 2


def test_loadsgf_sets_the_stones_the_komi_and_the_move_number():
    Path("My Game.sgf").write_text("(;SZ[5]KM[0.5]HA[2]AB[bb][dd];W[cc];B[bd];W[db])")
    Path("large.sgf").write_text("(;SZ[9];B[cc])")
    lines = ["loadsgf My Game.sgf", "showboard", "loadsgf large.sgf", "showboard", "loadsgf My Game.sgf 1"]
    _, whole, refused, same, _, score, undo = answers(*lines, "final_score", "undo")
    assert (whole.count("X"), whole.count("O"), refused) == (3, 2, "? cannot load file") and same == whole
    assert (score, undo) == ("= B+22.5", "? cannot undo")  # White gets a point for each handicap stone


@pytest.mark.parametrize(
    ("lines", "least", "most"),
    [
        (["time_settings 60 0 0"], 5, 11),
        (["time_settings 60 0 0", "time_left b 3 0", "time_left w 60 0"], 0.2, 0.5),
        (["time_settings 0 2 1"], 1.5, 1.9),
        (["kgs-time_settings canadian 60 30 10", "time_left b 8 4"], 1.5, 1.9),
        (["kgs-time_settings byoyomi 60 2 5", "time_left b 2 5"], 1.5, 1.9),
        (["kgs-time_settings absolute 6", "time_left b 1 0", "clear_board"], 0.6, 1),
        (["time_left b 6 0"], 0.6, 1),
    ],
)
def test_the_clock_decides_how_long_it_may_think(allotted, lines, least, most):
    answers(*lines, "genmove b")
    assert least <= allotted[0] <= most


@pytest.mark.parametrize("line", ["time_settings 0 1 0", "kgs-time_settings none"])
def test_a_clock_can_be_taken_away(allotted, line):
    answers("time_settings 60 0 0", line, "time_left b 0 0", "genmove b")
    assert allotted == [None]


@pytest.mark.slow
def test_analysis_follows_the_komi_and_nothing_is_compiled_after_the_first_answer(registry, caplog):
    lines = ["name", "komi -20", "1 lz-analyze b 1", "komi 35", "lz-analyze interval 1 minmoves 3", "komi 7"]
    lines += ["genmove b", "time_settings 0 1 1", "time_left w 0 1", "lz-genmove_analyze w 1", "play b pass"]
    lines += ["kgs-genmove_cleanup w", "final_score", "clear_board", "place_free_handicap 10", "lz-analyze avoid b"]
    jax.clear_caches()
    said = protocol.answers(Competitor(load_agent(registry, "go9"), PlayOptions()), lines)
    next(said)
    with jax.log_compiles(), caplog.at_level(logging.WARNING):
        _, ahead, _, behind, _, _, _, _, moved, *_, refused, _ = "".join(said).split("\n\n")
    assert not caplog.records and refused == "? unsupported option avoid"
    info = r"info move (\w+) visits \d+ winrate (\d+) prior \d+ lcb \d+ order 0 pv \1"
    assert int(re.match(f"=1\n{info}", ahead)[2]) > 8000 and int(re.match(f"=\n{info}", behind)[2]) < 2000
    assert behind.splitlines()[-1].count("info move") >= 3 and re.search(r"\nplay [A-J][1-9]\Z", moved)


@pytest.mark.slow
def test_a_real_process_answers_each_line_at_once():
    with subprocess.Popen([*ZERO, "gtp", "go9"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:

        def ask(line):
            print(line, file=engine.stdin, flush=True)
            answer, blank = engine.stdout.readline(), engine.stdout.readline()
            assert answer.startswith("= ") and blank == "\n"
            return answer[2:].strip()

        assert ask("version").endswith(" go9-reference-v3") and ask("boardsize 9") == ""
        moves = [ask(f"genmove {colour}") for colour in "bwbw"]
        assert len(set(moves)) == 4 and all(move[0] in "BCDEFGH" and move[1] in "2345678" for move in moves)
        print("lz-analyze 5", file=engine.stdin, flush=True)
        opened, *reports = (engine.stdout.readline() for _ in range(4))
        assert opened == "=\n" and all(each.startswith("info move") for each in reports) and len(set(reports)) == 3
        print(file=engine.stdin, flush=True)
        assert all(line.startswith("info move") for line in iter(engine.stdout.readline, "\n"))
        ask("quit")
    assert engine.returncode == 0
