"""When a player has played enough."""

from dataclasses import dataclass

from zero.registry.records import Rating

QUOTABLE = 60  # Elo; how closely a player is rated on a ladder, unless something else is asked for


@dataclass(frozen=True)
class Goal:
    """A goal with neither field is never met."""

    games: int | None = None  # the player has a rating and this many stored games
    precision: float | None = None  # the largest half-width of the player's interval

    def needs_games(self, rating: Rating, patient: bool) -> bool:
        """A player with only a bound plays on for as long as the schedule is `patient`."""
        if rating.games < (self.games or 1) or self == Goal():
            return True
        if rating.value is None:
            return patient
        return self.precision is not None and rating.margin > self.precision
