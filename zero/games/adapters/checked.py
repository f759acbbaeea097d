"""Rules that zero did not write, made safe to build on: checked shapes, fixed types, and a cap on a game's length."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, cast, final

import jax
import jax.numpy as jnp
import msgspec
import numpy as np
from jax import Array

from zero.errors import BrokenCode
from zero.games import memory
from zero.games.batch import HostRules
from zero.games.display import is_traced, numpy_for
from zero.games.game import CAPPED, Game, Opening, State, Symmetries
from zero.games.traits import Declared
from zero.runtime import usercode

_LONGEST_LINE = 200


class Board(NamedTuple):
    own: Any  # the board of the rules
    capped: Array  # [] bool
    memory: Any = None  # see `zero.games.memory`


@final
@dataclass(frozen=True, eq=False)
class CheckedGame(Game):
    """A wrapper that checks `rules`. It forwards all their attributes, including those that `Game` does not have."""

    rules: Game
    file: Path  # the file that errors point to
    fingerprint: str | None = None
    recalls: bool = True  # see `without_recall`

    def __eq__(self, other: object) -> bool:
        """An edited file gives another game with the same name."""
        return isinstance(other, CheckedGame) and self.rules is other.rules and self.recalls == other.recalls

    def __hash__(self) -> int:
        return id(self.rules)

    def __post_init__(self) -> None:
        with usercode.blamed(self.file, self.name):
            vars(self).update(msgspec.structs.asdict(self._declared))
            if self.simultaneous and not self.hidden_information:
                raise self._broken(
                    "it is simultaneous, so its state hides choices. Declare `hidden_information = True`"
                )
            if len(self.move_numbers) < self.num_moves:
                raise self._broken("two of its move_names are the same, if letter case is ignored")
            self._check_shapes()
            self._check_symmetries()
            vars(self).update(lines=self.rules.lines, moves_are_cells=self.rules.moves_are_cells)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "rules":
            raise AttributeError(name)
        return partial(self._call, name) if callable(found := getattr(self.rules, name)) else found

    def _call(self, method: str, *arguments: Any) -> Any:
        """A method of the rules, with states unwrapped on the way in, and states and games wrapped on the way out."""
        with usercode.blamed(self.file, self.name):
            unwrapped = (_inner(each) if isinstance(each, State) else each for each in arguments)
            result = getattr(self.rules, method)(*unwrapped)
        if isinstance(result, State):
            before = arguments[0].board
            return _typed(result._replace(board=before._replace(own=result.board, capped=before.capped & result.done)))
        return replace(self, rules=result) if isinstance(result, Game) else result

    @cached_property
    def _declared(self) -> Declared:
        declared = {key: getattr(self.rules, key) for key in Declared.__struct_fields__}
        declared |= {"move_names": list(map(str, self.rules.move_names))}
        try:
            return msgspec.convert(msgspec.to_builtins(declared, enc_hook=lambda x: np.asarray(x).tolist()), Declared)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at `$.")
            problem = "Expected one short word, starting with a letter or a digit" if "regex" in problem else problem
            raise self._broken(f"its {place.rstrip('`')} is wrong. {problem}") from None

    @property
    def move_names(self) -> tuple[str, ...]:
        return self._declared.move_names

    @property
    def max_plies(self) -> int:
        return self._declared.max_plies

    @cached_property
    def symmetries(self) -> Symmetries:
        return Symmetries(*(np.asarray(table, np.int32) for table in self.rules.symmetries))

    @property
    def opening(self) -> Opening:
        """Chance and mixed play vary games by themselves, and random moves would be held against a single player."""
        return Opening(0) if self.chance or self.simultaneous or self.seats == 1 else Opening(*self.rules.opening)

    @property
    def planes(self) -> Sequence[str]:
        return self.rules.planes

    def init(self, key: Array) -> State:
        return self._first(self.rules.init(key))

    def init_if(self, wanted: Array, key: Array) -> State:
        return self._first(cast(HostRules, self.rules).init_if(wanted, key))

    def _first(self, state: State) -> State:
        board = jax.tree.map(lambda x: jnp.asarray(x, jnp.result_type(x)), state.board)
        state = _typed(state._replace(ply=jnp.int32(0), board=Board(board, jnp.bool_(False))))
        if not (self.recalls and self.needs_memory):
            return state
        nothing = memory.empty(self, jax.eval_shape(self.observe, state).size)
        return state._replace(board=state.board._replace(memory=nothing))

    def play(self, state: State, move: Array, key: Array) -> State:
        after = _typed(self.rules.play(_inner(state), move, key)._replace(ply=state.ply + 1))
        board = jax.tree.map(lambda old, new: jnp.asarray(new, old.dtype), state.board.own, after.board)
        capped = jnp.where(after.done, self.rules.capped(after), after.ply >= self.max_plies)
        if (remembered := state.board.memory) is not None:
            remembered = memory.with_turn(self, remembered, state.seat, self.observe(state), move)
        return after._replace(done=after.done | capped, board=Board(board, capped, remembered))

    def observe(self, state: State) -> Array:
        seen = jnp.asarray(self.rules.observe(_inner(state)))
        return seen[..., None] if seen.ndim == 2 else seen

    def capped(self, state: State) -> Array:
        return state.board.capped

    def board_of(self, state: State) -> Any:
        return state.board.own

    def at_fen(self, start: State, fen: str) -> State:
        state = self._call("at_fen", start, fen)
        return state._replace(legal=state.legal & ~state.done)

    def candidates(self, state: State) -> Array:
        return self._call("candidates", state)

    def for_search(self, state: State) -> State:
        return self._call("for_search", state)

    def owners(self, state: State) -> Array:
        return self._call("owners", state)

    def information_state(self, state: State) -> Array:
        return self._call("information_state", state)

    def without_recall(self) -> Game:
        return replace(self, rules=self.rules.without_recall(), recalls=False) if self.hidden_information else self

    def picture(self, state: State) -> np.ndarray | None:
        return self._cells("picture", range(-1, self.seats), "the seat that holds it or with -1", state)

    def piece_kinds(self, state: State) -> np.ndarray | None:
        kinds, meaning = range(-1, len(self.board_style.pieces)), "the place of its kind in `board_style`'s pieces"
        picture = self.picture(state)
        return None if picture is None else self._cells("piece_kinds", kinds, meaning, state, picture.shape)

    def _cells(self, method: str, allowed: range, meaning: str, state: State, shape: Any = None) -> np.ndarray | None:
        def is_board(drawn: Any) -> bool:
            cells = np.asarray(drawn)
            is_shaped = cells.ndim == 2 and cells.size > 0 and shape in (None, cells.shape)
            return is_shaped and bool(np.isin(cells, allowed).all())

        drawn = self._display(method, is_board, f"rows of cells, each with {meaning}", state)
        return None if drawn is None else numpy_for(state.seat).asarray(drawn, np.int32)

    def caption(self, state: State) -> str | None:
        return self._display("caption", lambda text: isinstance(text, str), "text", state)

    def final_view(self, state: State) -> tuple[int, np.ndarray] | None:
        return self._display("final_view", lambda _: True, "", state)

    def name_move(self, state: State, move: int) -> str | None:
        return self._one_line("name_move", state, move)

    def describe(self, state: State, seat: int) -> str | None:
        return self._display("describe", lambda text: isinstance(text, str), "text", state, seat)

    def describe_move(self, state: State, before: State, move: int, seat: int) -> str | None:
        return self._display("describe_move", lambda text: isinstance(text, str), "text", state, before, move, seat)

    def why_illegal(self, state: State, move: int) -> str | None:
        return self._one_line("why_illegal", state, move)

    def ending(self, state: State) -> str:
        return CAPPED if self.capped(state) else self._one_line("ending", state) or super().ending(state)

    def summary(self, state: State) -> str:
        stopped_here = self.capped(state) and not self._call("capped", state)
        return CAPPED if stopped_here else self._one_line("summary", state) or super().summary(state)

    def _one_line(self, method: str, *arguments: Any) -> str | None:
        def is_line(text: Any) -> bool:
            return isinstance(text, str) and text.isprintable() and len(text) <= _LONGEST_LINE

        return self._display(method, is_line, f"one line of up to {_LONGEST_LINE} characters", *arguments)

    def _display(self, method: str, is_valid: Callable[[Any], bool], expected: str, *arguments: Any) -> Any:
        """Calls a method that only describes a position. If it fails, this warns and returns None from then on: no
        game should be lost to such a method, and a class may have another use for its name."""
        if method in self._ignored:
            return None
        if is_traced(arguments[0].seat):  # for a page, which deals with a failure in its own way
            return self._call(method, *arguments)
        try:
            result = self._call(method, *arguments)
            with usercode.blamed(self.file, self.name):
                if result is None or is_valid(result):
                    return result
            raise self._broken(f"`{method}` returns {result!r:.60}, expected {expected}")
        except BrokenCode as error:
            self._ignored.add(method)
            logging.getLogger("zero").warning(f"{error.problem} Going on without `{method}`.")
            return None

    @cached_property
    def _ignored(self) -> set[str]:
        return set()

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
        # The rules cannot find this for themselves: their `init` may return plain numbers, which `observe` never meets.
        vars(self.rules)["observation_spec"] = seen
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
                reason = reasons.get(field, "")
                raise self._broken(f"`{method}` returns {field} of shape {found}, expected {shape}{reason}")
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
