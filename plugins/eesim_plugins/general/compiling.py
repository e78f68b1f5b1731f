"""Compiling inner loops. Import this on use: numba takes half a second to load."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def array(
    ndim: int, dtype: str = "float64", *, written: bool = False, strided: bool = False
) -> Any:
    """The type of an argument. Unless `strided`, it must be C-contiguous."""
    layout = "A" if strided else "C"
    return numba.types.Array(getattr(numba, dtype), ndim, layout, readonly=not written)


FLOAT = numba.float64
INT = numba.int64


def inlined(function: Function) -> Function:
    """Compile into each kernel that calls it."""
    return cast(Function, numba.njit(inline="always")(function))


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """An operation for kernels that is defined by the LLVM code it emits."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


def kernel(*arguments: Any) -> Callable[[Function], Function]:
    """Compile on import, for these argument types alone, so that no run pays for it."""

    def compile_now(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(arguments, cache=True, error_model="numpy")(function))
        except RuntimeError:  # nowhere to write the cache
            return cast(Function, numba.njit(arguments, error_model="numpy")(function))

    return compile_now
