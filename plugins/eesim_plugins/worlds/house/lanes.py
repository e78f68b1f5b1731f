"""A row of floats that numba keeps in vector registers.

The planner's innermost loop runs over about ten reward tables. That is too short for LLVM to
vectorise by itself, so the few operations it needs are spelled out as vector instructions.

numba's cache does not notice a change here: after one, touch `induction.py`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from eesim_plugins.compiling import inlined, instruction

WIDTH = 16
"""A power of two: LLVM takes any other vector apart wherever it crosses a loop."""

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_FUSED = ("contract",)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(f"Lanes{WIDTH}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_LANES = _LanesType()


@inlined
def zero_rows(count: int) -> np.ndarray:
    """A flat array of `count` rows that starts on a cache line, so that no load straddles two."""
    spare = np.zeros(count * WIDTH + 8)
    return spare[(64 - np.int64(spare.ctypes.data) % 64) // 8 :][: count * WIDTH]


@instruction
def load(typing: Any, flat: Any, start: Any) -> Any:
    """`flat[start : start + WIDTH]`, for a contiguous array. Nothing checks the bounds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8)

    return _LANES(flat, types.intp), emit


@instruction
def store(typing: Any, flat: Any, start: Any, lanes: Any) -> Any:
    """`flat[start : start + WIDTH] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, signature, args), align=8)
        return context.get_dummy_value()

    return types.void(flat, types.intp, _LANES), emit


@instruction
def fill(typing: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeat(builder, args[0])

    return _LANES(types.float64), emit


@instruction
def add_scaled(typing: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """`total + factor * lanes`, where `factor` is one number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        product = builder.fmul(_repeat(builder, args[1]), args[2], flags=_FUSED)
        return builder.fadd(args[0], product, flags=_FUSED)

    return _LANES(_LANES, types.float64, _LANES), emit


@instruction
def maximum(typing: Any, a: Any, b: Any) -> Any:
    """The larger in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _LANES(_LANES, _LANES), emit


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _repeat(builder: Any, number: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(ir.Constant(_VECTOR, None), number, index(0))
    return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(index, WIDTH), None))
