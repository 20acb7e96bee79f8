"""Keep machine code in the user's cache folder, under a hash of all that it was made from.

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
    """Return the folder of machine code. `NUMBA_CACHE_DIR` moves it, as it does numba's cache."""
    numba_folder = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(numba_folder) / "assembly-sim" if numba_folder else user_cache_path("assembly-sim")
    return root / "machine_code"


def with_cache(dispatcher: Any, recipe: str = "") -> Any:
    """Make a function from `numba.njit` load its machine code, or else compile and store it.

    `recipe` names whatever shapes the code besides the function and those that it calls. A process
    waits for another that is compiling the same function, and then loads the result.
    """
    if PLAIN_NUMBA or not hasattr(dispatcher, "py_func"):  # NUMBA_DISABLE_JIT leaves it a function
        return dispatcher
    from numba.core.compiler import CompileResult
    from numba.core.serialize import dumps

    function = dispatcher.py_func
    context = dispatcher.targetctx
    compile_afresh = dispatcher._compiler.compile

    def load_or_compile(argument_types: Any, return_type: Any) -> Any:
        context.refresh()
        options = {**dispatcher.targetoptions, "boundscheck": vars(numba.config)["BOUNDSCHECK"]}
        tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__
        processor = context.codegen().magic_tuple()
        key = digest_of(function), _describe_type(argument_types), recipe, options, tools, processor
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        file = folder() / f"{function.__name__.strip('_')}-{digest}"
        with ExitStack() as locks:
            stored = read_entry(file)
            if stored is None:
                with suppress(OSError, NotImplementedError):  # a read-only disk, or no locks
                    locks.enter_context(FileLock(file.with_suffix(".lock")))
                stored = read_entry(file)  # whoever held the lock may have written it
            if stored is not None:
                return CompileResult._rebuild(context, *pickle.loads(stored))
            _announce()
            with _without_garbage_collection():
                result = compile_afresh(argument_types, return_type)
            if not write_entry(file, dumps(result._reduce())):
                _warn_unwritable(file.parent)
            return result

    dispatcher._compiler.compile = load_or_compile
    return dispatcher


def called_from(root: Callable[..., Any]) -> set[Any]:
    """Return `root` and all Python functions that it reaches by global or enclosing names."""
    functions = set()
    pending = [root]
    while pending:
        function = pending.pop()
        function = getattr(function, "py_func", function)
        if isfunction(function) and function not in functions:
            functions.add(function)
            pending += _values_named_by(function)
    return functions


def digest_of(function: Callable[..., Any]) -> str:
    """Return a hash of the function and of all that it calls."""
    parts = sorted(map(_describe_function, called_from(function)))
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _values_named_by(function: Any) -> list[Any]:
    """Return the values of the global and enclosing names that a function uses."""
    global_values = [function.__globals__.get(name) for name in function.__code__.co_names]
    return global_values + [cell.cell_contents for cell in function.__closure__ or ()]


def _describe_function(function: Any) -> str:
    """Describe a function's code and the values that it names, but not its path or line numbers."""
    code = function.__code__
    values = [*code.co_consts, *(function.__defaults__ or ()), *_values_named_by(function)]
    # The docstring is left out. Where there is none, `__doc__` is None, which must still count.
    values = [value for value in values if value is None or value is not function.__doc__]
    descriptions = [_describe_value(value) for value in values]
    return repr((function.__module__, code.co_qualname, code.co_code, code.co_names, descriptions))


def _describe_value(value: Any) -> Any:
    """Return a form of a value that prints alike in every process, or None if it has none."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if hasattr(value, "__qualname__"):
        return value.__qualname__, getattr(value, "_fields", None)
    return value if isinstance(value, int | float | str | tuple | np.generic) else None


def _describe_type(numba_type: Any) -> Any:
    """Return numba's name for a type, with the field names that it leaves out for a named tuple."""
    if isinstance(numba_type, tuple | numba.types.BaseTuple):
        items: Any = numba_type
        return getattr(numba_type, "fields", None), [_describe_type(item) for item in items]
    return str(numba_type)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Turn off the garbage collector for a block. It would take a fifth of the time to compile."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@cache
def _announce() -> None:
    """Tell the user, once in a process, that the simulator is being compiled."""
    log.info("Compiling the simulator for this command. Later runs skip this minute or two.")


@cache
def _warn_unwritable(unwritable: Path) -> None:
    """Warn, once for each folder, that machine code cannot be stored there."""
    log.warning(
        f"Cannot write to {unwritable}, so the next run will compile the simulator again. "
        "Set NUMBA_CACHE_DIR to a folder with room."
    )
