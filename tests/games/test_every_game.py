import jax
import numpy as np
import pytest

from helpers import random_legal
from zero.agents.tables import Tables
from zero.errors import UsageError
from zero.games.catalog import GAMES, canonical_name, make_game


@pytest.mark.parametrize("name", GAMES)
def test_each_symmetry_commutes_with_moves(name):
    """Table `s` plays the image, under symmetry `s`, of the game at table 0."""
    game, rng = make_game(name), np.random.default_rng(2)
    cells, moves = game.symmetries
    assert len({tuple(row) for row in cells}) == (2 if name.startswith("connect") else 8)
    assert (cells[0] == np.arange(cells.shape[1])).all()
    view = jax.jit(jax.vmap(lambda state: (game.observe(state), game.candidates(state))))
    for _ in range(4 if game.max_plies < 100 else 1):
        tables = Tables(game, len(cells), rng)
        while not tables.states.done[0]:
            observations, candidates = jax.device_get(view(tables.states))
            planes = observations.reshape(*cells.shape, -1)
            assert (planes == planes[0][cells]).all()
            assert (tables.states.legal == tables.states.legal[0][moves]).all()
            assert (candidates == candidates[0][moves]).all()
            assert candidates.any() and not (candidates & ~tables.states.legal).any()
            tables.play(range(len(cells)), np.argsort(moves)[:, random_legal(tables.states, [0], rng)[0]])
        assert tables.states.done.all() and (tables.returns == tables.returns[0]).all()
        assert tables.states.ply[0] <= game.max_plies and tables.returns.sum() == 0

    finished = jax.tree.map(np.copy, tables.states)
    tables.play(range(len(cells)), np.zeros(len(cells)))
    assert not finished.legal.any() and not tables.states.rewards.any()
    jax.tree.map(np.testing.assert_array_equal, tables.states._replace(rewards=0), finished._replace(rewards=0))


@pytest.mark.parametrize(
    ("name", "move", "number"),
    [
        ("connect4", "1", 0),
        ("caro", "e5", 40),
        ("caro", "i1", 8),
        ("caro", "a2", 9),
        ("go9", "J1", 8),
        ("go9", "pass", 81),
    ],
)
def test_notation(name, move, number):
    assert make_game(name).move_names[number] == move


@pytest.mark.parametrize(
    ("typed", "name"),
    [("GO9", "go9"), ("go9,komi=7.5", "go9"), (" Go9, KOMI = 7.0", "go9,komi=7"), ("go5,komi=-0", "go5,komi=0")],
)
def test_each_game_has_one_name(typed, name):
    assert canonical_name(typed) == make_game(typed).name == name


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("conect4", "Did you mean 'connect4'"),
        ("go9,kommi=7", "Did you mean 'komi'"),
        ("caro,komi=7", "no options"),
        *((f"go9,komi{value}", "multiple of 0.5") for value in ("", "=7.3", "=nan", "=inf", "=x")),
    ],
)
def test_bad_names(typed, message):
    with pytest.raises(UsageError, match=message):
        canonical_name(typed)
