import jax
import numpy as np
import pyspiel
import pytest
from hypothesis import given, settings
from sgfmill import sgf, sgf_grammar

from helpers import choices, chosen_moves, encoded, names, random_legal, shared_file, state_after
from zero.games.batch import GameBatch
from zero.games.catalog import make_game


@pytest.mark.slow
def test_the_cgos_games_are_legal_and_end_with_the_recorded_margin():
    game, lines, margins = make_game("go9,komi=7"), [], []
    for tree in sgf_grammar.parse_sgf_collection(shared_file("go9/cgos_games.sgf").read_bytes()):
        record = sgf.Sgf_game.from_coarse_game_tree(tree)
        points = [node.get_move()[1] for node in record.get_main_sequence()[1:] if node.get_move()[0]]
        lines.append([81 if point is None else 9 * point[0] + point[1] for point in points])
        winner, _, points = record.get_root().get("RE").partition("+")
        margins.append({"B": 1, "W": -1}.get(winner, 0) * float(points or 0))
    assert len(lines) == 400

    # A few of the games outlast our move cap. Holding the move count still lets the other rules see them out.
    batch = GameBatch(game, 400)
    for ply in range(max(map(len, lines))):
        rows = [row for row, line in enumerate(lines) if ply < len(line)]
        moves = [lines[row][ply] for row in rows]
        assert batch.states.legal[rows, moves].all()
        batch.play(rows, moves)
        batch.states.ply[:] = 0
    assert batch.states.done.all()
    assert jax.jit(jax.vmap(game.margin))(batch.states).tolist() == margins
    assert batch.returns[:, 0].tolist() == np.sign(margins).tolist()


def stones_of(reference):
    return "".join(line[3:] for line in str(reference).splitlines()[2:-1])


@pytest.mark.parametrize(("size", "games"), [(5, 100), (7, 16), (9, 8), (13, 1)])
def test_any_game_agrees_with_openspiel(size, games):
    long_cycles = []

    @settings(max_examples=5 if size < 13 else 2)
    @given(choices(games, 2 * size * size))
    def check(drawn):
        long_cycles.append(compare_with_openspiel(size, drawn))

    check()
    assert sum(long_cycles) or size > 5, "no case of superko came up"


def compare_with_openspiel(size, drawn):
    """OpenSpiel forbids only simple ko, so superko is checked against the positions that it has shown."""
    game, games = make_game(f"go{size}"), len(drawn)
    batch = GameBatch(game, games)
    references = [pyspiel.load_game("go", {"board_size": size, "komi": 7.5}).new_initial_state() for _ in range(games)]
    seen, long_cycles = [set() for _ in range(games)], 0
    while len(live := np.flatnonzero(~batch.states.done)):
        moves = chosen_moves(batch.states, live, drawn)
        for row, move in zip(live, moves, strict=True):
            reference, ours = references[row], set(np.flatnonzero(batch.states.legal[row]))
            seen[row].add(stones_of(reference))
            theirs = set(reference.legal_actions())
            suspects = (theirs if size == 5 else theirs - ours | {move}) - {game.points}
            repeats = {each for each in suspects if stones_of(reference.child(each)) in seen[row]}
            assert ours == theirs - repeats
            long_cycles += len(repeats)
            reference.apply_action(move)
        batch.play(live, moves)
        assert batch.states.done.tolist() == [reference.is_terminal() for reference in references]
    assert batch.returns.tolist() == [reference.returns() for reference in references]
    return long_cycles


GO5 = make_game("go5")
KO = "B1 C1 A2 D2 B3 C3 E5 B2 C2"


def test_suicide_is_illegal_unless_it_captures():
    assert "A1" not in names(GO5, state_after(GO5, "A2 E5 B1").legal)
    assert "B1" not in names(GO5, state_after(GO5, "A2 A1 B2 E5 C1").legal)  # two stones would die
    assert "A1" in names(GO5, state_after(GO5, "A2 A3 B1 B2 E5").legal)


def test_a_ko_can_be_retaken_only_after_the_board_has_changed():
    assert "B2" not in names(GO5, state_after(GO5, KO).legal)
    assert "B2" in names(GO5, state_after(GO5, f"{KO} E4 D5").legal)


def test_sending_two_and_returning_one_is_superko():
    """White's A1 and B1 are captured by C1, and taking C1 back from B1 would restore an earlier board."""
    state = state_after(GO5, "A2 B1 B2 C2 E5 D1 E4 A1 C1")
    assert "B1" not in names(GO5, state.legal)
    elsewhere = state_after(GO5, "A2 B1 B2 C2 E5 D1 E4 A1 C1 A5 pass")
    assert "B1" in names(GO5, elsewhere.legal)


def test_look_ahead_keeps_simple_ko():
    before = GO5.for_search(state_after(GO5, KO.removesuffix(" C2")))
    after = jax.jit(GO5.step)(before, np.int32(GO5.move_numbers["c2"]), None)
    assert names(GO5, after.legal) == names(GO5, state_after(GO5, KO).legal)


@pytest.mark.parametrize(("komi", "returns"), [(24.5, [1, -1]), (25, [0, 0]), (25.5, [-1, 1])])
def test_two_passes_end_the_game_and_komi_counts(komi, returns):
    game = make_game(f"go5,komi={komi}")
    assert not state_after(game, "pass C3 pass").done
    state = state_after(game, "C3 pass pass")
    assert state.done and state.rewards.tolist() == returns and game.ending(state) == "two passes"


def test_at_the_move_cap_the_board_is_scored_as_it_stands():
    rng = np.random.default_rng(0)
    batch = GameBatch(GO5, 64)
    for _ in range(50):
        live = np.flatnonzero(~batch.states.done)
        batch.states.legal[live, -1] = ~batch.states.legal[live, :-1].any(axis=1)  # pass only when forced
        batch.play(live, random_legal(batch.states, live, rng))
    assert batch.states.done.all() and (batch.states.ply == 50).sum() > 32
    assert batch.returns[:, 0].tolist() == np.sign(jax.vmap(GO5.margin)(batch.states)).tolist()


def test_search_neither_fills_a_safe_eye_nor_passes_early():
    state = state_after(GO5, "A2 E5 B1 E4 B2 E3")
    assert names(GO5, state.legal) - names(GO5, jax.jit(encoded("go5").candidates)(state)) == {"A1", "pass"}
    assert "pass" in names(GO5, jax.jit(encoded("go5").candidates)(state_after(GO5, "C3 pass")))


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_planes_count_what_chains_reach(backend, monkeypatch):
    """Black's large chain has eyes on A1 and A3. White's stone on E5 is in atari."""
    state = state_after(GO5, "B1 E5 B2 pass A2 pass B3 pass B4 pass A4 pass C4 pass D5 pass")
    monkeypatch.setattr(jax, "default_backend", lambda: backend)  # each stacks the planes in its own way
    planes = np.moveaxis(np.asarray(jax.jit(lambda: encoded("go5").observe(state))()), -1, 0).reshape(-1, 25)
    shown = [names(GO5, plane) for plane in planes]
    chain = {"B1", "B2", "A2", "B3", "B4", "A4", "C4"}
    assert shown[0] == chain | {"D5"} and shown[1] == shown[4] == {"E5"} and shown[9] == {"E4"}
    assert "E4" in shown[13] | shown[14] and {"A1", "A3"} <= shown[13] and "D2" not in set().union(*shown[10:16])
    assert shown[16] == shown[17] == shown[19] == chain  # more than one stone, more than four, and two eyes
    assert shown[23] == {"D5"}  # next to a chain that it could capture
