import itertools

import jax
import numpy as np
import pytest

from helpers import names, random_legal, state_after, zero
from zero.errors import UsageError
from zero.games.batch import GameBatch
from zero.games.builtin.k_in_a_row import KInARow
from zero.games.catalog import canonical_name, make_game
from zero.recipes.encoded import standard_view
from zero.trainer.plan import plan_run
from zero.trainer.plan.request import Request

RULES = [(True, False), (False, True), (True, True)]


def wins(board, cell, seat, game):
    """Whether a stone there would win, by walking outward from it as Piskvork does."""
    for step in ((0, 1), (1, 0), (1, 1), (1, -1)):
        length, ends = 1, []
        for sign in (1, -1):
            place = cell
            while board.get(place := (place[0] + sign * step[0], place[1] + sign * step[1])) == seat:
                length += 1
            ends.append(board.get(place))
        if length > game.k and not game.exact:
            return True
        if length == game.k and not (game.blockable and ends == [1 - seat] * 2):
            return True
    return False


def can_win(board, seat, game):
    return any(wins(board, cell, seat, game) for cell, stone in board.items() if stone < 0)


@pytest.mark.parametrize(("exact", "blockable"), RULES)
def test_wins_and_proven_values_agree_with_a_walk_along_the_lines(exact, blockable):
    game = KInARow("four of six", 6, 6, 4, exact=exact, blockable=blockable)
    tactics, rng, batch = standard_view(game).tactics, np.random.default_rng(0), GameBatch(game, 64)
    look = jax.jit(jax.vmap(lambda state: (tactics.proven_value(state), tactics.candidates(state))))
    cells, seen, plain = list(itertools.product(range(6), repeat=2)), set(), KInARow("plain", 6, 6, 4)
    while len(live := np.flatnonzero(~batch.states.done)):
        proven, candidates = jax.device_get(look(batch.states))
        moves, expected = random_legal(batch.states, live, rng), []
        for row, move in zip(live, moves, strict=True):
            board, seat = dict(zip(cells, batch.states.board.stones[row].tolist(), strict=True)), batch.states.seat[row]
            empty = [cell for cell in cells if board[cell] < 0]
            expected.append(wins(board, cells[move], seat, game))
            seen.add("differs" if expected[-1] != wins(board, cells[move], seat, plain) else None)
            if can_win(board, seat, game):
                assert proven[row] == 1
                assert {cells[n] for n in np.flatnonzero(candidates[row])} == {
                    cell for cell in empty if wins(board, cell, seat, game)
                }
                continue
            assert (proven[row] == -1) == all(can_win(board | {cell: seat}, 1 - seat, game) for cell in empty)
            for fork in np.flatnonzero(candidates[row]) if proven[row] == 1 else ():
                after = board | {cells[fork]: seat}
                assert all(can_win(after | {cell: 1 - seat}, seat, game) for cell in empty if cell != cells[fork])
            seen.add(int(proven[row]))
        batch.play(live, moves)
        assert batch.states.rewards[live].any(axis=1).tolist() == expected
    assert seen == {"differs", None, -1, 0, 1}


def test_in_caro_a_five_between_two_stones_does_not_win_but_one_at_the_edge_does():
    game = make_game("gomoku,size=7,blockable=true")
    assert not state_after(game, "b1 a1 c1 g1 d1 a7 e1 c7 f1").done
    assert state_after(game, "a1 f1 b1 a7 c1 c7 d1 e7 e1").rewards.tolist() == [1, -1]


def test_on_a_board_of_even_size_the_centre_is_four_cells():
    game = make_game("caro,size=8")
    assert names(game, state_after(game, "-").legal) == {"d4", "d5", "e4", "e5"}


@pytest.mark.parametrize("game", ["caro,size=11", "gomoku,size=6,blockable=true"])
def test_a_run_can_start_from_an_agent_of_another_size_and_rule(registry, game):
    assert zero("import", "caro-reference-v2").status == 0
    assert plan_run(registry, Request(game, start_from="caro-reference-v2")).network is not None


def test_a_game_has_one_name():
    assert canonical_name("Caro, size=11, exact=TRUE") == canonical_name("caro11,exact=true") == "caro11,exact=true"
    assert canonical_name("gomoku,size=15.0,blockable=false") == "gomoku"
    for wrong, wanted in [("size=26", "from 5 to 25"), ("size=true", "from 5 to 25"), ("exact=1", "true or false")]:
        with pytest.raises(UsageError, match=wanted):
            canonical_name(f"gomoku,{wrong}")
