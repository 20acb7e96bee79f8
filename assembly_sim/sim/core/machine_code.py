"""Keeps machine code in the user's cache folder, under a hash of all that it was made from.

numba's own cache goes by the path of one source file, so it misses an edit to a function that is
called, and it starts afresh in every copy of the package.
"""

import gc
import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from inspect import isfunction
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path

from assembly_sim.support.cache import read_entry, write_entry

log = logging.getLogger(__name__)

PLAIN_NUMBA = os.environ.get("ASSEMBLY_SIM_PLAIN_NUMBA", "") not in ("", "0")
"""Whether to keep to numba's public interface. The results are the same, but nothing is cached, and
compiling and simulating are slower."""


def folder() -> Path:
    """Where machine code is kept. `NUMBA_CACHE_DIR` moves it, as it does numba's own cache."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(chosen) / "assembly-sim" if chosen else user_cache_path("assembly-sim")
    return root / "machine_code"


def with_cache(dispatcher: Any, recipe: str = "") -> Any:
    """Makes a function from `numba.njit` load its machine code, or else compile and store it.

    `recipe` names whatever shapes the code besides the function and those that it calls. A process
    waits for another that is compiling the same function, and then loads the result.
    """
    if PLAIN_NUMBA or not hasattr(dispatcher, "py_func"):  # NUMBA_DISABLE_JIT leaves it a function
        return dispatcher
    from numba.core.compiler import CompileResult
    from numba.core.serialize import dumps

    function, context = dispatcher.py_func, dispatcher.targetctx
    compile_afresh = dispatcher._compiler.compile

    def load_or_compile(arguments: Any, returned: Any) -> Any:
        context.refresh()
        options = {**dispatcher.targetoptions, "boundscheck": vars(numba.config)["BOUNDSCHECK"]}
        tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        processor = context.codegen().magic_tuple()
        key = digest_of(function), _layout(arguments), recipe, options, tools, processor
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        file = folder() / f"{function.__name__.strip('_')}-{digest}"
        with ExitStack() as held:
            if (stored := read_entry(file)) is None:
                with suppress(OSError, NotImplementedError):  # a read-only disk, or no locks
                    held.enter_context(FileLock(file.with_suffix(".lock")))
                stored = read_entry(file)
            if stored is not None:
                return CompileResult._rebuild(context, *pickle.loads(stored))
            _announce()
            with _without_collector():
                result = compile_afresh(arguments, returned)
            if not write_entry(file, dumps(result._reduce())):
                _warn_of(file.parent)
            return result

    dispatcher._compiler.compile = load_or_compile
    return dispatcher


def called_from(root: Callable[..., Any]) -> set[Any]:
    """The function, and every Python function that it calls by a global or enclosing name."""
    found, waiting = set(), [root]
    while waiting:
        function = waiting.pop()
        function = getattr(function, "py_func", function)
        if isfunction(function) and function not in found:
            found.add(function)
            waiting += _named_by(function)
    return found


def digest_of(function: Callable[..., Any]) -> str:
    """A hash of the function and of all that it calls."""
    parts = sorted(map(_described, called_from(function)))
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _named_by(function: Any) -> list[Any]:
    fits_by_name = [function.__globals__.get(name) for name in function.__code__.co_names]
    return fits_by_name + [cell.cell_contents for cell in function.__closure__ or ()]


def _described(function: Any) -> str:
    """A function's code and the values that it names, without its path or its line numbers."""
    code = function.__code__
    values = [*code.co_consts, *(function.__defaults__ or ()), *_named_by(function)]
    shown = [_shown(value) for value in values if value is None or value is not function.__doc__]
    return repr((function.__module__, code.co_qualname, code.co_code, code.co_names, shown))


def _shown(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "__qualname__"):
        return value.__qualname__, getattr(value, "_fields", None)
    return value if isinstance(value, int | float | str | tuple | np.generic) else None


def _layout(kind: Any) -> Any:
    """numba's name for a type, with the field names that it leaves out for a named tuple."""
    if isinstance(kind, tuple | numba.types.BaseTuple):
        items: Any = kind
        return getattr(kind, "fields", None), [_layout(item) for item in items]
    return str(kind)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Looking for cycles in all that numba makes would take a fifth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _announce() -> None:
    log.info("Compiling the simulator for this command. Later runs skip this minute or two.")


@cache
def _warn_of(unwritable: Path) -> None:
    log.warning(
        f"Cannot write to {unwritable}, so the next run will compile the simulator again. "
        "Set NUMBA_CACHE_DIR to a folder with room."
    )
