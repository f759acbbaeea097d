import re
from collections import Counter

import jax
import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings

from helpers import choices, chosen_moves, encoded, names, random_legal, shared_file, state_after
from zero.games.batch import GameBatch, init_batch, step_batch, take
from zero.games.builtin.k_in_a_row import KInARow
from zero.games.catalog import make_game
from zero.recipes.encoded import standard_view


def published(game):
    row = next(line for line in shared_file("README.md").read_text().splitlines() if line.startswith(f"| {game} |"))
    depths, _, totals = row.split("|")[2].partition(". ")
    return [
        [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*\d|\d", part)] for part in (depths, totals)
    ]


def walk(game, depth):
    """Move sequences at each depth, finished games by result, and positions. Equal positions are merged."""
    step = jax.jit(lambda states, moves: step_batch(game, states, moves, jax.random.key(0)))
    states, ways = jax.device_get(init_batch(game, jax.random.key(0), 1)), np.array([1])
    counts, results, positions = [], Counter(), 1
    for _ in range(depth):
        rows, moves = np.nonzero(states.legal)
        counts.append(ways[rows].sum())
        after = jax.device_get(step(take(states, rows), moves.astype(np.int32)))
        _, first, same = np.unique(after.board.stones, axis=0, return_index=True, return_inverse=True)
        states, ways = take(after, first), np.bincount(same, ways[rows]).astype(int)
        positions += len(ways)
        results += {result: ways[states.done & (states.rewards[:, 0] == result)].sum() for result in (1, -1, 0)}
    return counts, results, positions


def test_tictactoe_has_the_published_game_tree():
    depths, (games, first, second, draws, positions) = published("tic-tac-toe")
    assert walk(make_game("tictactoe"), 9) == (depths, {1: first, -1: second, 0: draws}, positions)
    assert first + second + draws == games


@pytest.mark.slow
def test_connect4_has_the_published_move_counts():
    depths, _ = published("Connect Four")
    assert walk(make_game("connect4"), 8)[0] == depths


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("tictactoe", "tic_tac_toe"),
        ("connect2", "mnk(m=4,n=1,k=2)"),
        ("connect4", "connect_four"),
        ("gomoku", "mnk(m=15,n=15,k=5)"),
        *((f"caro{size}".removesuffix("9"), f"mnk(m={size},n={size},k=5)") for size in (9, 11, 13, 15)),
    ],
)
@settings(max_examples=3)
@given(drawn=choices(24, 225))
def test_any_game_agrees_with_openspiel(name, theirs, drawn):
    batch = GameBatch(game := make_game(name), len(drawn))
    references = [pyspiel.load_game(theirs).new_initial_state() for _ in drawn]
    while len(live := np.flatnonzero(~batch.states.done)):
        moves = chosen_moves(batch.states, live, drawn)
        for row, move in zip(live, moves, strict=True):
            reference = references[row]
            if not (game.pro_distance and len(batch.moves[row]) in (0, 2)):  # OpenSpiel has no Pro opening
                assert np.flatnonzero(batch.states.legal[row]).tolist() == reference.legal_actions()
            assert batch.states.seat[row] == reference.current_player()
            reference.apply_action(move)
        batch.play(live, moves)
        assert batch.states.done.tolist() == [reference.is_terminal() for reference in references]
    assert batch.returns.tolist() == [reference.returns() for reference in references]


def runs_of_cells(rows, columns, length):
    """Straight runs, and runs that would be straight only if the board wrapped around."""
    straight, wrapped = [], []
    for start in range(rows * columns):
        for stride in {1, columns - 1, columns, columns + 1}:
            cells = [start + stride * n for n in range(length)]
            if cells[-1] < rows * columns:
                steps = {tuple(step) for step in np.diff([divmod(cell, columns) for cell in cells], axis=0)}
                (straight if len(steps) == 1 and np.abs(list(steps)).max() == 1 else wrapped).append(cells)
    return straight, wrapped


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    ("name", "lines"),
    {"tictactoe": 8, "connect2": 3, "connect4": 69, "caro": 140, "caro11": 252, "caro13": 396, "caro15": 572}.items(),
)
def test_every_line_wins_with_its_last_stone_and_no_wrapped_line_does(name, lines, seat):
    game = make_game(name)
    free = KInARow(name, game.rows, game.columns, game.k)  # the same lines, with stones placed at will
    straight, wrapped = runs_of_cells(game.rows, game.columns, game.k)
    assert len(straight) == lines
    runs = np.array(straight + wrapped, np.int32)

    @jax.jit
    def place(states, cells):
        return step_batch(free, states._replace(seat=np.full(len(runs), seat, np.int32)), cells, jax.random.key(0))

    states = init_batch(free, jax.random.key(0), len(runs))
    for cells in np.random.default_rng(0).permuted(runs, axis=1).T:
        assert not states.done.any()
        states = place(states, cells)
    assert states.rewards[:, seat].tolist() == [1] * len(straight) + [0] * len(wrapped)
    assert states.rewards[:, 1 - seat].tolist() == [-1] * len(straight) + [0] * len(wrapped)


