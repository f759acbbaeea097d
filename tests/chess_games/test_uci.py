import io
import shutil
import sys
from contextlib import closing
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import numpy as np
import pytest

from helpers import TINY_FLAGS, ZERO, random_legal, zero
from zero.games.batch import GameBatch, take
from zero.games.catalog import make_game
from zero.games.chess_notation import number
from zero.players.engines import engine_player
from zero.players.engines.process import EngineError
from zero.players.parse import parse_player
from zero.playing.pgn import pgn_record, split_pgn
from zero.playing.uci import _seconds

pytestmark = pytest.mark.slow

CHESS, MATE_IN_ONE = "openspiel:chess", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"


def needs(program):
    found = shutil.which(program) or shutil.which(f"/usr/games/{program}")
    return pytest.mark.skipif(not found, reason=f"needs {program} (apt-get install {program})")


def answers(*lines, agent="random"):
    result = zero("uci", agent, "--game", CHESS, typed="".join(f"{line}\r\n" for line in lines))
    assert result.status == 0, result.err
    return [line for line in result.out.splitlines() if not line.startswith("info depth")]


@needs("stockfish")
def test_stockfish_beats_random_in_games_that_others_can_read_and_mates_from_a_fen(registry):
    match = zero(
        "match", "uci:stockfish,nodes=300", "random", "--game", CHESS, "--games", 2, "--seed", 0, "--json"
    ).json
    assert match["wins"] == 2 and match["a"].startswith("uci:stockfish,nodes=300 (")
    game, text = make_game(CHESS), zero("records", CHESS).out
    theirs = io.StringIO(text)
    for record in zero("records", CHESS, "--json").json:
        read = chess.pgn.read_game(theirs)
        numbers = [str(number(game, node.parent.board(), node.move)) for node in read.mainline()]
        assert read.end().board().is_checkmate() and numbers == f"{record['opening']} {record['moves']}".split()
    ours = pgn_record(game, "", next(split_pgn(io.StringIO(text))))
    assert [stone.is_chosen for stone in ours.stones][:5] == [False] * 4 + [True]
    Path("games.pgn").write_text(text)
    rows = zero("analyze", "random", "--game", CHESS, "--positions", "games.pgn", "--record", 2, "--json").json
    assert [row["played"] for row in rows[:-1]] == numbers

    Path("positions").write_text(MATE_IN_ONE)
    assert "White plays Ra8#" in zero("analyze", "uci:stockfish", "--game", CHESS, "--positions", "positions").out


@needs("stockfish")
@needs("fairy-stockfish")
def test_fairy_stockfish_beats_random_at_gardner_chess(registry):
    batch, rng = GameBatch(game := make_game("pgx:gardner_chess"), 4), np.random.default_rng(0)

    def moves_of(player, rows):
        return player.act(game, take(batch.states, rows), [*map(batch.history, rows)], rng).move

    plain = engine_player(game, parse_player(registry, "uci:stockfish"))
    with closing(plain), pytest.raises(EngineError, match="does not play the variant gardner"):
        moves_of(plain, [0])
    with closing(engine_player(game, parse_player(registry, "uci:fairy-stockfish"))) as fairy:
        while len(live := np.flatnonzero(~batch.states.done)):
            batch.play(
                live,
                np.where(
                    batch.states.seat[live] == live % 2, moves_of(fairy, live), random_legal(batch.states, live, rng)
                ),
            )
    assert batch.returns[:, 0].tolist() == [1, -1, 1, -1]


@needs("stockfish")
@pytest.mark.parametrize(
    ("options", "problem"),
    [
        (",Skil Level=3", "has no option 'skil level'. Did you mean 'Skill Level'"),
        (",Skill Level=21", "takes Skill Level from 0 to 20"),
        (",nodes=0", "nodes must be a whole number above 0"),
        (",time=1s", "Limit its search by nodes"),
    ],
)
def test_an_option_that_the_engine_would_ignore_is_refused(options, problem):
    Path("positions").write_text("-")
    assert problem in zero("analyze", f"uci:stockfish{options}", "--game", CHESS, "--positions", "positions").err


def test_an_engine_is_known_by_its_options_however_they_are_typed(registry):
    def identity(options):
        return parse_player(registry, f"uci:{sys.executable}{options}", CHESS).identity

    assert identity("") == identity(",nodes=1000") != identity(",nodes=999")
    assert identity(",Hash=1,Skill Level=2") == identity(", skill level = 2,hash=1") != identity(",Hash=1")
    assert "secret" not in identity(",EvalFile=/home/secret.nnue").name


def test_it_keeps_to_the_specification():
    said = answers(
        *("uci", "joho \t isready", "setoption name Hash value 1", "stop", "ucinewgame"),
        *("position startpos moves e2e4", "go infinite searchmoves g8f6", "isready", "stop"),
        *("position fen 7k/6Q1/6K1/8/8/8/8/8 b - - 0 1", "go depth 3"),
        *("position startpos moves e2e5", "go", "quit", "isready"),
    )
    assert said[0].startswith("id name zero") and said[2:7] == [
        "uciok",
        "readyok",
        "readyok",
        "bestmove g8f6",
        "bestmove 0000",
    ]
    assert said[7].startswith("info string 'e2e5' is not legal") and said[8:] == ["bestmove 0000"]


def test_it_plays_on_after_a_draw_that_nobody_claims():
    repeated = "position startpos moves" + " g1f3 g8f6 f3g1 f6g8" * 3
    kings = "position fen 7k/8/8/8/8/8/8/K7 w - - 0 1"
    assert answers(repeated, "go searchmoves d2d4", kings, "go searchmoves a1b2") == ["bestmove d2d4", "bestmove a1b2"]


@pytest.mark.parametrize(
    ("limits", "least", "most"),
    [
        ({"movetime": 1000}, 0.8, 0.95),
        ({"wtime": 60_000, "btime": 1}, 1.5, 2.5),
        ({"wtime": 1000, "winc": 10_000}, 0.2, 0.5),
        ({"wtime": 10_000, "movestogo": 1}, 8, 9.5),
        ({"wtime": -20}, 0, 0),
    ],
)
def test_it_keeps_time_in_hand(limits, least, most):
    assert least <= _seconds(limits, chess.WHITE) <= most


def test_python_chess_drives_a_trained_agent():
    game = f"{CHESS},max_plies=60"
    dense = ("--set", "encoder=raw", "--set", "network=dense")
    assert zero("train", game, "--iterations", 1, "--name", "run", "--no-rate", *TINY_FLAGS, *dense).status == 0
    with chess.engine.SimpleEngine.popen_uci([*ZERO, "uci", "run"], timeout=300) as engine:
        mate = engine.play(chess.Board(MATE_IN_ONE), chess.engine.Limit(nodes=400), info=chess.engine.INFO_ALL)
        assert mate.move.uci() == "a1a8" and mate.info["score"].white().score() > 500
        with engine.analysis(board := chess.Board()) as analysis:  # until it is stopped
            assert next(analysis)["pv"][0] in board.legal_moves
        assert engine.play(board, chess.engine.Limit(white_clock=1, black_clock=1)).move in board.legal_moves
