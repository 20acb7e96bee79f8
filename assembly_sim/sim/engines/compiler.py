"""Compile the plain-Python dynamics with numba, from outside, and cache the machine code.

All use of numba's private parts lies behind the switch `PLAIN_NUMBA`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import overload, register_jitable

from assembly_sim.model.parameters import LineArrays
from assembly_sim.model.records import Batch
from assembly_sim.sim.core.dynamics.draws import round_down, wrap
from assembly_sim.sim.core.dynamics.state import state_at
from assembly_sim.sim.core.dynamics.trace import trace_event
from assembly_sim.sim.core.dynamics.work import lowest_bit
from assembly_sim.sim.core.machine_code import PLAIN_NUMBA, called_from, digest_of, with_cache
from assembly_sim.support.cache import source_digest

KERNEL_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
"""numba's options for a kernel, which is a compiled function that Python calls."""
INTERNAL_OPTIONS: Any = dict(KERNEL_OPTIONS)
"""numba's options for a function that only compiled code calls."""

if PLAIN_NUMBA:

    @register_jitable(inline="always", **INTERNAL_OPTIONS)
    def refer(value: Any) -> Any:
        """Return the value itself, since plain numba passes tuples by value."""
        return value

    @register_jitable
    def trailing_zeros(bits: Any) -> Any:
        """Return the place of the lowest bit that is set."""
        place = 0
        while not (bits >> place) & 1:
            place += 1
        return place
else:
    from numba.cpython.unsafe.numbers import trailing_zeros  # type: ignore[assignment]

    from assembly_sim.sim.engines.pipeline import Pipeline
    from assembly_sim.sim.engines.references import refer

    # The dynamics allocate nothing, so reference counting, which takes most of the time, is off.
    KERNEL_OPTIONS |= {"_nrt": False, "pipeline_class": Pipeline}
    INTERNAL_OPTIONS |= KERNEL_OPTIONS | {"no_cpython_wrapper": True}

COMPILER_MODULES = ("compiler", "pipeline", "references")
"""The files that shape machine code, besides the functions that are compiled."""
OVERLOADED = {lowest_bit, trace_event, round_down, wrap}
"""The functions that compiled code replaces with the versions below."""


@overload(wrap, jit_options=INTERNAL_OPTIONS)
def _wrap(number: Any) -> Any:
    """Return the compiled version of `wrap`, which casts to 64 unsigned bits."""

    def cast(number: Any) -> Any:
        return np.uint64(number)

    return cast


@overload(lowest_bit, jit_options=INTERNAL_OPTIONS)
def _lowest_bit(bits: Any) -> Any:
    """Return the compiled version of `lowest_bit`, which counts trailing zeros."""

    def count(bits: Any) -> Any:
        return trailing_zeros(bits)

    return count


@overload(round_down, jit_options=INTERNAL_OPTIONS)
def _round_down(number: Any) -> Any:
    """Return the compiled version of `round_down`, which is NumPy's floor."""

    def floor(number: Any) -> Any:
        return np.floor(number)

    return floor


@overload(trace_event, jit_options=INTERNAL_OPTIONS)
def _trace_event(floor: Any, kind: Any, place: Any, value: Any, other: Any) -> Any:
    """Return the compiled version of `trace_event`, which does nothing."""

    def drop(floor: Any, kind: Any, place: Any, value: Any, other: Any) -> Any:
        pass

    return drop


@cache
def kernel(
    step: Callable[..., None], row_at: Callable[[Batch, int], Any] = state_at
) -> Callable[..., None]:
    """Return a compiled function that calls `step` on replications `begin` to `end` of a batch.

    It takes `(line, batch, begin, end, arguments)`. `row_at` picks one replication from the batch.
    Its first call loads the machine code from the cache on disk, or compiles and stores it there.
    """

    def loop(line: LineArrays, batch: Batch, begin: int, end: int, arguments: Any) -> None:
        line_reference = refer(line)
        argument_references = refer(arguments)
        for i in range(begin, end):
            step(line_reference, row_at(batch, i), i, *argument_references)

    for function in (called_from(step) | called_from(row_at)) - OVERLOADED:
        _register(function)
    # Loaded machine code is found by its symbol's name, which must therefore be unique.
    loop.__qualname__ = f"{step.__name__}_{digest_of(loop)[:8]}"
    loop.__name__ = step.__name__
    recipe = source_digest(*(f"sim/engines/{name}.py" for name in COMPILER_MODULES))
    return with_cache(numba.njit(loop, nogil=True, **KERNEL_OPTIONS), recipe)


@cache
def _register(function: Any) -> None:
    """Let compiled code call a plain function."""
    # Plain numba cannot return a named tuple that holds a record, so such a function is inlined.
    returns_tuple = hasattr(function.__annotations__.get("return"), "_fields")
    inline = "always" if PLAIN_NUMBA and returns_tuple else "never"
    register_jitable(inline=inline, **INTERNAL_OPTIONS)(function)
