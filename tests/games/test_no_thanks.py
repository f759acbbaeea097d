import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import played, random_legal, zero
from zero.games.batch import GameBatch, take
from zero.games.catalog import make_game


@pytest.mark.parametrize("players", [3, 5])
@settings(max_examples=6)
@given(seed=st.integers(0, 2**32 - 1), bids=st.lists(st.integers(0, 15), min_size=24, max_size=24))
def test_any_game_follows_a_plain_account_of_the_rules(players, seed, bids):
    """Each card is passed on until its bid of chips lies on it, or the seat to move has none."""
    batch = GameBatch(make_game(f"nothanks,players={players}"), 1, [seed])
    hands, chips, pot, seat = [set() for _ in range(players)], [11] * players, 0, 0
    while sum(map(len, hands)) < 24:
        card = int(batch.states.board.card[0]) + 3
        assert 3 <= card <= 35 and not any(card in hand for hand in hands)
        assert batch.states.seat[0] == seat and batch.states.legal[0].tolist() == [True, chips[seat] > 0]
        passes = chips[seat] > 0 and pot < bids[sum(map(len, hands))]
        batch.play([0], [passes])
        if passes:
            chips[seat], pot, seat = chips[seat] - 1, pot + 1, (seat + 1) % players
        else:
            hands[seat].add(card)
            chips[seat], pot = chips[seat] + pot, 0
    points = [sum(c for c in hand if c - 1 not in hand) - own for hand, own in zip(hands, chips, strict=True)]
    places = [sum(np.sign(other - own) for other in points) / (players - 1) for own in points]
    assert batch.states.done[0] and batch.returns[0].tolist() == places


def test_a_player_sees_only_its_own_chips():
    game = make_game("nothanks")
    state = take(played(game, "pass take pass").states, 0)

    def seen(*chips):
        return game.observe(jax.device_put(state._replace(board=state.board._replace(chips=np.int32(chips))))).tolist()

    assert state.seat == 2 and seen(10, 11, 11) == seen(1, 20, 11) != seen(10, 11, 10)


def test_any_card_can_come_next():
    rng = np.random.default_rng(0)
    batch = GameBatch(make_game("nothanks"), 500)
    batch.play(range(500), random_legal(batch.states, range(500), rng))
    assert set(batch.states.board.card) == set(range(33))


def test_only_those_who_do_not_look_ahead_may_play():
    assert zero("match", "random", "random", "--game", "nothanks", "--games", 6, "--json").json["games"] == 6
    assert "what is hidden" in zero("match", "rollout:4", "random", "--game", "nothanks").err
    assert "3, 4 or 5" in zero("check", "nothanks,players=2").err


def test_a_seat_is_told_of_no_chips_but_its_own():
    game = make_game("nothanks")
    state = take(played(game, "-").states, 0)
    told = [
        game.describe(state._replace(board=state.board._replace(chips=np.array(chips))), 2)
        for chips in ([10, 12, 11], [1, 21, 11], [10, 11, 12])
    ]
    assert told[0] == told[1] != told[2]
