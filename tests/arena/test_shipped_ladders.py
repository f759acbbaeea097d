"""A rung must play the same moves for ever, or every rating on its ladder changes its meaning.

`PYTHONPATH=tests python tests/arena/test_shipped_ladders.py GAME` pins a game's new rungs, and leaves the old ones.
"""

import json
import sys
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from helpers import FIXTURES, played, random_legal
from zero.arena.ladders.conditions import mismatch
from zero.games.batch import GameBatch
from zero.games.catalog import make_game
from zero.players.build import build_player
from zero.players.spec import rung_specs
from zero.registry import Registry
from zero.registry.ladders import SHIPPED
from zero.runtime.devices import use_devices

GAMES = ("connect4", "caro", "gomoku", "go7", "go9")


def pinned(game):
    return json.loads((FIXTURES / "ladders" / f"{game}.json").read_bytes())


def answers(registry, devices, game, spec, positions):
    """A rung's moves and values, without the moves that it would make at random."""
    player = build_player(registry, game, devices, replace(spec, rung=msgspec.structs.replace(spec.rung, epsilon=0)))
    choice = player.act(game, played(game, *positions).states, [], np.random.default_rng(0))
    return " ".join(game.move_names[move] for move in choice.move), [round(float(each), 4) for each in choice.value]


@pytest.mark.parametrize("name", GAMES)
def test_a_ladder_is_as_it_was_calibrated(registry, name):
    ladder = registry.ladders.find(name).ladder
    rungs, gaps = ladder.rungs, np.diff([rung.elo for rung in ladder.rungs])
    assert [[each.elo, each.digest] for each in rungs] == [
        [each["elo"], each["digest"]] for each in pinned(name)["rungs"]
    ]
    assert ladder.name == name and mismatch(ladder, make_game(name)) is None
    assert gaps.max() <= 250 and max(rung.margin for rung in rungs) <= 20
    assert len({rung.source.partition("@")[0] for rung in rungs[1:]}) > 1 and ladder.landmarks
    assert len({rung.algorithm for rung in rungs[1:]}) > 1 or name == "gomoku"  # that has two seeds of AlphaZero
    assert all(each.slope for each in ladder.landmarks if each.elo is not None)


@pytest.mark.parametrize("name", [GAMES[0], *(pytest.param(name, marks=pytest.mark.slow) for name in GAMES[1:])])
def test_each_rung_plays_its_pinned_moves(registry, devices, name):
    game, pins = make_game(name), pinned(name)
    for spec, pin in list(zip(rung_specs(registry.ladders.find(name)), pins["rungs"], strict=True))[1:]:
        moves, values = answers(registry, devices, game, spec, pins["positions"])
        assert (spec.name, moves) == (spec.name, pin["moves"]) and values == pytest.approx(pin["values"], abs=2e-3)


def test_all_ladders_together_stay_under_10_mb():
    sizes = {path.stem: path.stat().st_size for path in SHIPPED.iterdir()}
    assert sizes.keys() == set(GAMES) and sum(sizes.values()) < 10**7


def test_a_rung_makes_its_share_of_random_moves(registry, devices):
    game = make_game("connect4")
    spec = next(each for each in rung_specs(registry.ladders.find("connect4")) if each.rung.epsilon)
    states = played(game, *["4 4 3"] * 800).states
    moves = build_player(registry, game, devices, spec).act(game, states, [], np.random.default_rng(0)).move
    assert 1 - np.bincount(moves).max() / 800 == pytest.approx(spec.rung.epsilon / 100 * 6 / 7, abs=0.05)


def random_positions(game, count=8):
    batch, rng = GameBatch(game, 8 * count), np.random.default_rng(0)
    for ply in range(game.num_moves // 4 + 10):
        rows = np.flatnonzero(
            ~batch.states.done & (ply < 5 + np.arange(8 * count) % count * (game.num_moves // 32 + 1))
        )
        if len(rows):
            batch.play(rows, random_legal(batch.states, rows, rng))
    return [batch.history(row).text(game) for row in np.flatnonzero(~batch.states.done)[:count]]


def pin(name):
    registry, devices, game, file = Registry(), use_devices(), make_game(name), FIXTURES / "ladders" / f"{name}.json"
    pins = pinned(name) if file.exists() else {"positions": random_positions(game), "rungs": []}
    for spec in rung_specs(registry.ladders.find(name))[len(pins["rungs"]) :]:
        moves, values = answers(registry, devices, game, spec, pins["positions"]) if spec.rung.network else ("", [])
        pins["rungs"].append({"elo": spec.rung.elo, "digest": spec.rung.digest, "moves": moves, "values": values})
    rungs = ",\n".join(map(json.dumps, pins["rungs"]))
    file.write_text(f'{{"positions": {json.dumps(pins["positions"], indent=1)},\n"rungs": [\n{rungs}\n]}}\n')


if __name__ == "__main__":
    pin(sys.argv[1])
