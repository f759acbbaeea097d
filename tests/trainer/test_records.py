import bz2
import gzip
import itertools
import lzma
from pathlib import Path

import numpy as np
import pytest
import pyzstd

from helpers import DEAD_STONE, TINY, TINY_FLAGS, compiled_learner, random_legal, request, zero
from zero.games.batch import GameBatch
from zero.games.catalog import make_game
from zero.games.positions import parse_position
from zero.trainer.monitoring.observer import Observer
from zero.trainer.records.collection import Collection, GameStream, Reading, RecordedGame, problem_lines
from zero.trainer.records.replay import Slots
from zero.trainer.records.runner import RecordsRunner
from zero.trainer.train import train


def read(game, *paths):
    stream = GameStream(make_game(game), Collection([Path(each) for each in paths]), 0, Reading())
    games = list(stream.rest_of_pass())
    return [(each.moves, each.unchosen, each.score) for each in games], stream.reading


def moves(game, text):
    return parse_position(make_game(game), text).moves


@pytest.fixture
def corner_games():
    """The first player always opens on a1, which no agent would settle on by itself. All else is random."""
    batch, rng = GameBatch(make_game("tictactoe"), 200), np.random.default_rng(0)
    batch.play(np.arange(200), [0] * 200)
    while len(live := np.flatnonzero(~batch.states.done)):
        batch.play(live, random_legal(batch.states, live, rng))
    Path("games.txt").write_text("\n".join([*map(batch.position, range(200)), "a1 z9", "a1 y7", "a1 b1 b1"]))
    return Path("games.txt")


def test_a_run_learns_the_recorded_moves_and_says_that_it_had_help(corner_games):
    words = ("train", "tictactoe", "--iterations", 8, "--name", "run", "--no-rate", *TINY_FLAGS)
    result = zero(*words, "--records", corner_games, corner_games, "--records-share", 1)
    assert "Skipped 2, such as: games.txt, line 201: 'z9' is not a move" in result.err
    assert "Used only part of 1: games.txt, line 203: move 3 is illegal" in result.err
    assert "held-out games, the network predicts" in result.err and "Going on by self-play" not in result.err
    (row,), policy = zero("ls", "--json").json, analyzed("run")["policy"]
    assert 170 < row["recorded_games"] < 201 and "had help" in zero("ls").out
    assert sum(policy[corner] for corner in ("a1", "a3", "c1", "c3")) > 0.9  # by symmetry

    child = zero("train", "tictactoe", "--iterations", 1, "--from", "run", "--no-rate", *TINY_FLAGS, "--json").json
    zero("export", child["run"], "--format", "dir", "-o", "card")
    assert f"it learned from {row['recorded_games']} recorded games" in Path("card/README.md").read_text()
    assert "Name their files with --records" in zero("train", "--like", "run").err


def analyzed(agent):
    Path("start.txt").write_text("-")
    return zero("analyze", agent, "--positions", "start.txt", "--sims", 0, "--json").json[0]


@pytest.mark.slow
def test_a_run_that_is_stopped_on_records_and_again_in_self_play_ends_as_an_undisturbed_one(registry, corner_games):
    class StopAt(Observer):
        def __init__(self, iteration):
            self.iteration, self.is_due = iteration, False

        def stepped(self, cost, share, progress):
            self.is_due = cost.iteration == self.iteration

        def wants_to_stop(self):
            return self.is_due

    asked = {"iterations": 4, "records": [corner_games], "records_share": 0.5}
    whole = train(registry, request("whole", **asked)).checkpoint
    train(registry, request(**asked), StopAt(1))
    assert "Name the same files with --records" in zero("train", "tictactoe", "--name", "run").err
    Path("other.txt").write_text("a1")
    assert (
        "records of other names or sizes" in zero("train", "tictactoe", "--name", "run", "--records", "other.txt").err
    )
    train(registry, request(**asked), StopAt(3))
    resumed = train(registry, request(iterations=4)).checkpoint  # which no longer needs the files
    assert (resumed.sha256, resumed.cost.recorded_games) == (whole.sha256, whole.cost.recorded_games)
    assert ["record_passes" in row for row in registry.runs.metrics(whole.run).values()] == [True, True, False, False]


