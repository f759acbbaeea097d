"""What a game declares about itself. All that zero can do with a game follows from these, and never from its name."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from zero.games.limits import MAX_MOVES, MAX_PLAYOUTS, MAX_PLIES, MAX_SEATS

if TYPE_CHECKING:
    from jax import ShapeDtypeStruct


class Symmetries(NamedTuple):
    """Under symmetry `s`, cell `i` shows what `cells[s, i]` showed, and move `i` does what `moves[s, i]` did."""

    cells: np.ndarray  # [symmetries, rows * columns]
    moves: np.ndarray  # [symmetries, moves]


class Opening(NamedTuple):
    """How the arena varies games: `plies` random legal moves, drawn from `moves` if that is given."""

    plies: int
    moves: tuple[int, ...] | None = None
    by_picture: bool = False  # two openings are the same if their pictures are; otherwise, if their observations are


class PresetSize(NamedTuple):
    """A size of AlphaZero's network and search. A run grows from one to the next.

    A run that cannot grow takes the size for its budget: up to `minutes` core-minutes, on a board of 81 cells.
    """

    minutes: float
    blocks: int
    channels: int
    sims: int
    replay_size: int


class Preset(Struct, frozen=True, forbid_unknown_fields=True):
    """A game's own tuning. It takes precedence over the table in `zero.recipes.presets`."""

    minutes: Annotated[float, Meta(gt=0, le=1e7)] | None = None  # the budget of a run that is given none
    alphazero: dict[str, Any] = {}  # settings
    sizes: tuple[PresetSize, ...] = ()  # the smallest first


_Label = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*\Z", max_length=3)]
_Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+\Z", max_length=32)]


class BoardStyle(Struct, frozen=True, forbid_unknown_fields=True):
    """How a game's picture is drawn. zero works out what is left out."""

    # On `hexagons_left`, each row is half a cell to the left of the row below.
    cells: Literal["squares", "chequered", "points", "falling", "hexagons_left", "hexagons_right"] | None = None
    pieces: dict[_Label, _Name] = {}  # the letter and the name of each kind, in the order of `piece_kinds`
    seats: tuple[_Name, ...] = ()  # their names. Black, White, Red and Yellow also give the colour.
    off_board: tuple[Annotated[int, Meta(ge=0)], ...] = ()  # cells that are not drawn
    columns: tuple[_Label, ...] = ()  # the labels
    rows: tuple[_Label, ...] = ()


