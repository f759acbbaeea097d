"""From a game's description in Ludax's language to Ludax's environment, with errors that name the line."""

import math
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import jax
import jax.numpy as jnp
import lark
import ludax
from ludax.game_info import GameInfoExtractor, RenderingInfo
from ludax.game_parser import GameRuleParser

from zero.errors import BrokenCode, UsageError, ZeroError, suggest
from zero.storage.textfiles import decode, not_empty

MAX_BYTES, MAX_SIDE = 2**14, 26  # a column is a letter

# Ludax keeps the numbers of cells and of turns in int8. Past 127, `connected`, `result` and extra turns go wrong.
for module in (ludax.environment, ludax.game_info, ludax.game_parser, ludax.utils):
    module.BOARD_DTYPE = jnp.int16
_in_int8 = mock.patch.object(ludax.game_parser, "BOARD_DTYPE", jnp.int8)  # which the other results have by name
GameRuleParser.result_by_score = _in_int8(GameRuleParser.result_by_score)


class Description:
    def __init__(self, file: Path, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise UsageError(f"{file} is larger than the limit of {MAX_BYTES // 1024} KiB.")
        self.file, self._text = file, not_empty(file, decode(file, data))
        self._tree = self._parsed()
        self._rules = {each.data for each in self._tree.iter_subtrees()}
        self._check_numbers()

    def uses(self, *rules: str) -> bool:
        """Whether it has any of these rules of Ludax's grammar."""
        return not self._rules.isdisjoint(rules)

    def environment(self) -> ludax.LudaxEnvironment:
        RenderingInfo.piece_shape_mapping.clear()  # all games share it, and it has room for five kinds of piece
        try:
            with self._blamed():
                made = ludax.LudaxEnvironment(game_str=self._text)
                jax.eval_shape(lambda: made.step(made.init(None), 0))
                return made
        except BrokenCode:
            with self._blamed():  # Ludax's own tree does not know its lines
                GameRuleParser(GameInfoExtractor()(self._tree)[0]).transform(self._tree)
            raise

    def _parsed(self) -> lark.Tree:
        try:
            return _parser().parse(self._text)
        except lark.UnexpectedCharacters as error:
            word = self._text[error.pos_in_stream :].split()[0][:30].rstrip(")") or ")"
            terminals = (_parser().get_terminal(name).pattern for name in error.allowed)
            words = sorted(each.value for each in terminals if each.type == "str")
            raise self._mistake(
                error.line, f"{word!r} cannot stand here. {suggest(word, words) if words else ''}"
            ) from None
        except lark.UnexpectedInput:
            raise self._mistake(
                self._text.rstrip().count("\n") + 1, "it ends too soon. A `)` may be missing."
            ) from None

    def _check_numbers(self) -> None:
        """Ludax would ignore these mistakes, or take very long over them."""
        players, shape = next(self._tree.find_data("players")), next(self._tree.find_data("board")).children[0]
        if players.children[0] != "2":
            raise self._mistake(players.meta.line, "Ludax's games have 2 players.")
        if any(len(side) > 2 or int(side) > MAX_SIDE for side in shape.children):
            raise self._mistake(shape.meta.line, f"a board has at most {MAX_SIDE} cells on a side.")
        sides = [int(side) for side in shape.children]
        cells = (3 * sides[0] ** 2 + 1) // 4 if shape.data == "hexagon_shape" else math.prod((sides * 2)[:2])
        for rule in self._tree.find_pred(lambda each: each.data in ("start_place", "region_definition")):
            for number in (number for each in rule.find_data("indices_arg") for number in each.children):
                if len(number) > 3 or int(number) >= cells:
                    raise self._mistake(number.line, f"there is no cell {number:.20}. They run from 0 to {cells - 1}.")

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except ZeroError:
            raise
        except Exception as error:
            cause = getattr(error, "orig_exc", error)
            problem = f"Ludax cannot compile this: {str(cause).strip().partition(chr(10))[0]}".replace(
                "'\"", '"'
            ).replace("\"'", '"')
            raise self._mistake(self._line_of(error), problem) from None

    def _line_of(self, error: Exception) -> int:
        """That of the rule which Ludax was reading or running. Its methods are named after the rules."""
        for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
            if isinstance(rule := frame.f_locals.get("tree"), lark.Tree) and not rule.meta.empty:
                return rule.meta.line
            if rules := list(self._tree.find_data(f"{frame.f_code.co_qualname}.".split(".")[1])):
                return min(each.meta.line for each in rules)
        return next(self._tree.find_data("rules")).meta.line

    def _mistake(self, line: int, problem: str) -> BrokenCode:
        return BrokenCode(f"{self.file}, line {line}: {problem.strip()}")


@cache
def _parser() -> lark.Lark:
    return lark.Lark(ludax.grammar, start="game", propagate_positions=True)
