"""Named records that read the same in plain Python and in compiled code.

A record class lists its fields once. Compiled code gets them as NumPy structured arrays; plain
Python gets objects and lists, which it reads many times faster than NumPy scalars.
"""

from functools import cache
from types import SimpleNamespace
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import numpy as np

Table = Any
"""An array, indexed as `table[i][j]`: a NumPy array, or nested lists in plain Python."""


@cache
def dtype_of(kind: Any) -> np.dtype:
    """The dtype of a record class or field. `Annotated[type, dtype]` states one outright."""
    if get_origin(kind) is Annotated:
        return np.dtype(get_args(kind)[1])
    if kind in (int, float, bool):
        return np.dtype({int: np.int64, float: np.float64, bool: np.bool_}[kind])
    fields = get_type_hints(kind, include_extras=True)
    return np.dtype([(name, dtype_of(field)) for name, field in fields.items()], align=True)


def blank(kind: Any, *shape: int) -> Table:
    """An array of zeroed records."""
    return np.zeros(shape, dtype_of(kind))


def to_plain(value: Any) -> Any:
    """An array or record as lists, objects and Python numbers."""
    if value.dtype.names is None:
        return value.tolist()
    if value.ndim:
        return [to_plain(item) for item in value]
    return SimpleNamespace(**{name: to_plain(value[name]) for name in value.dtype.names})


def to_array(value: Any, dtype: np.dtype) -> Table:
    """The inverse of `to_plain`."""
    return np.array(_as_tuples(value, dtype), dtype)


def _as_tuples(value: Any, dtype: Any) -> Any:
    if dtype.names is None:
        return value
    if isinstance(value, list):
        return [_as_tuples(item, dtype) for item in value]
    return tuple(_as_tuples(getattr(value, name), dtype[name]) for name in dtype.names)
