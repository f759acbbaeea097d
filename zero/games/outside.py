"""Rules that we did not write, made safe to build on: checked shapes, fixed types, and a cap on a game's length."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, final

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jax import Array
from msgspec import Meta, Struct

from zero import usercode
from zero.errors import BrokenCode
from zero.games.game import Game, Opening, State, Symmetries

MAX_MOVES, MAX_PLIES, MAX_SEATS = 2**16, 30_000, 12

# One word that cannot be taken for the start position, a seed, a formula or the end of a comment.
MoveName = Annotated[str, Meta(pattern=r"^\w[\w.:+*/#-]*\Z", max_length=32)]
Version = Annotated[int, Meta(ge=0, le=2**31)]


class Traits(Struct):
    move_names: Annotated[tuple[MoveName, ...], Meta(min_length=1, max_length=MAX_MOVES)]
    max_plies: Annotated[int, Meta(ge=1, le=MAX_PLIES)]
    seats: Annotated[int, Meta(ge=1, le=MAX_SEATS)]
    zero_sum: bool
    chance: bool
    hidden_information: bool
    max_return: Annotated[float, Meta(gt=0)]
    discount: Annotated[float, Meta(gt=0, le=1)]
    rules_version: Version
    observation_version: Version
    has_owners: bool
    pixels: bool
    on_host: bool
    copyable: bool


class Board(NamedTuple):
    own: Any
    capped: Array  # [] bool


@final
@dataclass(frozen=True, eq=False)
class Outside(Game):
    rules: Game
    file: Path  # to blame
    fingerprint: str | None = None

    __eq__, __hash__ = object.__eq__, object.__hash__  # an edited file gives another game with the same name

    def __post_init__(self) -> None:
        with usercode.blamed(self.file, self.name):
            vars(self).update(msgspec.structs.asdict(self._traits))
            if len(self.move_numbers) < self.num_moves:
                raise self._broken("two of its move_names are the same, if letter case is ignored")
            self._check_shapes()
            self._check_symmetries()
            vars(self).update(lines=self.rules.lines, moves_are_cells=self.rules.moves_are_cells)

    @cached_property
    def _traits(self) -> Traits:
        declared = {key: getattr(self.rules, key) for key in Traits.__struct_fields__}
        declared = {key: value.item() if isinstance(value, np.generic) else value for key, value in declared.items()}
        try:
            return msgspec.convert(declared | {"move_names": list(map(str, self.rules.move_names))}, Traits)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$.")
            problem = "Expected one short word, starting with a letter or a digit" if "regex" in problem else problem
            raise self._broken(f"its {place.rstrip('`')} is wrong. {problem}") from None

    @property
    def move_names(self) -> tuple[str, ...]:
        return self._traits.move_names

    @property
    def max_plies(self) -> int:
        return self._traits.max_plies

    @cached_property
    def symmetries(self) -> Symmetries:
        return Symmetries(*(np.asarray(table, np.int32) for table in self.rules.symmetries))

    @property
    def opening(self) -> Opening:
        """Chance varies games by itself, and random moves would be held against a lone player."""
        return Opening(0) if self.chance or self.seats == 1 else self.rules.opening

    def init(self, key: Array) -> State:
        return self.init_if(jnp.bool_(True), key)

    def init_if(self, wanted: Array, key: Array) -> State:
        state = self.rules.init_if(wanted, key)
        board = jax.tree.map(lambda x: jnp.asarray(x, jnp.result_type(x)), state.board)
        return _typed(state._replace(ply=jnp.int32(0), board=Board(board, jnp.bool_(False))))

    def play(self, state: State, move: Array, key: Array) -> State:
        after = _typed(self.rules.play(_inner(state), move, key)._replace(ply=state.ply + 1))
        board = jax.tree.map(lambda old, new: jnp.asarray(new, old.dtype), state.board.own, after.board)
        capped = jnp.where(after.done, self.rules.capped(after), after.ply >= self.max_plies)
        return after._replace(done=after.done | capped, board=Board(board, capped))

    def observe(self, state: State) -> Array:
        seen = jnp.asarray(self.rules.observe(_inner(state)))
        return seen[..., None] if seen.ndim == 2 else seen

    def candidates(self, state: State) -> Array:
        return self.rules.candidates(_inner(state))

    def verdict(self, state: State) -> Array:
        return self.rules.verdict(_inner(state))

    def owners(self, state: State) -> Array:
        return self.rules.owners(_inner(state))

    @property
    def planes(self) -> Sequence[str]:
        return self.rules.planes

    def describe(self, state: State, seat: int) -> str | None:
        with usercode.blamed(self.file, self.name):
            return self.rules.describe(_inner(state), seat)

    def capped(self, state: State) -> Array:
        return state.board.capped

    def raise_failure(self) -> None:
        self.rules.raise_failure()

    def _check_shapes(self) -> None:
        key = jax.eval_shape(jax.random.key, 0)
        start = self._checked("init", jax.eval_shape(self.rules.init, key))
        if any(jnp.issubdtype(each.dtype, jax.dtypes.prng_key) for each in jax.tree.leaves(start.board)):
            raise self._broken("its board holds a random key, so search would see the future. Use the key of `play`")
        state = _inner(jax.eval_shape(self.init, key))
        after = self._checked("play", jax.eval_shape(self.rules.play, state, state.seat, key))
        form: Any = jax.tree.structure(after.board)
        if form != jax.tree.structure(state.board):
            raise self._broken(f"`play` returns a board of another form than `init` does: {form}")
        for (path, old), new in zip(jax.tree.leaves_with_path(state.board), jax.tree.leaves(after.board), strict=True):
            rounded = jnp.issubdtype(new.dtype, jnp.floating) and not jnp.issubdtype(old.dtype, jnp.floating)
            if old.shape != new.shape or rounded:
                change = f"from {old.dtype} of shape {old.shape} to {new.dtype} of shape {new.shape}"
                raise self._broken(f"`play` changes board{jax.tree_util.keystr(path)} {change}")
        seen = jax.eval_shape(lambda state: jnp.asarray(self.rules.observe(state)), state)
        if not (1 <= seen.ndim <= 3 and seen.size):
            wanted = "(features,), (rows, columns) or (rows, columns, planes)"
            raise self._broken(f"`observe` returns shape {seen.shape}, expected {wanted}")
        vars(self.rules)["observation_spec"] = (
            seen  # its own `init` may return plain numbers, which `observe` never meets
        )
        if (shape := jax.eval_shape(self.rules.candidates, state).shape) != (self.num_moves,):
            raise self._broken(f"`candidates` returns shape {shape}, expected {(self.num_moves,)}")

    def _checked(self, method: str, state: Any) -> State:
        if not isinstance(state, State):
            raise self._broken(f"`{method}` returns a {type(state).__name__}, expected a zero.games.game.State")
        wanted = {"seat": (), "done": (), "legal": (self.num_moves,), "rewards": (self.seats,)}
        reasons = {"legal": ": one for each of move_names", "rewards": ": one for each seat"}
        for field, shape in wanted.items():
            found = jax.eval_shape(jnp.asarray, getattr(state, field)).shape
            if found != shape:
                raise self._broken(
                    f"`{method}` returns {field} of shape {found}, expected {shape}{reasons.get(field, '')}"
                )
        return state

    def _check_symmetries(self) -> None:
        count = len(self.symmetries.cells)
        for what, table, size in zip(("cells", "moves"), self.symmetries, (self.cells, self.num_moves), strict=True):
            if table.shape != (count, size):
                raise self._broken(f"its symmetries of {what} have shape {table.shape}, expected {(count, size)}")
            if (np.sort(table) != np.arange(size)).any() or (table[0] != np.arange(size)).any():
                raise self._broken(f"its symmetries must each reorder the {what}, and the first must change nothing")

    def _broken(self, problem: str) -> BrokenCode:
        return BrokenCode(f"{self.name}: {problem}.")


def _inner(state: State) -> State:
    return state._replace(board=state.board.own)


def _typed(state: State) -> State:
    types = {"seat": jnp.int32, "legal": bool, "rewards": jnp.float32, "done": bool, "ply": jnp.int32}
    return state._replace(**{field: jnp.asarray(getattr(state, field), kind) for field, kind in types.items()})