def test_the_network_is_shown_that_a_win_comes_before_a_block():
    game = encoded("gomoku")
    planes = jax.jit(game.observe)(state_after(game, "a1 a9 b1 b9 c1 c9 d1 d9"))
    assert names(game, planes[..., 2].ravel()) == {"e1"}


def test_six_in_a_row_wins():
    state = state_after(make_game("gomoku"), "a1 a9 b1 c9 c1 e9 e1 g9 f1 i9 d1")
    assert state.done and state.rewards.tolist() == [1, -1]


@pytest.mark.parametrize(
    ("name", "centre", "allowed", "refused", "count"),
    [
        ("caro", "e5", "h5", "g7", 81 - 25),
        ("caro11", "f6", "f9", "h8", 121 - 25),
        ("caro13", "g7", "j7", "i9", 169 - 25),
        ("caro15", "h8", "l8", "k11", 225 - 49),
    ],
)
def test_pro_opening(name, centre, allowed, refused, count):
    game = make_game(name)
    assert names(game, state_after(game, "-").legal) == {centre}
    assert state_after(game, centre).legal.sum() == game.num_moves - 1
    third = names(game, state_after(game, f"{centre} a1").legal)
    assert allowed in third and refused not in third and len(third) == count - 1
    assert refused in names(game, state_after(game, f"{centre} a1 {allowed} a2").legal)


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ("1 2 1 2 1 2", {"1"}),  # a win comes before a block
        ("1 2 1 2 1", {"1"}),
        ("1 1 2 2 7 3 7 3", set("123567")),  # they would win on top of a 4
        ("4 4", set("1234567")),
    ],
)
def test_candidates(position, expected):
    game = encoded("connect4")
    assert names(game, jax.jit(game.candidates)(state_after(game, position))) == expected


def can_force(state, player, plies):
    """Whether `player` wins within `plies` moves against any defence, by OpenSpiel's rules."""
    if state.is_terminal() or not plies:
        return state.returns()[player] > 0
    enough = any if state.current_player() == player else all
    return enough(can_force(state.child(move), player, plies - 1) for move in state.legal_actions())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("game", "theirs"),
    [
        (make_game("connect4"), "connect_four"),
        (make_game("tictactoe"), "tic_tac_toe"),
        (KInARow("four of six", 6, 6, 4), "mnk(m=6,n=6,k=4)"),
    ],
)
def test_proven_values_are_those_of_a_short_exhaustive_search_and_candidates_keep_a_win(game, theirs):
    rng, seen, reach = np.random.default_rng(2), Counter(), 3
    tactics = standard_view(game).tactics
    look = jax.jit(jax.vmap(lambda state: (tactics.proven_value(state), tactics.candidates(state))))
    batch = GameBatch(game, 64)
    references = [pyspiel.load_game(theirs).new_initial_state() for _ in range(64)]
    while len(live := np.flatnonzero(~batch.states.done)):
        proven, candidates = jax.device_get(look(batch.states))
        moves = random_legal(batch.states, live, rng)
        for row, move in zip(live, moves, strict=True):
            state, mover = references[row], references[row].current_player()
            assert proven[row] == can_force(state, mover, reach) - can_force(state, 1 - mover, 2)
            if proven[row] > 0:
                assert all(can_force(state.child(each), mover, reach - 1) for each in np.flatnonzero(candidates[row]))
            seen[proven[row]] += 1
            state.apply_action(move)
        batch.play(live, moves)
    assert len(seen) == 3
