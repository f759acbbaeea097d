"""From a JAX function of one batch to an ONNX graph that takes a batch of any size.

The function is traced at two batch sizes, so every size here is a pair. Sizes that differ are computed at run time.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core import Literal
from onnx import GraphProto, TensorProto, helper, numpy_helper

from zero.errors import ZeroError
from zero.sharing.jaxprs import called_by, evaluated

OPSET = 18
_BATCHES = (1009, 1013)  # unlike any other size, so that both traces take the same steps
_SAME_NAME = "add sub mul div neg max min abs sign exp log sqrt tanh erf pow sin cos"
_OPERATORS = {name: name.title() for name in _SAME_NAME.split()} | {"logistic": "Sigmoid", "eq": "Equal"}
_OPERATORS |= {"gt": "Greater", "ge": "GreaterOrEqual", "lt": "Less", "le": "LessOrEqual"}
_OPERATORS |= dict.fromkeys(("stop_gradient", "copy", "optimization_barrier"), "Identity")
_LOGIC = {"and": "And", "or": "Or", "not": "Not"}
_REDUCTIONS = {"reduce_sum": "ReduceSum", "reduce_max": "ReduceMax", "reduce_min": "ReduceMin"}
_SLICE_ENDS = ("start_indices", "limit_indices")


class _Value(NamedTuple):
    data: Any  # the name of a node's output, or a constant array
    sizes: np.ndarray  # [axes, 2]


def to_graph(function: Callable[..., Any], given: Mapping[str, Sequence[int]], results: Sequence[str]) -> GraphProto:
    """`function` takes float32 [batch, *shape] for each of `given`, and returns such an array for each of `results`."""
    small, large = (
        jax.make_jaxpr(function)(*(jax.ShapeDtypeStruct((n, *shape), np.float32) for shape in given.values()))
        for n in _BATCHES
    )
    graph = _Graph(next(iter(given)))
    values = graph.run(small, large, [*map(_Value, given, map(_sizes, small.jaxpr.invars, large.jaxpr.invars))])
    for name, value in zip(results, values, strict=True):
        graph.nodes.append(helper.make_node("Identity", [graph.name(value.data)], [name]))
    made = {name: value.sizes[1:, 0].tolist() for name, value in zip(results, values, strict=True)}
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape]) for name, shape in each.items()]
        for each in (given, made)
    )
    return helper.make_graph(graph.nodes, "network", inputs, outputs, list(graph.constants.values()))


def _type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _sizes(small: Any, large: Any) -> np.ndarray:
    return np.array([small.aval.shape, large.aval.shape], np.int64).T


def _takes_rows(axes: Any, rank: int) -> bool:
    """Whether a `gather` is `array[rows]`."""
    return axes.collapsed_slice_dims == axes.start_index_map == (0,) and axes.offset_dims == tuple(range(1, rank))


class _Graph:
    def __init__(self, given: str) -> None:
        self.nodes: list[Any] = []
        self.constants: dict[tuple[Any, ...], Any] = {}
        self._names = (f"n{number}" for number in itertools.count())
        self._batch = self.add("Shape", given, end=1)

    def run(self, small: Any, large: Any, arguments: Sequence[_Value]) -> list[_Value]:
        """The results of one function, from its two traces."""
        known = dict(zip(small.jaxpr.invars, arguments, strict=True))
        for one, other, array in zip(small.jaxpr.constvars, large.jaxpr.constvars, small.consts, strict=True):
            known[one] = _Value(np.asarray(array), _sizes(one, other))

        def read(each: Any) -> _Value:
            is_literal = isinstance(each, Literal)
            return _Value(np.asarray(each.val, each.aval.dtype), _sizes(each, each)) if is_literal else known[each]

        for step, twin in zip(small.jaxpr.eqns, large.jaxpr.eqns, strict=True):
            inputs, sizes = [*map(read, step.invars)], [*map(_sizes, step.outvars, twin.outvars)]
            is_fixed = all((each[:, 0] == each[:, 1]).all() for each in sizes)
            if called := called_by(step):
                made = [value.data for value in self.run(called, called_by(twin), inputs)]
            elif is_fixed and not any(isinstance(value.data, str) for value in inputs):
                made = evaluated(step, [value.data for value in inputs])
            else:
                made = self._step(step, twin, inputs, sizes)
            known.update(zip(step.outvars, map(_Value, made, sizes), strict=True))
        return [*map(read, small.jaxpr.outvars)]

    def add(self, operation: str, *inputs: Any, **attributes: Any) -> str:
        names = [self.name(each) for each in inputs]
        self.nodes.append(helper.make_node(operation, names, [output := next(self._names)], **attributes))
        return output

    def name(self, data: Any) -> str:
        """The graph's name for a value, which is added if it is a new constant. Lists and tuples become int64."""
        if isinstance(data, str):
            return data
        array = np.asarray(data, np.int64 if isinstance(data, list | tuple) else None)
        if (key := (array.dtype, array.shape, array.tobytes())) not in self.constants:
            self.constants[key] = numpy_helper.from_array(array, f"c{len(self.constants)}")
        return self.constants[key].name

    def _numbers(self, pairs: Any) -> Any:
        small, large = np.asarray(pairs, np.int64).reshape(-1, 2).T
        slope = (large - small) // (_BATCHES[1] - _BATCHES[0])
        if not slope.any():
            return small
        return self.add("Add", self.add("Mul", self._batch, slope), small - slope * _BATCHES[0])

    def _reshape(self, data: Any, sizes: Any) -> str:
        return self.add("Reshape", data, self._numbers(sizes))

    def _transpose(self, data: Any, order: Any) -> Any:
        order = [int(axis) for axis in order]
        if order == sorted(order):
            return data
        return self.add("Transpose", data, perm=order) if isinstance(data, str) else data.transpose(order)

    def _loop(self, step: Any, twin: Any, inputs: list[_Value]) -> list[str]:
        """A `while`. The body of a Loop takes a count, a condition and the carried values, and gives the last two."""
        first, second = step.params["cond_nconsts"], step.params["cond_nconsts"] + step.params["body_nconsts"]

        def run(part: str, constants: list[_Value], carried: list[_Value]) -> list[_Value]:
            return self.run(step.params[part], twin.params[part], constants + carried)

        (goes_on,) = run("cond_jaxpr", inputs[:first], start := inputs[second:])
        outer, self.nodes = self.nodes, []
        names = [next(self._names) for _ in range(2 + len(start))]
        after = run("body_jaxpr", inputs[first:second], [*map(_Value, names[2:], (each.sizes for each in start))])
        ends = [self.add("Identity", each.data) for each in (*run("cond_jaxpr", inputs[:first], after), *after)]
        types = [TensorProto.INT64, TensorProto.BOOL, *(_type(each.aval.dtype) for each in step.outvars)]
        shapes = [[], [], *([None] * len(each.sizes) for each in start)]
        taken, given = (
            map(helper.make_tensor_value_info, each, types[n:], shapes[n:]) for n, each in enumerate((names, ends))
        )
        body, self.nodes = helper.make_graph(self.nodes, "body", [*taken], [*given]), outer
        results = [next(self._names) for _ in start]
        arguments = ["", *(self.name(each.data) for each in (goes_on, *start))]
        self.nodes.append(helper.make_node("Loop", arguments, results, body=body))
        return results

    def _step(self, step: Any, twin: Any, inputs: list[_Value], sizes: list[np.ndarray]) -> list[Any]:
        if step.primitive.name == "while":
            return self._loop(step, twin, inputs)
        if step.primitive.name in ("split", "unstack"):
            axis, keeps_axis = step.params["axis"], step.primitive.name == "split"
            ends = np.cumsum([(0, 0), *(each[axis] if keeps_axis else (1, 1) for each in sizes)], axis=0)
            return [
                self._reshape(self.add("Slice", inputs[0].data, *map(self._numbers, ends[n : n + 2]), [axis]), each)
                for n, each in enumerate(sizes)
            ]
        dtype = step.outvars[0].aval.dtype
        return [self._single(step.primitive.name, step.params, twin.params, inputs, sizes[0], dtype)]

    def _single(self, name: str, options: Any, twins: Any, inputs: list[_Value], sizes: np.ndarray, dtype: Any) -> Any:
        data = [value.data for value in inputs]
        match name:
            case _ if name in _OPERATORS:
                return self.add(_OPERATORS[name], *data)
            case _ if name in _LOGIC:
                return self.add("Bitwise" * (dtype.kind != "b") + _LOGIC[name], *data)
            case "reduce_or":
                most = self.add("ReduceMax", self.add("Cast", *data, to=TensorProto.FLOAT), options["axes"], keepdims=0)
                return self.add("Cast", most, to=TensorProto.BOOL)
            case "population_count" if dtype == np.int32:
                bits = self.add(
                    "BitwiseAnd", self.add("Unsqueeze", *data, [-1]), np.int32(1) << np.arange(32, dtype=dtype)
                )
                return self.add("ReduceSum", self.add("Abs", self.add("Sign", bits)), [-1], keepdims=0)
            case _ if name in _REDUCTIONS:
                return self.add(_REDUCTIONS[name], *data, options["axes"], keepdims=0, noop_with_empty_axes=1)
            case "integer_pow" | "square" | "rsqrt":
                return self.add("Pow", *data, np.asarray(options.get("y", 2 if name == "square" else -0.5), dtype))
            case "log1p":
                return self.add("Log", self.add("Add", *data, np.ones((), dtype)))
            case "expm1":
                return self.add("Sub", self.add("Exp", *data), np.ones((), dtype))
            case "erfc":
                return self.add("Sub", np.ones((), dtype), self.add("Erf", *data))
            case "ne":
                return self.add("Not", self.add("Equal", *data))
            case "select_n" if len(data) == 3:
                return self.add("Where", data[0], data[2], data[1])
            case "convert_element_type":
                return self.add("Cast", *data, to=_type(dtype))
            case "reshape" | "squeeze":
                order = (name == "reshape" and options["dimensions"]) or ()
                return self._reshape(self._transpose(data[0], order), sizes)
            case "transpose":
                return self._transpose(data[0], options["permutation"])
            case "broadcast_in_dim":
                spread = np.ones_like(sizes)
                spread[list(options["broadcast_dimensions"])] = inputs[0].sizes
                return self.add("Expand", self._reshape(data[0], spread), self._numbers(sizes))
            case "concatenate":
                return self.add("Concat", *data, axis=options["dimension"])
            case "stack":
                axis = options["axis"]
                return self.add("Concat", *(self.add("Unsqueeze", each, [axis]) for each in data), axis=axis)
            case "slice":
                ends = (self._numbers([*zip(options[key], twins[key], strict=True)]) for key in _SLICE_ENDS)
                return self.add("Slice", *data, *ends, [*range(len(sizes))], options["strides"] or [1] * len(sizes))
            case "pad" if not any(between for *_, between in options["padding_config"]):
                before, after, _ = zip(*options["padding_config"], strict=True)
                return self.add("Pad", data[0], before + after, data[1])
            case "gather" if not isinstance(data[1], str) and _takes_rows(options["dimension_numbers"], len(sizes)):
                return self.add("Gather", data[0], data[1].ravel().astype(np.int64))
            case "dot_general":
                return self._reshape(self._product(inputs[0], inputs[1], *options["dimension_numbers"]), sizes)
            case "conv_general_dilated" if set(options["lhs_dilation"]) == {1}:
                return self._convolution(data[0], data[1], options)
        raise ZeroError(f"The network uses JAX's {name}, which zero cannot write as ONNX. Try --format dir.")

    def _product(self, left: _Value, right: _Value, summed: Any, shared: Any) -> str:
        """`dot_general` as a MatMul of [batch axes, free axes, contracted] by [batch axes, contracted, free axes]."""
        factors = []
        for side, value in enumerate((left, right)):
            own = [axis for axis in range(len(value.sizes)) if axis not in (*summed[side], *shared[side])]
            groups = [shared[side], summed[side], own] if side else [shared[side], own, summed[side]]
            groups = groups if shared[side] else groups[1:]
            turned = self._transpose(value.data, [axis for group in groups for axis in group])
            factors.append(self._reshape(turned, [value.sizes[list(group)].prod(axis=0) for group in groups]))
        return self.add("MatMul", *factors)

    def _convolution(self, image: Any, kernel: Any, options: Any) -> Any:
        image_order, kernel_order, result_order = options["dimension_numbers"]
        before, after = zip(*options["padding"], strict=True)
        result = self.add(
            "Conv",
            self._transpose(image, image_order),
            self._transpose(kernel, kernel_order),
            pads=[int(each) for each in before + after],
            strides=options["window_strides"],
            dilations=options["rhs_dilation"],
            group=options["feature_group_count"],
        )
        return self._transpose(result, np.argsort(result_order))
