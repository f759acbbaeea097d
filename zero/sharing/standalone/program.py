"""From JAX functions to *routines* that the page can call: a game's rules, an encoder, a network."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax import lax
from jax.extend.core import Literal

from zero.sharing.jaxprs import called_by
from zero.sharing.standalone import arithmetic, indexing
from zero.sharing.standalone.arithmetic import EXPRESSIONS, elementwise, expression
from zero.sharing.standalone.machine import Machine, Untranslatable, Value

_INT, _BOOL = np.dtype(np.int32), np.dtype(bool)
_UNCHANGED = {"copy", "device_put", "name", "optimization_barrier", "pvary", "sharding_constraint", "stop_gradient"}
_COMBINING = {"sum": "add", "prod": "mul"} | {
    name: name for name in ("add", "sub", "mul", "max", "min", "and", "or", "xor")
}


class Program:
    def __init__(self) -> None:
        self._machine, self._routines = Machine(), dict[str, Any]()

    def add(self, name: str, function: Callable[..., Any], *arguments: Any) -> None:
        """The `arguments` are pytrees with the shapes and types of the function's own. In the page, each of them is
        one flat array, and so is the result."""
        machine, traced = self._machine, jax.make_jaxpr(function)(*arguments)
        inputs = [[machine.allocate(np.shape(x), x.dtype) for x in jax.tree.leaves(each)] for each in arguments]
        with machine.block() as steps:
            results = [each.addresses.ravel() for each in self._run(traced, [x for each in inputs for x in each])]
            output = machine.contiguous(Value(np.concatenate([np.zeros(0, np.int32), *results]), None)).addresses
        starts = [next(int(x.addresses.flat[0]) for x in each if x.addresses.size) for each in inputs]
        self._routines[name] = {"inputs": starts, "steps": steps, "output": [int(output[:1].sum()), output.size]}

    def packed(self) -> tuple[dict[str, Any], str]:
        return self._machine.packed(self._routines)

    def _run(self, traced: Any, arguments: Sequence[Value]) -> list[Value]:
        jaxpr = traced.jaxpr
        known = dict(zip(jaxpr.invars, arguments, strict=True))
        constants = dict(zip(jaxpr.constvars, traced.consts, strict=True))

        def read(each: Any) -> Value:
            dtype = each.aval.dtype
            if isinstance(each, Literal):
                return self._machine.constant(each.val, dtype)
            if each not in known:
                known[each] = self._machine.constant(constants[each], dtype)
            return known[each]

        for step in _needed(jaxpr):
            inputs = [*map(read, step.invars)]
            made = self._run(called, inputs) if (called := called_by(step)) else self._translate(step, inputs)
            for variable, value in zip(step.outvars, [made] if isinstance(made, Value) else made, strict=True):
                known[variable] = Value(
                    value.addresses.reshape(variable.aval.shape), variable.aval.dtype, value.is_fixed
                )
        return [*map(read, jaxpr.outvars)]

    def _translate(self, step: Any, inputs: list[Value]) -> Value | Sequence[Value]:
        machine, name, options, result = self._machine, step.primitive.name, step.params, step.outvars[0].aval
        if name in EXPRESSIONS:
            return elementwise(machine, expression(name, inputs[0].dtype), result.dtype, *inputs)
        if (moved := _moved(name, [each.addresses for each in inputs], options, result.shape)) is not None:
            return [Value(np.asarray(each), None, all(x.is_fixed for x in inputs)) for each in moved]
        match name.replace("-", "_").split("_"):
            case ["reduce", how] if how in _COMBINING:
                return arithmetic.reduce(machine, _COMBINING[how], inputs[0], options["axes"])
            case ["reduce", "window", how] if how in _COMBINING:
                return arithmetic.reduce_window(machine, _COMBINING[how], inputs[0], options)
            case ["cumsum" | "cumprod" | "cummax" | "cummin"]:
                return arithmetic.accumulate(
                    machine, _COMBINING[name[3:]], inputs[0], options["axis"], options["reverse"]
                )
            case ["scatter"] if options["update_jaxpr"] is None:
                return indexing.scatter(machine, "", inputs[0], inputs[1], inputs[2], options)
            case ["scatter", how] if how in _COMBINING:
                return indexing.scatter(machine, how, inputs[0], inputs[1], inputs[2], options)
            case ["random", "wrap" | "unwrap" | "split" | "bits" as what]:
                return self._random(what, inputs[0], result)
            case ["scan"]:
                return self._scan(step, inputs)
        return self._other(name, inputs, options, result)

    def _other(self, name: str, inputs: list[Value], options: Any, result: Any) -> Value | Sequence[Value]:
        machine = self._machine
        match name, inputs:
            case "iota", _:
                along = machine.constant(np.arange(result.shape[options["dimension"]]), result.dtype)
                return along.moved(_broadcast, result.shape, [options["dimension"]])
            case "empty" | "empty2" | "platform_index", _:  # of the branches by platform, any will do
                return machine.constant(0, result.dtype).moved(np.broadcast_to, result.shape)
            case "convert_element_type", [x]:
                return arithmetic.convert(machine, x, result.dtype)
            case "bitcast_convert_type", [x]:
                return arithmetic.bitcast(machine, x, result.dtype)
            case "integer_pow", [x]:
                return elementwise(machine, f"a ** {options['y']}", result.dtype, x)
            case "round", [x]:
                is_even = options["rounding_method"] == lax.RoundingMethod.TO_NEAREST_EVEN
                return elementwise(
                    machine, "roundToEven(a)" if is_even else "Math.sign(a) * Math.round(Math.abs(a))", result.dtype, x
                )
            case "select_n", [which, chosen, *others]:
                for number, other in enumerate(others, 1):
                    chosen = elementwise(machine, f"a >= {number} ? c : b", result.dtype, which, chosen, other)
                return chosen
            case "argmax" | "argmin", [x]:
                return arithmetic.arg_extreme(
                    machine, ">" if name == "argmax" else "<", x, options["axes"], result.dtype
                )
            case "dot_general", [left, right]:
                return arithmetic.dot_general(machine, left, right, options["dimension_numbers"], result.dtype)
            case "conv_general_dilated", [image, kernel]:
                return arithmetic.convolve(machine, image, kernel, options, result.dtype)
            case "gather", [x, indices]:
                return indexing.gather(machine, x, indices, options)
            case "dynamic_slice", [x, *starts]:
                return indexing.take(machine, x, indexing.slice_at(machine, x.shape, result.shape, starts))
            case "dynamic_update_slice", [x, update, *starts]:
                return indexing.updated(machine, x, indexing.slice_at(machine, x.shape, update.shape, starts), update)
            case "sort", _:
                return indexing.sorted_by(machine, inputs[: options["num_keys"]], inputs, options["dimension"])[:-1]
            case "top_k", [x]:
                both = indexing.sorted_by(machine, [x], [x], axis := options.get("axis", len(x.shape) - 1), -1)
                return [each.moved(np.take, range(options["k"]), axis) for each in both]
            case "cond", [which, *operands]:
                return self._branch(which, options["branches"], operands)
            case "while", _:
                first, second = options["cond_nconsts"], options["cond_nconsts"] + options["body_nconsts"]
                return self._loop(
                    lambda carried: self._run(options["cond_jaxpr"], [*inputs[:first], *carried])[0],
                    lambda carried: self._run(options["body_jaxpr"], [*inputs[first:second], *carried]),
                    inputs[second:],
                )
        raise Untranslatable(f"uses JAX's {name}")

    def _random(self, what: str, x: Value, result: Any) -> Value:
        """JAX's default generator, in which the n-th key of a split and the n-th draw both come from folding in n."""
        machine = self._machine
        if what == "wrap":
            return elementwise(machine, "keyOf(a, b)", result.dtype, *(x.moved(np.take, n, -1) for n in (0, 1)))
        more = result.shape[len(x.shape) :]
        numbers = machine.constant(np.arange(np.prod(more, dtype=int)).reshape(more), _INT)
        text = {"unwrap": "keys[a][b]", "split": "foldIn(a, b)", "bits": "randomBits(a, b)"}[what]
        return elementwise(machine, text, result.dtype, x.moved(np.reshape, x.shape + (1,) * len(more)), numbers)

    def _branch(self, which: Value, branches: Sequence[Any], operands: list[Value]) -> list[Value]:
        machine, blocks = self._machine, []
        results = [machine.allocate(each.aval.shape, each.aval.dtype) for each in branches[0].jaxpr.outvars]
        for branch in branches:
            with machine.block() as steps:
                for made, result in zip(self._run(branch, operands), results, strict=True):
                    machine.copy(made, result)
            blocks.append(steps)
        machine.steps.append({"which": int(which.addresses), "branches": blocks})
        return results

    def _loop(
        self, goes_on: Callable[[list[Value]], Value], body: Callable[[list[Value]], list[Value]], start: list[Value]
    ) -> list[Value]:
        """Under `vmap`, each of a batch has its own condition, and keeps its values once that is false."""
        machine = self._machine
        carried = [machine.copy(each, machine.allocate(each.shape, each.dtype)) for each in start]
        with machine.block() as asking:
            which = goes_on(carried)
            any_of = arithmetic.reduce(machine, "or", which, range(len(which.shape)))
        with machine.block() as steps:
            # All new values are made before any is stored, since one may be a view of another's old value.
            after = [
                elementwise(
                    machine,
                    "a ? b : c",
                    old.dtype,
                    which.moved(_broadcast, old.shape, range(len(which.shape))),
                    new,
                    old,
                )
                for old, new in zip(carried, body(carried), strict=True)
            ]
            for new, old in zip(after, carried, strict=True):
                machine.copy(new, old)
        machine.steps.append({"asking": asking, "goesOn": int(any_of.addresses), "body": steps})
        return carried

    def _scan(self, step: Any, inputs: list[Value]) -> list[Value]:
        machine, (body, length, reverse) = self._machine, (step.params[key] for key in ("jaxpr", "length", "reverse"))
        inner = body.jaxpr  # what is scanned over, or stacked, has one axis less in here
        scanned = [x for x, each in zip(inputs, inner.invars, strict=True) if len(x.shape) > each.aval.ndim]
        whole = inputs[: len(inputs) - len(scanned)]
        count = sum(a.aval.ndim == b.aval.ndim for a, b in zip(step.outvars, inner.outvars, strict=True))  # carried
        stacks = [machine.allocate((length, *each.aval.shape), each.aval.dtype) for each in inner.outvars[count:]]
        constants, one = whole[: len(whole) - count], machine.constant(1, _INT)

        def once(carried: list[Value]) -> list[Value]:
            index = elementwise(machine, f"{length - 1} - a" if reverse else "a", _INT, carried[0])

            def row(x: Value) -> indexing.Places:
                return indexing.slice_at(machine, x.shape, (1, *x.shape[1:]), [index])

            rows = [indexing.take(machine, x, row(x)).moved(np.squeeze, 0) for x in scanned]
            made = self._run(body, [*constants, *carried[1:], *rows])
            for stack, each in zip(stacks, made[count:], strict=True):
                indexing.put(machine, stack, row(stack), each)
            return [elementwise(machine, "a + b", _INT, carried[0], one), *made[:count]]

        def goes_on(carried: list[Value]) -> Value:
            return elementwise(machine, "a < b", _BOOL, carried[0], machine.constant(length, _INT))

        return [*self._loop(goes_on, once, [machine.constant(0, _INT), *whole[len(whole) - count :]])[1:], *stacks]


