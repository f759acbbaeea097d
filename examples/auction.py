"""Auction, a card game in which three players bid at once. docs/cards.md explains it.

zero train examples/auction.py:Auction
"""

import random

CARDS = range(1, 7)


class Auction:
    move_names = tuple(map(str, CARDS))
    seats, max_plies = 3, len(CARDS)  # one ply for each call of `play`
    simultaneous = chance = perfect_recall = True
    rules_note = "Bid a card for each prize. Equal bids cancel, the highest of the others wins, and every bid is spent."

    def reset(self) -> None:
        self.hands = [set(CARDS) for _ in range(self.seats)]
        self.won: list[list[int]] = [[] for _ in range(self.seats)]
        self.deck = set(CARDS)
        self.turn_up_a_prize()

    def turn_up_a_prize(self) -> None:
        self.prize = random.choice(sorted(self.deck)) if self.deck else 0
        self.deck.discard(self.prize)

    def legal_moves(self, seat: int) -> list[int]:
        return [card - 1 for card in sorted(self.hands[seat])]

    def play(self, moves: list[int]) -> list[float] | None:  # a move for each seat
        if (winner := highest_alone(moves)) is not None:
            self.won[winner].append(self.prize)
        for hand, move in zip(self.hands, moves, strict=True):
            hand.remove(move + 1)
        self.turn_up_a_prize()
        scores = [sum(prizes) for prizes in self.won]
        return [sum((a > b) - (a < b) for b in scores) / 2 for a in scores] if self.is_over() else None

    def is_over(self) -> bool:
        return not self.prize

    def observe(self, seat: int) -> list[float]:  # its own cards and score first
        order = [(seat + step) % self.seats for step in range(self.seats)]
        piles = [{self.prize}, self.deck, *(self.hands[each] for each in order)]
        return [card in pile for pile in piles for card in CARDS] + [sum(self.won[each]) / 10 for each in order]

    def describe(self, seat: int) -> str:
        lines = [f"Prize: {self.prize}. Still to come: {listed(self.deck)}."] * (not self.is_over())
        for each, (hand, won) in enumerate(zip(self.hands, self.won, strict=True)):
            cards = f"holds {listed(hand)}, and " * bool(hand)
            lines.append(f"Seat {each}{' (you)' * (each == seat)} {cards}has won {listed(won)}: {sum(won)} points.")
        return "\n".join(lines)

    def describe_move(self, before: "Auction", moves: list[int], seat: int) -> str:
        bids = ", ".join(f"seat {each} bids {move + 1}" for each, move in enumerate(moves)).capitalize()
        winner = highest_alone(moves)
        return f"{bids}. {'Nobody' if winner is None else f'Seat {winner}'} wins the {before.prize}."

    def summary(self) -> str:
        return f"the highest score is {max(map(sum, self.won))}"


def highest_alone(bids: list[int]) -> int | None:
    alone = [bid for bid in bids if bids.count(bid) == 1]
    return bids.index(max(alone)) if alone else None


def listed(cards: set[int] | list[int]) -> str:
    return " ".join(map(str, sorted(cards))) or "nothing"
