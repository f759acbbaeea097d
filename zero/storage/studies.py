"""The results of studies, as they are returned and stored. Fields may be added, never renamed."""

from msgspec import Struct

Cell = tuple[int, int]  # of a game's picture: the row from the bottom, and the column


class Seat(Struct, frozen=True):
    """One seat's results, with 95% intervals. To win is to end with a higher return than every other seat."""

    win_share: float
    win_share_low: float
    win_share_high: float
    mean_return: float
    mean_return_low: float
    mean_return_high: float


class Level(Struct, frozen=True):
    """The games of one player against itself, from the start."""

    agent: str
    games: int
    draw_share: float  # of the games that no seat won
    mean_plies: float
    seats: list[Seat]


class FirstMove(Struct, frozen=True):
    move: str
    share: float  # of the agent's own games that begin with it
    mean_return: float | None  # of the seat that makes it; None if there was no time to try it
    mean_return_low: float | None
    mean_return_high: float | None
    games: int  # with those of the moves that are its mirror images
    same_as: str | None = None  # the first of those moves, unless this is it
    origin: Cell | None = None  # where a piece leaves the picture, and where one arrives
    target: Cell | None = None


class Balance(Level, frozen=True):
    """How a game plays from its true start. The fields of a Level are those of the strongest agent."""

    game: str
    openings: list[FirstMove]  # the best first
    verdict: str
    edge: float  # of the seat that does best: its lead on the mean seat, where always winning a two-seat game is 1
    edge_margin: float
    favours: int | None  # that seat, from 0, if its edge is more than chance
    settled: bool | None  # whether the edge holds as play improves; None where the games cannot tell
    levels: list[Level]  # from random play to the strongest agent
    score_against_random: float
    distinct_games: int
    endings: dict[str, float]  # the share of each way in which games end
    unused_moves: list[str]  # that were often legal, and never played
    seat_names: list[str]
    board: list[list[int]] | None  # at the start: the seat on each cell or -1, with the bottom row first
    train_seconds: float | None  # of the agent, if zero has trained it
    parent: str | None  # the agent that it started from
    inherited_seconds: float | None
    comparison: str | None = None  # among several games: which is fairest, in words
    fairest: bool | None = None


class SweepSummary(Struct, frozen=True):
    """What `zero sweep` last printed."""

    name: str
    table: list[list[str]]  # the first row has the titles
    legend: str
    verdict: str
    runs: list[str]  # their uids
