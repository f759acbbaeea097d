"""Pig, a dice game, in JAX. Roll as often as you dare and then bank the total; a 1 loses what is not banked.

zero train examples/pig.py:Pig
"""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.game import Game, State

ROLL = 0


@dataclass(frozen=True)
class Pig(Game):
    seats: int = 2
    goal: int = 30

    chance = True
    move_names = ("roll", "bank")
    max_plies = 200

    @property
    def rules_note(self) -> str:
        return f"Roll as often as you dare, and then bank the total. A 1 loses it. The first to {self.goal} wins."

    def init(self, key: Array) -> State:
        board = {"banked": jnp.zeros(self.seats, int), "at_stake": 0}
        return State(seat=0, legal=[True, False], rewards=jnp.zeros(self.seats), done=False, ply=0, board=board)

    def play(self, state: State, move: Array, key: Array) -> State:
        die = jax.random.randint(key, (), 1, 7)
        goes_on = (move == ROLL) & (die > 1)
        banked = state.board["banked"].at[state.seat].add(jnp.where(move == ROLL, 0, state.board["at_stake"]))
        at_stake = jnp.where(goes_on, state.board["at_stake"] + die, 0)
        won = banked[state.seat] + at_stake >= self.goal
        payout = jnp.where(jnp.arange(self.seats) == state.seat, 1, -1 / (self.seats - 1))
        return state._replace(
            seat=jnp.where(goes_on, state.seat, (state.seat + 1) % self.seats),
            legal=jnp.array([True, at_stake > 0]),
            rewards=jnp.where(won, payout, 0),
            done=won,
            board={"banked": banked, "at_stake": at_stake},
        )

    def observe(self, state: State) -> Array:
        return jnp.append(jnp.roll(state.board["banked"], -state.seat), state.board["at_stake"]) * 3 / self.goal

    # What a person is told. All of it is optional.

    def describe(self, state: State, seat: int) -> str:
        lines = [
            f"Seat {n}{' (you)' if n == seat else ''} has banked {state.board['banked'][n]}." for n in range(self.seats)
        ]
        return "\n".join([*lines, f"At stake: {state.board['at_stake']}."])

    def describe_move(self, state: State, before: State, move: int, seat: int) -> str:
        old, new = before.board["at_stake"], state.board["at_stake"]
        if move != ROLL:
            return f"Seat {before.seat} banks {old}."
        return (
            f"Seat {before.seat} rolls a {new - old}." if new > 0 else f"Seat {before.seat} rolls a 1, and loses {old}."
        )

    def summary(self, state: State) -> str:
        return f"seat {state.seat} has {state.board['banked'][state.seat] + state.board['at_stake']} points"