def test_how_a_record_ends_decides_what_its_last_move_pays(devices):
    game, stones = "go7", "D4 C3 E5"
    records = {
        "resigned": (stones, 0.0, [-1, 1], False),
        "unfinished": (stones, None, [0, 0], True),
        "illegal": ("D4 C3 D4 E5", 1.0, [0, 0], True),
        "dead stones": (f"{DEAD_STONE} pass", 1.0, [1, -1], False),
        "dead stones, no result": (f"{DEAD_STONE} pass", None, [-1, 1], True),
        "played out": ("D4 pass pass", None, [1, -1], False),
    }
    compiled = compiled_learner("alphazero", game, devices, **TINY | {"network": "dense", "blocks": 1})
    Path("none.txt").touch()
    runner, slots = RecordsRunner(compiled, Collection([Path("none.txt")]), 1, print), Slots.empty(16)
    slots.fill(RecordedGame("", moves(game, text), [], score, 0) for text, score, *_ in records.values())
    state, endings = compiled.init(), {}
    while any(slots.games):
        games, played, *_ = runner._replaying(state.network, state.games, slots.next_moves(), compiled.counters(0, 0))
        for slot, name in enumerate(records):
            if slots.games[slot] and played.done[0, slot]:
                endings[name] = (played.rewards[0, slot].tolist(), bool(played.bootstrap[0, slot]))
        slots.advance(np.asarray(played.done[0]))
        state = state._replace(games=games)
    assert endings == {name: each[2:] for name, each in records.items()}


@pytest.mark.parametrize("game", ["go5", "tictactoe"])
def test_every_format_of_our_own_records_gives_the_same_games(game):
    assert zero("match", "random", "rollout:1", "--game", game, "--games", 6, "--seed", 0).status == 0
    stored, plies = zero("records", game, "--json"), make_game(game).opening.plies
    expected = [
        (moves(game, f"{each['opening']} {each['moves']}"), [*range(plies)], (each["returns"][0] + 1) / 2)
        for each in stored.json
    ]
    for kind in ("sgf", "pgn", "csv", "json"):
        text = stored.out if kind == "json" else zero("records", game, "--format", kind).out
        saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
        for suffix, data in (("", saved), (".gz", gzip.compress(saved)), (".zst", pyzstd.compress(saved))):
            Path(name := f"games.{kind.upper()}{suffix}").write_bytes(data)
            assert read(game, name)[0] == expected, name
    table = zero("records", game, "--format", "csv").out
    Path("german.csv").write_text(table.replace(",", ";").replace(".", ",").replace("first_score", "First Score"))
    assert read(game, "german.csv")[0] == expected


