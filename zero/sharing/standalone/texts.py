"""A game's texts for a page, which cannot run Python. Each method is traced into a *template* and a routine.

While it is traced, a number from the state formats as a placeholder, and so does `pick`. At an `if` that depends on the
state, the method is run again for each answer. The routine computes the numbers that fill the template in.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp

from zero.games.display import traced_choice
from zero.sharing.standalone.machine import Untranslatable

# A list of words and of slots. A slot has the number of its `value`, and either `options` or a `format`.
Template = list[Any]
Arguments = tuple[Any, ...]

_MOST_BRANCHES = 64
_PLACEHOLDER = re.compile("\ue000([0-9]+)\ue001")
_FORMAT = re.compile(
    r"(?:(?P<fill>.)?(?P<align>[<>]))?(?P<plus>\+)?z?(?P<width>[1-9]\d*)?(?:\.(?P<digits>\d+))?(?P<kind>[dfg%])?"
)


class _Undecided(BaseException):
    """Its argument is the condition of an `if`. Not an Exception, which the method itself might catch."""


class _Recording:
    def __init__(self, method: Callable[[], str | None]) -> None:
        self.values: list[Any] = []
        self._method, self._slots, self._answers, self._branches = method, list[dict[str, Any]](), list[bool](), 0
        with ExitStack() as stack:
            stack.callback(traced_choice.reset, traced_choice.set(self._choice))
            for name, own in {"__format__": self._number, "__str__": self._number, "__bool__": self._answer}.items():
                stack.enter_context(mock.patch.object(jax.core.Tracer, name, _as_method(own), create=True))
            self.template = self._parsed(self._text([]))

    def _text(self, answers: list[bool]) -> str:
        try:
            self._answers = answers[::-1]
            return self._method() or ""
        except _Undecided as undecided:
            if (branches := self._branches + 1) > _MOST_BRANCHES:
                raise Untranslatable(f"branches more than {_MOST_BRANCHES} times") from None
            self._branches = branches
            return self._choice([self._text([*answers, each]) for each in (False, True)], undecided.args[0] != 0)

    def _answer(self, condition: Any) -> bool:
        if not self._answers:
            raise _Undecided(condition)
        return self._answers.pop()

    def _choice(self, options: Sequence[str], index: Any) -> str:
        return self._placeholder(index, options=[*map(self._parsed, options)])

    def _number(self, value: Any, spec: str = "") -> str:
        if value.dtype == bool and not spec:
            return self._choice(("False", "True"), value)
        if not (parts := _FORMAT.fullmatch(spec)):
            raise Untranslatable(f"formats a number as {spec!r}")
        return self._placeholder(value, spec=spec, format=parts.groupdict() | {"isFloat": value.dtype.kind == "f"})

    def _placeholder(self, value: Any, **slot: Any) -> str:
        if value.shape:
            raise Untranslatable("writes out a whole array")
        self._slots.append(slot | {"value": len(self.values)})
        self.values.append(value)
        return f"\ue000{len(self._slots) - 1}\ue001"

    def _parsed(self, text: str) -> Template:
        return [self._slots[int(part)] if n % 2 else part for n, part in enumerate(_PLACEHOLDER.split(text)) if part]


def trace_text(
    method: Callable[..., str | None], example: Arguments, cases: Sequence[Arguments]
) -> tuple[Template, Callable[..., Any]]:
    """The template for arguments like the `example`, and the function for its values. Python's string methods do not
    work on placeholders, so both are held to the method on the `cases`."""
    templates = list[Template]()

    @jax.jit
    def values(*arguments: Any) -> list[Any]:
        recording = _Recording(partial(method, *arguments))
        templates.append(recording.template)
        return [*recording.values, jnp.int32(0)]

    jax.eval_shape(values, *example)
    for case in cases if templates[0] else ():
        if _filled(templates[0], jax.device_get(values(*case))) != (method(*case) or ""):
            raise Untranslatable("changes its text with Python's string methods")
    return templates[0], values


def _filled(template: Template, values: Sequence[Any]) -> str:
    def text(part: Any) -> str:
        if isinstance(part, str):
            return part
        value = values[part["value"]]
        return _filled(part["options"][int(value)], values) if "options" in part else format(value, part["spec"])

    return "".join(map(text, template))


def _as_method(function: Any) -> Callable[..., Any]:
    return lambda tracer, *arguments: function(tracer, *arguments)