def _needed(jaxpr: Any) -> list[Any]:
    """The equations that the results depend on."""
    wanted, steps = {id(each) for each in jaxpr.outvars}, []
    for step in reversed(jaxpr.eqns):
        if not wanted.isdisjoint(map(id, step.outvars)):
            wanted.update(map(id, step.invars))
            steps.append(step)
    return steps[::-1]


def _moved(name: str, x: list[np.ndarray], options: Any, shape: tuple[int, ...]) -> Sequence[np.ndarray] | None:
    """The results of a primitive that only moves numbers, if it is one. The caller gives them their shapes."""
    match name:
        case _ if name in _UNCHANGED | {"squeeze"}:
            return x
        case "reshape":
            return [x[0] if options["dimensions"] is None else x[0].transpose(options["dimensions"])]
        case "broadcast_in_dim":
            return [_broadcast(x[0], shape, options["broadcast_dimensions"])]
        case "transpose":
            return [x[0].transpose(options["permutation"])]
        case "rev":
            return [np.flip(x[0], options["dimensions"])]
        case "slice":
            strides = options["strides"] or [1] * x[0].ndim
            return [x[0][tuple(map(slice, options["start_indices"], options["limit_indices"], strides))]]
        case "pad":
            return [arithmetic.pad(x[0], x[1], options["padding_config"])]
        case "concatenate":
            return [np.concatenate(x, options["dimension"])]
        case "stack":
            return [np.stack(x, options["axis"])]
        case "tile":
            return [np.tile(x[0], options["reps"])]
        case "split":
            return np.split(x[0], np.cumsum(options["sizes"])[:-1], options["axis"])
        case "unstack":
            return [*np.moveaxis(x[0], options["axis"], 0)]
    return None


def _broadcast(x: np.ndarray, shape: Sequence[int], axes: Sequence[int]) -> np.ndarray:
    """As `lax.broadcast_in_dim`."""
    sizes = dict(zip(axes, x.shape, strict=True))
    return np.broadcast_to(
        x.transpose(np.argsort(list(axes))).reshape([sizes.get(n, 1) for n in range(len(shape))]), shape
    )
