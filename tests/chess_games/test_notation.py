import chess
import chess.pgn
import numpy as np
import pyspiel
import pytest

from zero.boards.moves import typed_moves
from zero.errors import UsageError
from zero.games.catalog import make_game
from zero.games.chess_moves import UciLine
from zero.games.chess_notation import number, read_line
from zero.games.game_node import GameNode
from zero.playing.terminal import _typed_move

CHESS = "openspiel:chess"  # pgx's takes long to compile, so only one test has it
RICH = "r3k2r/1P4P1/8/3pP3/2p5/8/3P4/R3K2R w KQkq d6 0 20"  # White can castle both ways, take en passant and promote


def legal_names(node):
    line = UciLine(node.game, node.moves, node.fen)
    return {line.name_of(move): move for move in np.flatnonzero(node.state.legal).tolist()}


@pytest.mark.parametrize("name", [CHESS, pytest.param("pgx:chess", marks=pytest.mark.slow)])
def test_every_legal_move_has_the_name_and_the_number_that_python_chess_gives(name):
    game, rng, kinds = make_game(name), np.random.default_rng(0), set()
    for fen in ["", *[RICH, chess.Board(RICH).mirror().fen()] * 3]:
        node, board = GameNode.start(game, fen=fen), chess.Board(fen or chess.STARTING_FEN)
        while len(node.moves) < 16 and not node.state.done:
            assert legal_names(node) == {move.uci(): number(game, board, move) for move in board.legal_moves}
            assert node.state.seat == (board.turn == chess.BLACK)
            kinds |= {
                (board.turn, board.is_castling(m), board.is_en_passant(m), m.promotion) for m in board.legal_moves
            }
            move = rng.choice(list(board.legal_moves))
            node = node.after(number(game, board, move))
            board.push(move)
    assert len(kinds) == 2 * 7
    mated = GameNode.at(game, "7k/5Q2/6K1/8/8/8/8/8 w - - 0 1 Qg7#")
    assert mated.returns.tolist() == GameNode.at(game, "7k/6Q1/6K1/8/8/8/8/8 b - -").returns.tolist() == [1, -1]


def test_the_ways_in_which_people_write_a_position_are_one():
    game, state = make_game(CHESS), pyspiel.load_game("chess").new_initial_state()
    for san in ("e4", "e5", "Nf3"):
        state.apply_action(state.string_to_action(san))
    lines = ["e4 e5 Nf3", "1. e4 e5!? 2.Nf3 *", "startpos moves e2e4 e7e5 g1f3", f"{state.history()[0]}, e7e5, Ng1f3"]
    lines += [f"fen {chess.STARTING_FEN} moves e2e4 e5 Nf3"]
    assert [read_line(game, line, "") for line in lines] == [("", state.history())] * len(lines)
    short = " ".join(RICH.split()[:4])
    assert read_line(game, f'{short} bm O-O; id "1";', "") == read_line(game, short, "") == (f"{short} 0 1", [])


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("e4 e4", "move 2, 'e4', is not one legal move"),
        ("e4 --", "move 2, '--', is not one legal move"),
        ("8/8/8 w - - 0 1", "is no FEN"),
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "cannot occur in chess: .* king"),
    ],
)
def test_a_wrong_position_says_why(line, problem):
    with pytest.raises(UsageError, match=problem):
        read_line(make_game(CHESS), line, "Line 1")


def test_a_person_types_san_where_letter_case_matters():
    node = GameNode.at(make_game(CHESS), "7k/8/8/8/8/2p5/1P6/4B2K w - - 0 1")  # the bishop's move is Bxc3+
    assert [_typed_move(node, san, typed_moves(node)) for san in ("bxc3", "Bxc3")] == [
        legal_names(node)[uci] for uci in ("b2c3", "e1c3")
    ]