class Traits(ABC):
    """The traits with their defaults. A game sets them as attributes, dataclass fields or properties."""

    # The rules.
    seats = 2
    chance = False  # `init` or `play` uses its key
    hidden_information = False
    simultaneous = False  # seats choose at once. They are asked in turn, and the state hides what they have chosen.
    rules_version = 1  # ratings never mix versions

    # The observation and the moves.
    observation_version = 1  # weights fit one version only
    pixels = False  # the observation is an image: uint8, from 0 to 255
    perfect_recall = False  # with hidden information: the observation holds all that the mover needs to remember
    has_information_state = False  # `information_state` is implemented
    moves_are_columns = False  # each move drops a stone into a column of the picture
    column_policy = False  # with the raw encoder, the logit of a move is the sum over the cells of its column
    state_layout: str | None = None  # "go" or "k_in_a_row": its board is as in that built-in file, whose encoders fit
    has_owners = False  # `owners` is implemented; two seats only
    lines: np.ndarray | None = None  # if lines of cells win: [cells, lines], 1 where the line holds the cell

    # Well-known games, which have SGF records and outside engines. See `standards`.
    go_komi: float | None = None  # it is Go with area scoring, and this komi
    k_in_a_row: int | None = None  # stones are placed in turn, and this many in a line win
    gomocup_rule = 0  # which of those lines do not win after all: see `standards`
    chess_variant: str | None = None  # "chess" or "gardner", with its moves numbered as in `chess_moves`

    # What a person is told before the game.
    rules_note: str | None = None
    board_style = BoardStyle()

    # Training and rating.
    training_preset = Preset()
    anchor_playouts: tuple[int, ...] | None = None  # N of each `rollout:N` in its ladder; None leaves that to zero

    # Set by adapters.
    on_host = False  # the rules run outside JAX
    copyable = True  # if not, search has to replay the game from its start
    chance_is_assumed = False  # its library does not say whether it has any
    fingerprint: str | None = None  # of a user's code

    # Set by `open_game`, for a user's game: see `seeded_play`.
    rules_digest = ""
    observation_checksum: float | None = None

    @property
    @abstractmethod
    def move_names(self) -> tuple[str, ...]:
        """The notation of each move."""

    @property
    @abstractmethod
    def max_plies(self) -> int:
        """No game lasts more moves than this."""

    @property
    @abstractmethod
    def observation_spec(self) -> "ShapeDtypeStruct": ...

    @cached_property
    def zero_sum(self) -> bool:
        return self.seats > 1

    @cached_property
    def max_return(self) -> float:
        """No seat's rewards add up to more than this, either way."""
        return 1.0 if self.seats > 1 else math.inf

    @property
    def needs_memory(self) -> bool:
        """Whether zero has to remember for each seat what it has seen."""
        return self.hidden_information and not (self.perfect_recall or self.has_information_state or self.pixels)

    @property
    def return_unit(self) -> float:
        """The scale of thresholds on a value: the largest return, or 1 if returns have no bound."""
        return 1.0 if math.isinf(self.max_return) else self.max_return

    @cached_property
    def discount(self) -> float:
        """The discount per move, for search and learning. Results are never discounted."""
        return 1.0 if self.seats > 1 else 0.99

    @cached_property
    def moves_are_cells(self) -> bool:
        """Whether the first rows * columns moves each name a cell of the observation."""
        shape = self.observation_spec.shape
        return len(shape) > 1 and self.num_moves - shape[0] * shape[1] in (0, 1)

    @cached_property
    def symmetries(self) -> Symmetries:
        """The board's symmetries, with the identity first."""
        return Symmetries(*(np.arange(size, dtype=np.int32)[None] for size in (self.cells, self.num_moves)))

    @property
    def planes(self) -> Sequence[str]:
        """What each plane of the observation holds, or each run of its features, for those who rebuild it elsewhere."""
        return ()

    @property
    def opening(self) -> Opening:
        return Opening(min(6 if self.num_moves <= 4 else 4, max(1, self.max_plies // 5)))

    @property
    def num_moves(self) -> int:
        return len(self.move_names)

    @property
    def cells(self) -> int:
        """The number of cells of the board, or 1 if the observation is no board."""
        shape = self.observation_spec.shape
        return shape[0] * shape[1] if len(shape) > 1 else 1

    @cached_property
    def move_numbers(self) -> dict[str, int]:
        """Each move's number, by its notation in lower case."""
        return {name.lower(): number for number, name in enumerate(self.move_names)}


# One word that cannot be taken for the start position, a seed, a formula or the end of a comment.
_MoveName = Annotated[str, Meta(pattern=r"^\w[\w.:+*/#-]*\Z", max_length=32)]
_Version = Annotated[int, Meta(ge=0, le=2**31)]


class Declared(Struct):
    """The traits that are plain values, with their limits. Adapters read a user's class by this list."""

    move_names: Annotated[tuple[_MoveName, ...], Meta(min_length=1, max_length=MAX_MOVES)]
    max_plies: Annotated[int, Meta(ge=1, le=MAX_PLIES)]
    seats: Annotated[int, Meta(ge=1, le=MAX_SEATS)]
    zero_sum: bool
    chance: bool
    hidden_information: bool
    simultaneous: bool
    max_return: Annotated[float, Meta(gt=0)]
    discount: Annotated[float, Meta(gt=0, le=1)]
    rules_version: _Version
    observation_version: _Version
    pixels: bool
    perfect_recall: bool
    has_information_state: bool
    moves_are_columns: bool
    column_policy: bool
    state_layout: Literal["go", "k_in_a_row"] | None
    has_owners: bool
    go_komi: float | None
    k_in_a_row: Annotated[int, Meta(ge=1)] | None
    gomocup_rule: Literal[0, 1, 8, 9]
    chess_variant: Literal["chess", "gardner"] | None
    rules_note: Annotated[str, Meta(max_length=1000)] | None
    board_style: BoardStyle
    training_preset: Preset
    anchor_playouts: tuple[Annotated[int, Meta(ge=1, le=MAX_PLAYOUTS)], ...] | None
    on_host: bool
    copyable: bool
    chance_is_assumed: bool
