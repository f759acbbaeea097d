"""No Thanks!, by Thorsten Gimmler: take the card with the chips on it, or pay a chip to pass it on."""

from dataclasses import dataclass
from typing import NamedTuple, final

import jax
import jax.numpy as jnp
from jax import Array

from zero.games.display import pick
from zero.games.game import Game, Opening, State
from zero.games.traits import Preset

LOWEST, CARDS, DEALT, CHIPS = 3, 33, 24, 11
TAKE, UNSEEN = 0, -1


class Board(NamedTuple):
    """There is no deck. Each card is drawn when it is turned up, which is the same as shuffling and removing nine."""

    holders: Array  # [CARDS] int32: a seat, or UNSEEN
    card: Array  # [] int32, the one on offer, from 0
    pot: Array  # [] int32, the chips on it
    chips: Array  # [seats] int32; each player sees only their own


@final
@dataclass(frozen=True)
class NoThanks(Game):
    players: int

    chance = True
    hidden_information = has_information_state = True
    move_names = ("take", "pass")
    opening = Opening(0)
    training_preset = Preset(minutes=60)
    rules_note = (
        "Take the card with the chips on it, or pay a chip to pass. The fewest points win: a run of cards counts as "
        "its lowest, and each chip as -1."
    )

    @property
    def seats(self) -> int:  # type: ignore[override]
        return self.players

    @property
    def max_plies(self) -> int:
        return DEALT * (CHIPS * self.players + 1)

    def init(self, key: Array) -> State:
        holders, zero = jnp.full(CARDS, UNSEEN, jnp.int32), jnp.int32(0)
        board = Board(holders, _draw(holders, key), zero, jnp.full(self.seats, CHIPS, jnp.int32))
        return State(zero, jnp.ones(2, bool), jnp.zeros(self.seats), jnp.bool_(False), zero, board)

    def play(self, state: State, move: Array, key: Array) -> State:
        """Whoever takes a card also decides first on the next."""
        holders, card, pot, chips = state.board
        takes = move == TAKE
        holders = jnp.where(takes & (jnp.arange(CARDS) == card), state.seat, holders)
        chips = chips.at[state.seat].add(jnp.where(takes, pot, -1))
        board = Board(holders, jnp.where(takes, _draw(holders, key), card), jnp.where(takes, 0, pot + 1), chips)
        seat = jnp.where(takes, state.seat, (state.seat + 1) % self.seats)
        done = (holders != UNSEEN).sum() == DEALT
        points = self.points(board)
        places = jnp.sign(points[None] - points[:, None]).sum(axis=1).astype(jnp.float32) / (self.seats - 1)
        legal = jnp.array([True, chips[seat] > 0])
        return State(seat, legal, jnp.where(done, places, 0), done, state.ply + 1, board)

    def points(self, board: Board) -> Array:
        """[seats]: the lowest card of each run, less a point for each chip. Few is good."""
        return _card_points(self._hands(board)) - board.chips

    def observe(self, state: State) -> Array:
        board = state.board
        hands, offered = jnp.roll(self._hands(board), -state.seat, axis=0), jnp.arange(CARDS) == board.card
        held = _card_points(hands)
        costs, own = _card_points(hands | offered[None]) - held, board.chips[state.seat]
        numbers = jnp.concatenate([held, costs, costs - board.pot, jnp.stack([board.pot, own, hands.sum()])])
        flags = jnp.concatenate([hands.ravel(), offered, own[None] <= jnp.arange(3)])
        return jnp.concatenate([numbers.astype(jnp.float32) / 20, flags.astype(jnp.float32)])

    def information_state(self, state: State) -> Array:
        """The other seats' chips. They are hidden, but each one moves in the open, so an attentive player knows."""
        others = jnp.roll(state.board.chips, -state.seat)[1:]
        return jnp.append(others.astype(jnp.float32) / 20, (others[:, None] <= jnp.arange(3)[None]).astype(jnp.float32))

    @property
    def planes(self) -> list[str]:
        seats = f"{self.seats} features, one for each seat from the mover on"
        return [
            f"{seats}: the points in its cards, over 20",
            f"{seats}: what the card on offer would add to them, over 20",
            f"{seats}: the same less the chips on the card, over 20",
            "3 features, each over 20: the chips on the card, the mover's chips, and the cards taken so far",
            f"{CARDS} features for each seat from the mover on: 1 for each card that it holds, from {LOWEST} up",
            f"{CARDS} features: 1 for the card on offer",
            "3 features: 1 if the mover has at most 0, 1 and 2 chips",
        ]

    def describe(self, state: State, seat: int) -> str:
        holders, card, pot, chips = state.board
        lines = []
        for n in range(self.seats):
            hand = "".join(pick(("", f" {LOWEST + each}"), held) for each, held in enumerate(holders == n))
            lines.append(f"Seat {n}{pick(('', ' (you)'), n == seat)}:{pick((' no cards', hand), (holders == n).any())}")
        if state.done:
            scores = zip(lines, self.points(state.board), chips, strict=True)
            return "\n".join(f"{line}; {net + n} in cards - {n} in chips = {net} points" for line, net, n in scores)
        later = DEALT - 1 - (holders != UNSEEN).sum()
        offer = f"On offer: {LOWEST + card}. Chips on it: {pot}. Your chips: {chips[seat]}. Cards to come: {later}."
        return "\n".join([*lines, offer])

    def describe_move(self, state: State, before: State, move: int, seat: int) -> str:
        card, pot = LOWEST + before.board.card, before.board.pot
        if move == TAKE:
            return f"Seat {before.seat} takes the {card} with {pot} chip{pick(('', 's'), pot != 1)}."
        return f"Seat {before.seat} pays a chip to pass on the {card}."

    def summary(self, state: State) -> str:
        return f"the lowest score is {self.points(state.board).min()} points"

    def why_illegal(self, state: State, move: int) -> str:
        return "Passing costs a chip, and none is left."

    def _hands(self, board: Board) -> Array:
        return board.holders[None] == jnp.arange(self.seats)[:, None]


def _card_points(hands: Array) -> Array:
    follows = jnp.pad(hands[:, :-1], ((0, 0), (1, 0)))
    return jnp.where(hands & ~follows, LOWEST + jnp.arange(CARDS)[None], 0).sum(axis=1)


def _draw(holders: Array, key: Array) -> Array:
    return jax.random.categorical(key, jnp.where(holders == UNSEEN, 0.0, -jnp.inf))