def test_a_collection_loses_only_its_bad_games():
    good = "(;GM[1]SZ[5]KM[7]RE[W+R];B[cc](;W[bb])(;W[dd]))\n"
    Path("folder/deep").mkdir(parents=True)
    Path("folder/deep/many.sgf").write_text(
        good + "(;GM[1]SZ[5];B[cc](;W[bb\n" + "(;GM[1]SZ[19];B[cc])" * 3 + good.replace("W+R", "W+T") + good * 3000
    )
    Path("folder/handicap.sgf").write_text("(;SZ[5]KM[0.5]RE[B+3]AB[bb][dd];W[cc])")
    Path("folder/cut.sgf.gz").write_bytes(gzip.compress(good.encode())[:-12])
    Path("folder/japanese.sgf").write_bytes("(;SZ[5];B[cc]C[可能];W[bb];B[dd])".encode("cp932"))
    Path("folder/notes.md").write_text("not a record")
    games, reading = read("go5", "folder")
    plain, handicap = moves("go5", "C3 B4"), moves("go5", "D2 pass B4 C3")
    assert len(games) + reading.held_out == 3003
    assert {(*each[0], *each[1], each[2]) for each in games} == {
        (*plain, 0),
        (*plain, None),
        (*handicap, 0, 1, 2, None),
    }
    skipped = problem_lines("Skipped", reading.skipped)
    assert skipped[0] == "Skipped 3, such as: folder/deep/many.sgf, game 3 has a board of size 19, and go5 has 5."
    assert len(skipped) == 4 and "its recorded result is left out" in problem_lines("", reading.partly_used)[0]


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", pyzstd)])
def test_a_download_that_was_cut_off_is_reported_and_its_whole_parts_are_used(suffix, library):
    part = library.compress(b"(;SZ[5]RE[W+R];B[cc];W[bb])\n" * 3000)
    Path(name := f"games.sgf.{suffix}").write_bytes(part + part[: len(part) // 2])
    games, reading = read("go5", name)
    assert len(games) > 2000
    assert any(f"{name} cannot be read to its end" in line for line in problem_lines("", reading.skipped))


def test_chess_as_databases_write_it():
    Path("games.pgn").write_text(
        '[Event "a"]\n[Result "1-0"]\n\n1. e4 {book} e5 (1... c5 2. Nf3) 2. Nf3 $1 { a long remark 0-1\n'
        '[%clk 0:01:00] } 1-0\n\n[Result "0-1"]\n[Termination "bob won on time"]\n\n1. d4 0-1\n'
        '[Variant "Atomic"]\n\n1. e4 *\n\n[FEN "4k3/8/8/8/8/8/4P3/4K3 w - - 0 1"]\n\n1. e4 *\n\n1. c4 Ke3 1-0\n'
        "1. ♘f3 ♞c6 1/2-1/2 {agreed}\n\n"
        '[Event "b"]\n\n1. Sf3 Sc6 1-0\n'
    )
    game = "openspiel:chess"
    games, reading = read(game, "games.pgn")
    expected = [("e4 e5 Nf3", [0], 1), ("d4", [], None), ("c4", [], None), ("Nf3 Nc6", [], 0.5)]
    assert games == [(moves(game, line), *rest) for line, *rest in expected]
    assert len(reading.skipped) == 3 and len(reading.partly_used) == 1


def test_a_game_of_piskvork():
    Path("game.psq").write_text("Piskvorky 20x20, 11:11, 0\n1,1,0\n20,19,15\nfirst.zip\nsecond.zip\n-1\n")
    assert read("gomoku,size=20", "game.psq")[0] == [(moves("gomoku,size=20", "a20 t2"), [], None)]


def test_mirrored_copies_of_a_held_out_game_are_never_learned(corner_games):
    games = corner_games.read_text()
    corner_games.write_text(f"{games}\n{games.translate(str.maketrans('ac', 'ca'))}")
    stream = GameStream(make_game("tictactoe"), Collection([corner_games]), 0, Reading())
    learned = {tuple(each.moves) for each in itertools.islice(stream.games(), 1200)}
    held_out = {tuple(each.moves) for each in stream.reading.test_games}
    held_out |= {tuple(move + 2 - 2 * (move % 3) for move in each) for each in held_out}
    assert stream.reading.passes > 1 and held_out and not held_out & learned


@pytest.mark.parametrize(
    ("text", "words", "problem"),
    [
        ("", (), "hold no game of tictactoe to learn from. They are empty"),
        ("4 4 3", (), "Skipped 1: games.txt, line 1: '4' is not a move of tictactoe"),
        ("a1 a1\nb2 b2", (), "2 of the first 2 recorded games break the rules of tictactoe"),
        ("a1", ("nothing.sgf",), "nothing.sgf is no file"),
        ("a1", ("--algo", "ppo"), "Only alphazero learns from --records"),
        ("a1", ("--records-share", 0), "must be above 0"),
    ],
)
def test_records_that_cannot_be_used_are_refused_before_a_run_is_made(registry, text, words, problem):
    Path("games.txt").write_text(text)
    assert problem in zero("train", "tictactoe", "--records", "games.txt", *words).err
    assert not registry.runs.all()
