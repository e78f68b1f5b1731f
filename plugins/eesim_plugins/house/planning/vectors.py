"""A row of floats that numba keeps in vector registers.

The planner's innermost loop runs over about ten reward tables. That is too short for LLVM to
vectorise by itself, so the few operations it needs are spelled out as vector instructions.

numba's cache does not notice a change here: after one, touch `induction.py`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from eesim_plugins.general.compiling import INT, instruction, kernel

WIDTH = 12
"""It holds the paper's ten answers and the present belief."""

_PART = ir.VectorType(ir.DoubleType(), 4)
"""A power of two: LLVM takes any other vector apart wherever it crosses a loop."""
_ROW = ir.ArrayType(_PART, WIDTH // _PART.count)
_FUSED = ("contract",)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"Vector{WIDTH}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector_type: Any) -> None:
        super().__init__(manager, vector_type, _ROW)


_VECTOR = _VectorType()


@kernel(INT)
def zero_rows(count: int) -> np.ndarray:
    """A flat array of `count` rows that starts on a cache line, so that no load straddles two."""
    spare = np.zeros(count * WIDTH + 8)
    return spare[(64 - np.int64(spare.ctypes.data) % 64) // 8 :][: count * WIDTH]


@instruction
def load(typing: Any, flat: Any, start: Any) -> Any:
    """`flat[start : start + WIDTH]`, for a contiguous array. Nothing checks the bounds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args)
        return _row(builder, [builder.load(each, align=8) for each in addresses])

    return _VECTOR(flat, types.intp), emit


@instruction
def store(typing: Any, flat: Any, start: Any, vector: Any) -> Any:
    """`flat[start : start + WIDTH] = vector`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for part, address in enumerate(_addresses(context, builder, signature, args)):
            builder.store(builder.extract_value(args[2], part), address, align=8)
        return context.get_dummy_value()

    return types.void(flat, types.intp, _VECTOR), emit


@instruction
def fill(typing: Any, number: Any) -> Any:
    """One number in every element."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _row(builder, [_repeat(builder, args[0])] * _ROW.count)

    return _VECTOR(types.float64), emit


@instruction
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`total + factor * vector`, where `factor` is one number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        factors = _repeat(builder, args[1])
        sums = [
            builder.fadd(a, builder.fmul(factors, b, flags=_FUSED), flags=_FUSED)
            for a, b in _pairs(builder, args[0], args[2])
        ]
        return _row(builder, sums)

    return _VECTOR(_VECTOR, types.float64, _VECTOR), emit


def _elementwise(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _row(builder, [operation(builder, a, b) for a, b in _pairs(builder, *args)])

    return instruction(lambda typing, a, b: (_VECTOR(_VECTOR, _VECTOR), emit))


add = _elementwise(ir.IRBuilder.fadd)
subtract = _elementwise(ir.IRBuilder.fsub)
maximum = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _row(builder: Any, parts: list[Any]) -> Any:
    row = ir.Constant(_ROW, None)
    for position, part in enumerate(parts):
        row = builder.insert_value(row, part, position)
    return row


def _pairs(builder: Any, a: Any, b: Any) -> list[tuple[Any, Any]]:
    return [(builder.extract_value(a, k), builder.extract_value(b, k)) for k in range(_ROW.count)]


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    first = builder.bitcast(builder.gep(data, [args[1]]), _PART.as_pointer())
    parts = (ir.IntType(32)(part) for part in range(_ROW.count))
    return [builder.gep(first, [part]) for part in parts]


def _repeat(builder: Any, number: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(ir.Constant(_PART, None), number, index(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(index, 4), None))
